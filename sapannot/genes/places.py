"""A place is a contig's number shifted by 32 bits plus a 0-based position, so all contigs sort as
one."""

from typing import NamedTuple

import numpy as np

from sapannot.arrays import expand_ranges, offsets_of

CONTIG_SHIFT = 32
LAST_POSITION = (1 << 31) - 1


def place_of(contig: int, position: int) -> int:
    """The place of a 0-based position. It is negative on the unknown contig -1."""
    return (contig << CONTIG_SHIFT) + min(max(position, 0), LAST_POSITION)


def contig_and_position(place: int | np.integer) -> tuple[int, int]:
    return int(place) >> CONTIG_SHIFT, int(place) & LAST_POSITION


class Ranges(NamedTuple):
    """Ranges of places, in order, that do not overlap."""

    start: np.ndarray
    end: np.ndarray

    @classmethod
    def merging(cls, start: np.ndarray, end: np.ndarray) -> "Ranges":
        order = np.argsort(start, kind="stable")
        start, end = start[order], end[order]
        first = np.flatnonzero(start > np.append(-1, np.maximum.accumulate(end))[:-1])
        return cls(start[first], np.maximum.reduceat(end, first))

    @property
    def bases(self) -> int:
        return int((self.end - self.start).sum())

    def overlapping(self, start: int, end: int) -> slice:
        return slice(self.end.searchsorted(start, "right"), self.start.searchsorted(end))

    def touch(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The indexes of some ranges that overlap one of these."""
        if not len(self.start) or not len(start):
            return np.empty(0, np.intp)
        if not len(ends := self.end[some := self.overlapping(start.min(), end.max())]):
            return np.empty(0, np.intp)
        following = np.append(self.start[some], 1 << 62)[ends.searchsorted(start, "right")]
        return np.flatnonzero(following < end)

    def within(self, start: int, end: int) -> "Ranges":
        chosen = self.overlapping(start, end)
        return Ranges(self.start[chosen].clip(start), self.end[chosen].clip(None, end))

    def on_contig(self, number: int, length: int = LAST_POSITION) -> "Ranges":
        return self.within(place_of(number, 0), place_of(number, length))

    def places(self, ranks: np.ndarray | None = None) -> np.ndarray:
        """All places, or those that stand at some ranks among them."""
        if ranks is None:
            return expand_ranges(self.start, self.end - self.start)[1]
        offsets = offsets_of(self.end - self.start)
        block = offsets.searchsorted(ranks, "right") - 1
        return self.start[block] + ranks - offsets[block]
