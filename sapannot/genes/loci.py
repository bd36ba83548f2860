"""Many transcripts at once, for the array path: what `Transcript` tells of one locus at a time.

Each transcript's loci are moved to a range of their own, so that a locus also tells its transcript.
"""

import numpy as np

from sapannot.arrays import combined_keys, expand_ranges, group_keys, offsets_of
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import ANY_BASE, letter_codes
from sapannot.genes.spliced import codon_kinds, consensus, stored_letters
from sapannot.genes.transcript import ACCEPTOR, DONOR

_ROOM_BITS, _FAR = 34, 1 << 62
_DONOR, _ACCEPTOR = letter_codes(DONOR), letter_codes(ACCEPTOR)


class Loci:
    """Those of some `transcripts`; an `owner` is an index into these.

    regular   by owner: whether the genome has all its bases, and its code is the standard one
    """

    def __init__(self, assembly: Assembly, transcripts: np.ndarray) -> None:
        self.assembly, self.transcripts, mapper = assembly, transcripts, assembly.mapper
        counts = mapper.first_block[transcripts + 1] - mapper.first_block[transcripts]
        owner, self._blocks = expand_ranges(mapper.first_block[transcripts], counts)
        first, last = offsets_of(counts)[:-1], offsets_of(counts)[1:] - 1
        self.minus, length = assembly.minus[transcripts], mapper.length[self._blocks]
        self.coding_bases = (mapper.cds_end - mapper.cds_start)[transcripts]
        start = mapper.start[self._blocks]
        start = np.where(self.minus[owner], -start - length, start)
        self._moved = (np.arange(len(transcripts)) << _ROOM_BITS) - start[first]
        start += self._moved[owner]
        end = start + length
        self._start, self._end = start[first], end[last]
        self._borders = (end[:-1] + start[1:] + 1) // 2
        coded = mapper.first_base(transcripts[owner], self._blocks)
        coded = coded - mapper.cds_start[transcripts[owner]]
        self._to_coded, self._low, self._high = coded - start, start.copy(), end - 1
        self._low[first], self._high[last] = -_FAR, _FAR
        inner, gap = owner[1:] == owner[:-1], start[1:] - end[:-1]
        self._donors, self._acceptors = (
            np.concatenate([[-_FAR], edge[inner & (gap > 0)], [_FAR]])
            for edge in (end[:-1], start[1:])
        )
        odd = ~mapper.aligned[self._blocks]
        odd[1:] |= inner & ((coded[1:] != (coded + length)[:-1]) | (gap == 1))
        self.regular = ~np.logical_or.reduceat(odd, first) & ~assembly.mitochondrial[transcripts]

    @staticmethod
    def owner(locus: np.ndarray) -> np.ndarray:
        return (locus + (1 << _ROOM_BITS - 1)) >> _ROOM_BITS

    def of(self, owner: np.ndarray, place: np.ndarray, size: np.ndarray | int = 1) -> np.ndarray:
        """The first locus of each range of places."""
        return np.where(self.minus[owner], -place - size, place) + self._moved[owner]

    def overlap(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """Whether each range overlaps its transcript."""
        return (end > self._start[owner := self.owner(start)]) & (start < self._end[owner])

    def position(self, locus: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The nearest block, its nearest base counted from the start codon, and the distance."""
        block = self._borders.searchsorted(locus, "right")
        inside = np.minimum(np.maximum(locus, self._low[block]), self._high[block])
        return self._blocks[block], inside + self._to_coded[block], locus - inside

    def introns(self, locus: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where the last intron before each locus ends, and where the next one starts and ends."""
        intron = self._acceptors.searchsorted(locus, "right")
        return self._acceptors[intron - 1], self._donors[intron], self._acceptors[intron]

    def stored(self, locus: np.ndarray) -> np.ndarray:
        """The stored letter of each locus."""
        minus = self.minus[owner := self.owner(locus)]
        place = (locus - self._moved[owner]) ^ -minus.view(np.int8)
        return stored_letters(self.assembly.dna, place, minus)

    def inferred(self, locus: np.ndarray) -> np.ndarray:
        """The same, with what splice sites and residues tell of unknown bases."""
        letters = self.stored(locus)
        if not len(rows := np.flatnonzero(letters == ANY_BASE)):
            return letters
        locus = locus[rows]
        _, donor, acceptor = self.introns(locus)
        for site, along in ((_DONOR, locus - donor), (_ACCEPTOR, locus - acceptor + 2)):
            at = np.flatnonzero((along >= 0) & (along < len(site)))
            letters[rows[at]] = site[along[at]]
        owner, (_, coded, distance) = self.owner(locus), self.position(locus)
        at = np.flatnonzero((distance == 0) & (coded >= 0) & (coded < self.coding_bases[owner]))
        owner, (codon, offset) = owner[at], np.divmod(coded[at], 3)
        first, same = group_keys(combined_keys(owner, codon))
        kinds = codon_kinds(self.assembly, self.transcripts[owner[first]], codon[first])
        letters[rows[at]] = consensus(kinds)[same, offset]
        return letters
