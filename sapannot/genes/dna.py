"""The bases that are known of a genome, by place.

A base's code is 0 to 3, or NO_BASE. BORROWED is added to one that was taken from an mRNA or from
another assembly, and so may be the other allele of a common variant.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from sapannot.arrays import distinct_values, expand_ranges, offsets_of, ranks, run_starts
from sapannot.genes.codons import NO_BASE

BORROWED = 8
_LETTERS = bytes.maketrans(bytes([0, 1, 2, 3, NO_BASE, 8, 9, 10, 11]), b"ACGTNacgt")


def letters(codes: np.ndarray) -> str:
    """Borrowed bases are in lower case."""
    return codes.tobytes().translate(_LETTERS).decode()


class Dna(Protocol):
    def at(self, places: np.ndarray) -> np.ndarray:
        """The code of the base at each place, on the plus strand."""


class Layers(NamedTuple):
    """Several sources, the most trusted first. Any one's own base outranks a borrowed one."""

    layers: Sequence[Dna]

    def at(self, places: np.ndarray) -> np.ndarray:
        codes = self.layers[0].at(places)
        for layer in self.layers[1:]:
            if len(rows := np.flatnonzero(codes >= NO_BASE)):
                found = layer.at(places[rows])
                better = (found < NO_BASE) | (codes[rows] == NO_BASE)
                codes[rows[better]] = found[better]
        return codes


class StoredDna:
    """Segments of known bases, which point into a pool that has four bases in each byte.

    `arrays` are what `Pool.segments` gives. Each segment is stored by its distance from the one
    before, in the genome and in the pool, which compresses to half the size.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray], pool: np.ndarray) -> None:
        self._arrays, self._pool = arrays, pool
        self._length, self._borrowed = arrays["segment_length"], arrays["segment_borrowed"]

    def _starts(self, gaps: np.ndarray) -> np.ndarray:
        starts = gaps.astype(np.int64)
        starts[1:] += self._length[:-1]
        return np.cumsum(starts, out=starts)

    @cached_property
    def _start(self) -> np.ndarray:
        return self._starts(self._arrays["segment_gap"])

    @cached_property
    def _offset(self) -> np.ndarray:
        return self._starts(self._arrays["segment_pool_gap"])

    def at(self, places: np.ndarray) -> np.ndarray:
        if not len(self._length) or not len(places):
            return np.full(len(places), NO_BASE, np.uint8)
        segment = ranks(self._start, places, "right") - 1
        along = places - self._start[segment]
        offset = self._offset[segment] + along
        codes = self._pool.take(offset >> 2, mode="clip") >> (offset.astype(np.uint8) << 1 & 6) & 3
        codes |= self._borrowed[segment] * np.uint8(BORROWED)
        codes[(along < 0) | (along >= self._length[segment])] = NO_BASE
        return codes


class Pool:
    """Collects the bases of one or more genomes. Pieces that are alike are kept once."""

    def __init__(self) -> None:
        self._bases, self._offsets = bytearray(), dict[bytes, int]()

    def _add(self, piece: bytes) -> int:
        if (offset := self._offsets.setdefault(piece, len(self._bases))) == len(self._bases):
            self._bases += piece
        return offset

    def segments(
        self, starts: np.ndarray, lengths: np.ndarray, codes: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Add pieces that are in order and do not overlap. `codes` has all their bases."""
        bounds, kind, plain = offsets_of(lengths), codes >> 2, (codes & 3).tobytes()
        changed = run_starts(kind)
        changed[bounds[:-1]] = True
        first = np.flatnonzero(changed)
        length, known = np.diff(first, append=len(codes)), codes[first] != NO_BASE
        first, length = first[known], length[known]
        piece, offsets = bounds.searchsorted(first, "right") - 1, np.zeros(len(starts), np.int64)
        used = np.unique(piece)
        ranges = zip(bounds[used].tolist(), bounds[used + 1].tolist(), strict=True)
        offsets[used] = [self._add(plain[low:high]) for low, high in ranges]
        gap, pool_gap = (
            np.diff(origin[piece] + first - bounds[piece] + length, prepend=0) - length
            for origin in (starts, offsets)
        )
        new = np.flatnonzero((gap != 0) | (pool_gap != 0) | run_starts(kind[first]))
        return {
            "segment_gap": gap[new],
            "segment_pool_gap": pool_gap[new].astype(np.int32),
            "segment_length": np.add.reduceat(length, new).astype(np.int32),
            "segment_borrowed": codes[first[new]] >= BORROWED,
        }

    def packed(self) -> np.ndarray:
        bases = np.frombuffer(self._bases + bytes(-len(self._bases) % 4), np.uint8)
        return bases[::4] | bases[1::4] << 2 | bases[2::4] << 4 | bases[3::4] << 6


class Pages:
    """The bases of a source as text, read a page at a time and kept."""

    _BITS = 7

    def __init__(self, dna: Dna) -> None:
        self._dna, self._pages = dna, dict[int, str]()

    def load(self, start: np.ndarray, end: np.ndarray) -> None:
        """Reading many ranges at once costs little more than reading one."""
        first, size = start >> self._BITS, 1 << self._BITS
        pages = distinct_values(expand_ranges(first, (end - 1 >> self._BITS) - first + 1)[1])
        text = letters(self._dna.at((pages[:, None] << self._BITS | np.arange(size)).ravel()))
        self._pages.update(
            zip(
                pages.tolist(),
                (text[at : at + size] for at in range(0, len(text), size)),
                strict=True,
            )
        )

    def text(self, start: int, end: int) -> str:
        if start >= end:
            return ""
        first, last = start >> self._BITS, end - 1 >> self._BITS
        try:
            pages = (
                self._pages[first]
                if first == last
                else "".join([self._pages[n] for n in range(first, last + 1)])
            )
        except KeyError:
            self.load(np.array([start]), np.array([end]))
            return self.text(start, end)
        return pages[start - (first << self._BITS) : end - (first << self._BITS)]
