"""One transcript in plain Python, for the steps that take an allele at a time.

A locus is a place on the plus strand, and -1 less the place on the minus strand, so that loci rise
as the gene is read. All bases here are those of the gene's strand.
"""

import re
from bisect import bisect_left, bisect_right
from functools import cache, cached_property
from itertools import pairwise, repeat

import numpy as np

from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import (
    CODONS,
    IUPAC,
    base_codes,
    complemented,
    reverse_complement,
    synonyms,
    translate,
)
from sapannot.genes.contigs import UCSC_LENGTH, UCSC_SHIFT
from sapannot.genes.dna import Pages, letters
from sapannot.genes.places import CONTIG_SHIFT, LAST_POSITION
from sapannot.residues import METHIONINE, SELENOCYSTEINE, UNKNOWN, decode_residues

# Of an intron whose bases are unknown, these are taken as given: all but one intron in a thousand
# start with GT or GC, and end with AG.
DONOR, ACCEPTOR = "GY", "AG"
_LETTER_OF_BASES = {bases: letter for letter, bases in IUPAC.items()}


@cache
def possible_codons(known: str, residue: int, mitochondrial: bool, start: bool) -> tuple[str, ...]:
    """The codons that have the known bases, and the stored residue if those bases allow it."""
    if "N" not in known:
        return (known,)
    fits = re.compile(known.replace("N", ".")).match
    return tuple(filter(fits, synonyms(residue, mitochondrial, start))) or tuple(
        filter(fits, CODONS)
    )


@cache
def consensus_codon(known: str, residue: int, mitochondrial: bool, start: bool = False) -> str:
    codons = possible_codons(known, residue, mitochondrial, start)
    return "".join(
        _LETTER_OF_BASES["".join(sorted(set(bases)))] for bases in zip(*codons, strict=True)
    )


