"""The transcripts of a pack on one assembly, with their codons.

A place is a contig's number shifted by 32 bits plus a 0-based position, so all contigs sort as one.
"""

import copy
from collections.abc import Callable
from enum import IntEnum
from functools import cached_property

import numpy as np

from sapannot.arrays import expand_ranges, offsets_of
from sapannot.errors import UsageError
from sapannot.genes.codons import Site
from sapannot.genes.contigs import MITOCHONDRION, plain_contig
from sapannot.pack.archive import read_archive
from sapannot.pack.store import Pack
from sapannot.residues import METHIONINE, UNKNOWN

CONTIG_SHIFT = 32
LAST_POSITION = (1 << 31) - 1
SPLICE_SITE = 2


class Role(IntEnum):
    """Why a transcript is in the pack. The last two have no stored protein, so get no score."""

    mane = 0
    not_mane = 1
    other_isoform = 2
    no_protein = 3


class Assembly:
    """Arrays by transcript, and by coding exon in the order of the genome."""

    def __init__(self, pack: Pack, name: str) -> None:
        if name not in pack.assemblies:
            raise UsageError(f"the pack has no assembly {name}, only {', '.join(pack.assemblies)}")
        self.pack, self.name = pack, name
        meta, arrays = read_archive(pack.path / f"{name}.sap", "assembly")
        self.digest: str = meta["digest"]
        self.contigs: list[str] = [contig["name"] for contig in meta["contigs"]]
        self.contig_lengths: list[int] = [contig["length"] for contig in meta["contigs"]]
        self._numbers = {
            plain_contig(spelling): number
            for number, contig in enumerate(meta["contigs"])
            for spelling in (contig["name"], *contig["aliases"])
        }
        self.transcripts, self.refseqs = arrays["transcript"], arrays["refseq"]
        self.genes, self.protein, self.role = arrays["gene"], arrays["protein"], arrays["role"]
        self.minus, self.mitochondrial = arrays["minus"], arrays["mitochondrial"]
        self.coding_length = arrays["coding_length"]
        #: The state of each codon of each transcript; see `codons`.
        self.states = arrays["states"]
        #: Where the codons beyond the pack's come from, for the header of the output.
        self.codon_sources: list[str] = []
        #: Called with transcripts before their `states` are read.
        self.prepare: Callable[[np.ndarray], None] = lambda transcripts: None
        self._exon_step = arrays["exon_step"]
        self.exon_length, self.exon_transcript = arrays["exon_length"], arrays["exon_transcript"]
        #: The position in the coding sequence of the exon's first base, as the gene is read.
        self.exon_base = arrays["exon_base"]

    # These take milliseconds, which a run should not spend on an assembly that it rules out.
    @cached_property
    def codon_start(self) -> np.ndarray:
        return offsets_of((self.coding_length + 2) // 3)

    @cached_property
    def exon_start(self) -> np.ndarray:
        return np.cumsum(self._exon_step, dtype=np.int64)

    @cached_property
    def _reach(self) -> np.ndarray:
        return np.maximum.accumulate(self.exon_start + self.exon_length) + SPLICE_SITE

    def contig_number(self, name: str) -> int:
        """The number of a contig in any spelling, or -1."""
        return self._numbers.get(plain_contig(name), -1)

    def with_mitochondrion(self, contig: str) -> "Assembly":
        """This assembly, with `chrM` meaning one of its two mitochondrial sequences."""
        other = copy.copy(self)
        number = self.contigs.index(contig) if contig in self.contigs else -1
        other._numbers = {**self._numbers, MITOCHONDRION: number}
        return other

    def near_exons(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The indexes of the ranges of places that overlap a coding exon or its splice sites."""
        first = self._reach.searchsorted(start.min(initial=1 << 62), "right")
        last = self.exon_start.searchsorted(end.max(initial=0) + SPLICE_SITE)
        if first >= last:
            return np.empty(0, np.intp)
        # Sorted input spans few exons, and a search among those alone is several times faster.
        following = self._reach[first:last].searchsorted(start, "right")
        starts = np.append(self.exon_start[first:last] - SPLICE_SITE, 1 << 62)
        return np.flatnonzero(starts[following] < end)

    def overlaps(self, start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each pair of a range of places and an exon that, with its splice sites, it overlaps."""
        first = self._reach.searchsorted(start, "right")
        counts = np.maximum(self.exon_start.searchsorted(end + SPLICE_SITE) - first, 0)
        index, exon = expand_ranges(first, counts)
        keep = self.exon_start[exon] + self.exon_length[exon] + SPLICE_SITE > start[index]
        return index[keep], exon[keep]

    @cached_property
    def _exons_by_transcript(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.lexsort((self.exon_base, self.exon_transcript))
        return order, offsets_of(np.bincount(self.exon_transcript))

    def exons(self, transcript: int) -> np.ndarray:
        """The coding exons of a transcript, as the gene is read."""
        order, starts = self._exons_by_transcript
        return order[starts[transcript] : starts[transcript + 1]]

    def places(self, transcript: int) -> np.ndarray:
        """The place of each base of a transcript's coding sequence, as the gene is read."""
        exons = np.sort(self.exons(transcript))
        places = expand_ranges(self.exon_start[exons], self.exon_length[exons])[1]
        return places[::-1] if self.minus[transcript] else places

    @cached_property
    def protein_transcript(self) -> np.ndarray:
        """The first transcript of each protein, or -1."""
        first = np.full(len(self.pack) + 1, -1)
        first[self.protein[::-1]] = np.arange(len(self.protein))[::-1]
        return first[:-1]

    def transcript_of(self, protein: int, name: str) -> int:
        """The protein's transcript, or -1. Where several genes make it, `name` picks one."""
        chosen = np.flatnonzero(self.protein == protein).tolist()
        wanted = name.upper().partition(".")[0].encode()
        for transcript in chosen:
            names = (array[transcript] for array in (self.genes, self.transcripts, self.refseqs))
            if wanted in (one.upper().partition(b".")[0] for one in names):
                return transcript
        return chosen[0] if chosen else -1

    def stored_residues(self, transcript: np.ndarray, codon: np.ndarray) -> np.ndarray:
        protein = self.protein[transcript]
        residue = self.pack.residues.take(self.pack.starts[protein] + codon, mode="clip")
        return np.where(protein < 0, UNKNOWN, residue)

    def transcript_residues(self, transcript: int) -> np.ndarray:
        """The stored residue of each codon of a transcript."""
        count = self.codon_start[transcript + 1] - self.codon_start[transcript]
        return self.stored_residues(np.array([transcript]), np.arange(count))

    def site(self, transcript: int, codon: int) -> Site:
        protein = self.protein.item(transcript)
        pack = self.pack
        residue = pack.residues.item(pack.starts.item(protein) + codon) if protein >= 0 else UNKNOWN
        state = self.states.item(self.codon_start.item(transcript) + codon)
        start = codon == 0 and residue in (METHIONINE, UNKNOWN)
        return Site(residue, state, self.mitochondrial.item(transcript), start)
