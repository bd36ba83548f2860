"""Reads the assemblies and set-up files of format 1, which have only coding exons, and codons.

They store one byte, the state, for each codon. It is read together with the stored residue:

    0           unknown
    1 to 6      that codon of the residue, from this assembly's DNA
    7 to 12     the same, borrowed from another assembly
    64 to 127   this codon from this assembly's DNA, although the residue is another
    128 to 191  the same, borrowed
"""

from collections.abc import Mapping
from functools import cache

import numpy as np

from sapannot.arrays import offsets_of
from sapannot.genes.codons import CODONS, NO_BASE, base_codes, complemented, synonyms
from sapannot.genes.dna import BORROWED
from sapannot.genes.mapper import FLANK, Mapper
from sapannot.pack.store import Pack
from sapannot.residues import LETTERS, UNKNOWN

_OWN_SYNONYM, _BORROWED_SYNONYM, _OWN_CODON, _BORROWED_CODON = 1, 7, 64, 128


def upgraded(old: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The arrays of an assembly, as today's format has them."""
    order = np.lexsort((old["exon_base"], old["exon_transcript"]))
    counts = np.bincount(old["exon_transcript"], minlength=len(old["minus"]))
    nothing = np.zeros(len(order), np.int32)
    return {
        **old,
        "differs": np.zeros(len(counts), bool),
        "exon_count": 0 * counts,
        "cds_start": 0 * counts,
        "cds_end": old["coding_length"],
        "block_count": counts,
        "block_step": np.diff(np.cumsum(old["exon_step"])[order], prepend=0),
        "block_length": old["exon_length"][order],
        "block_skip": nothing,
        "block_aligned": nothing == 0,
        "block_exon": 1 + np.arange(len(order)) - offsets_of(counts)[:-1].repeat(counts),
        "index_step": np.diff(np.argsort(order), prepend=0),
        "index_left": nothing + FLANK,
        "index_right": nothing + FLANK,
    }


@cache
def _bases_of_states() -> np.ndarray:
    """(genetic code, residue, state, 3)."""
    table = np.full((2, len(LETTERS), 256, 3), NO_BASE, np.uint8)
    every = base_codes("".join(CODONS)).reshape(-1, 3)
    table[:, :, _OWN_CODON:_BORROWED_CODON] = every
    table[:, :, _BORROWED_CODON : _BORROWED_CODON + len(CODONS)] = every + BORROWED
    for code, residue in np.ndindex(table.shape[:2]):
        for rank, codon in enumerate(synonyms(residue, bool(code)) * (residue != UNKNOWN)):
            table[code, residue, _OWN_SYNONYM + rank] = base_codes(codon)
            table[code, residue, _BORROWED_SYNONYM + rank] = base_codes(codon) + BORROWED
    return table


class CodonStates:
    """The bases that `states` tell, for the transcripts of an assembly of format 1."""

    def __init__(self, pack: Pack, old: Mapping[str, np.ndarray], states: np.ndarray) -> None:
        self._pack, self._old, self._states = pack, old, states
        self._mapper = Mapper(upgraded(old))
        self._first_codon = offsets_of((old["coding_length"] + 2) // 3)

    def at(self, places: np.ndarray) -> np.ndarray:
        mapper, pack = self._mapper, self._pack
        row, block = mapper.overlaps(places, places + 1)
        transcript = mapper.transcript_of(block)
        along = mapper.into_block(transcript, block, places[row])
        inside = (along >= 0) & (along < mapper.length[block])
        row, transcript = row[inside], transcript[inside]
        codon, offset = np.divmod(mapper.first_base(transcript, block[inside]) + along[inside], 3)
        protein = self._old["protein"][transcript]
        residue = pack.residues.take(pack.starts[protein] + codon, mode="clip")
        found = _bases_of_states()[
            self._old["mitochondrial"][transcript].astype(np.intp),
            np.where(protein < 0, UNKNOWN, residue),
            self._states[self._first_codon[transcript] + codon],
            offset,
        ]
        found, codes = complemented(found, mapper.minus[transcript]), np.full(len(places), NO_BASE)
        for chosen in (found >= BORROWED, found < NO_BASE):
            codes[row[chosen]] = found[chosen]
        return codes.astype(np.uint8)