class Transcript:
    """`starts`, `ends`, `bases` and `aligned` are those of its blocks, and `introns` are pairs of
    loci."""

    def __init__(self, assembly: Assembly, number: int, pages: Pages | None = None) -> None:
        self._assembly, self.number, mapper = assembly, number, assembly.mapper
        self.minus = assembly.minus.item(number)
        self.mitochondrial = assembly.mitochondrial.item(number)
        self.cds_start, self.cds_end = mapper.cds_start.item(number), mapper.cds_end.item(number)
        self.first_block = mapper.first_block.item(number)
        blocks = slice(self.first_block, mapper.first_block.item(number + 1))
        low, high = mapper.start[blocks], mapper.start[blocks] + mapper.length[blocks]
        self.starts: list[int] = (-high if self.minus else low).tolist()
        self.ends: list[int] = (-low if self.minus else high).tolist()
        self.bases: list[int] = mapper.first_base(number, blocks).tolist()
        self.aligned: list[bool] = mapper.aligned[blocks].tolist()
        self.introns = [
            pair for pair in zip(self.ends, self.starts[1:], strict=False) if pair[0] < pair[1]
        ]
        self._pages = pages or Pages(assembly.dna)

    def block_near(self, locus: int) -> int:
        """The block that holds a locus, or else the nearest. HGVS gives a tie to the one before."""
        block = max(bisect_right(self.starts, locus) - 1, 0)
        if locus < self.ends[block] or block + 1 == len(self.starts):
            return block
        return block + (self.starts[block + 1] - locus <= locus - self.ends[block])

    def position(self, locus: int) -> tuple[int, int]:
        """The base and the distance. Past either end of the transcript, bases count on."""
        block = self.block_near(locus)
        inside = locus
        if self.starts[0] <= locus < self.ends[-1]:
            inside = min(max(locus, self.starts[block]), self.ends[block] - 1)
        return self.bases[block] + inside - self.starts[block], locus - inside

    def in_doubt(self, start: int, end: int) -> bool:
        """Whether the positions of some loci may not be the transcript's."""
        first, last = self.block_near(start), self.block_near(max(start, end - 1))
        if first == last:
            return not self.aligned[first]
        return not all(self.aligned[first : last + 1]) or any(
            self.bases[a] + self.ends[a] - self.starts[a] != self.bases[b]
            for a, b in pairwise(range(first, last + 1))
        )

    def usual_position(self, locus: int) -> int:
        """The position of a mitochondrial locus in the usual sequence, from 1."""
        place = ~locus if self.minus else locus
        older = self._assembly.contig_lengths[place >> CONTIG_SHIFT] == UCSC_LENGTH
        return (place & LAST_POSITION) + 1 - older * UCSC_SHIFT

    def introns_near(self, start: int, end: int) -> list[tuple[int, int]]:
        """Those that some loci overlap, and one on either side."""
        first = bisect_left(self.introns, (start,))
        return self.introns[max(first - 1, 0) : bisect_left(self.introns, (end,), first) + 1]

    def dna(self, start: int, end: int) -> str:
        """The stored bases of some loci: N where unknown, and in lower case where borrowed."""
        if self.minus:
            return reverse_complement(self._pages.text(-end, -start))
        return self._pages.text(start, end)

    def inferred(self, start: int, end: int) -> str:
        """The same in IUPAC's letters, with what splice sites and residues tell of unknown ones."""
        if "N" not in (stored := self.dna(start, end).upper()):
            return stored
        bases = list(stored)
        for donor, acceptor in self.introns_near(start, end):
            sites = (donor, donor + 1, acceptor - 2, acceptor - 1)
            for locus, letter in zip(sites, DONOR + ACCEPTOR, strict=True):
                if start <= locus < end and bases[locus - start] == "N":
                    bases[locus - start] = letter
        for block in range(self.block_near(start), self.block_near(end) + 1):
            origin = self.starts[block] - self.bases[block] + self.cds_start
            low = max(start, self.starts[block], origin)
            high = min(end, self.ends[block], origin + self.cds_end - self.cds_start)
            if low < high and self.aligned[block] and "N" in stored[low - start : high - start]:
                bases[low - start : high - start] = self.sequence[low - origin : high - origin]
        return "".join(bases)

    @cached_property
    def known(self) -> str:
        """The spliced bases from the start codon to the transcript's end, with N where unknown."""
        places = np.full(self._assembly.mapper.transcript_length(self.number), -1)
        for start, end, base, aligned in zip(
            self.starts, self.ends, self.bases, self.aligned, strict=True
        ):
            if aligned:
                places[base : base + end - start] = np.arange(start, end) ^ -self.minus
        places = places[self.cds_start :]
        # The poly(A) tail completes a mitochondrial stop codon.
        tail = "A" * (-(self.cds_end - self.cds_start) % 3) * self.mitochondrial
        return letters(complemented(self._assembly.dna.at(places), self.minus)).upper() + tail

    @cached_property
    def stored(self) -> np.ndarray:
        """The stored residue of each codon, the stop included."""
        codons = np.arange((self.cds_end - self.cds_start + 2) // 3)
        return self._assembly.stored_residues(np.full(len(codons), self.number), codons)

    def starts_translation(self, codon: int) -> bool:
        return codon == 0 and self.stored[0] in (METHIONINE, UNKNOWN)

    def codons(self, codon: int) -> tuple[str, ...]:
        """Those that the genome may have."""
        known, start = self.known[3 * codon : 3 * codon + 3], self.starts_translation(codon)
        return possible_codons(
            known.ljust(3, "N"), self.stored.item(codon), self.mitochondrial, start
        )

    @cached_property
    def sequence(self) -> str:
        """`known`, with IUPAC's letters for what the stored residues tell of unknown bases."""
        known, size = self.known, 3 * len(self.stored)
        if "N" not in known[:size]:
            return known
        codons, stored = re.findall("...", known[:size]), self.stored.tolist()
        filled = list(map(consensus_codon, codons, stored, repeat(self.mitochondrial)))
        filled[0] = consensus_codon(
            codons[0], stored[0], self.mitochondrial, self.starts_translation(0)
        )
        return "".join(filled) + known[size:]

    @cached_property
    def protein(self) -> str:
        """The genome's translation with its stop, or the stored residue where that is unknown."""
        read = translate(base_codes(self.known[: 3 * len(self.stored)]), self.mitochondrial)
        stored = (read == UNKNOWN) | (self.stored == SELENOCYSTEINE)
        stored[0] = self.stored[0] == METHIONINE or stored[0]
        return decode_residues(np.where(stored, self.stored, read))
