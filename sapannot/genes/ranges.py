"""From ranges on the genome to the residues that they encode."""

import numpy as np

from sapannot.arrays import expand_ranges
from sapannot.genes.assembly import CONTIG_SHIFT, LAST_POSITION, Assembly
from sapannot.pack.store import Pack


class CodingMap:
    """The coding exons of a pack's proteins on one of its assemblies."""

    def __init__(self, pack: Pack, assembly: str) -> None:
        self._assembly = Assembly(pack, assembly)

    def residues(self, contig: str, start: int, end: int) -> dict[int, np.ndarray]:
        """By protein, the indexes into `pack.residues` whose codons have a base in a 0-based,
        half-open range. The contig may be in any spelling."""
        assembly, pack = self._assembly, self._assembly.pack
        if (number := assembly.contig_number(contig)) < 0:
            return {}
        low, high = (
            np.array([number << CONTIG_SHIFT | min(at, LAST_POSITION)]) for at in (start, end)
        )
        exons = assembly.overlaps(low, high)[1]
        exons = exons[assembly.protein[assembly.exon_transcript[exons]] >= 0]
        lengths = assembly.exon_length[exons].astype(np.int64)
        first, last = (np.clip(at - assembly.exon_start[exons], 0, lengths) for at in (low, high))
        index, offset = expand_ranges(first, last - first)
        transcript = assembly.exon_transcript[exons[index]]
        offset = np.where(assembly.minus[transcript], lengths[index] - 1 - offset, offset)
        protein = assembly.protein[transcript]
        codon = (assembly.exon_base[exons[index]] + offset) // 3
        coding = codon < pack.lengths[protein]
        return {
            one: pack.starts[one] + np.unique(codon[coding & (protein == one)])
            for one in set(protein[coding].tolist())
        }
