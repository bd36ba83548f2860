"""A batch's alleles, ordered so that those of a source can be found among them."""

from collections.abc import Sequence

import numpy as np

from sapannot import AlleleBatch, Ranges

# The source may spell an indel this much further right than its own length.
_REPEAT_BASES = 100
CONTIG_SHIFT = 32
NO_BASE = 4
_CHANGES = {
    (ref, alt): old << 2 | new for old, ref in enumerate("ACGT") for new, alt in enumerate("ACGT")
}
_NO_KEY = -(1 << 62)


class Wanted:
    """Each allele has a key: a single base's is its place and change, and the others' are below 0.

    `near` has the places at which their records may lie.
    """

    def __init__(self, batch: AlleleBatch) -> None:
        self._batch, self._longer = batch, dict[tuple[int, str, str], int]()
        single = np.flatnonzero((batch.place >= 0) & (batch.ref < NO_BASE))
        place, longer = batch.place[single], batch.longer
        for allele in longer.values():
            self._longer.setdefault(allele, ~len(self._longer))
        keys = np.append(
            self.single_keys(place, batch.ref[single], batch.alt[single]),
            np.fromiter(map(self._longer.__getitem__, longer.values()), np.int64),
        )
        #: The distinct keys in order, and for each of the batch's `rows` that of its allele.
        self.keys, self.key_of_row = np.unique(keys, return_inverse=True)
        self.rows = np.append(single, np.fromiter(longer, np.intp))
        spans = [(at - 1, at + len(ref + alt) + _REPEAT_BASES) for at, ref, alt in self._longer]
        low, high = np.array(spans, np.int64).reshape(-1, 2).T
        low += (low + 1) % (1 << CONTIG_SHIFT) == 0
        self.near = Ranges.merging(np.append(place, low), np.append(place + 1, high))

    @staticmethod
    def single_keys(place: np.ndarray, ref: np.ndarray, alt: np.ndarray) -> np.ndarray:
        return place << 4 | ref << 2 | alt

    def _key(self, place: int, ref: str, alt: str) -> int:
        if (ref, alt) not in _CHANGES:
            place, ref, alt = self._batch.normalised(place, ref.upper(), alt.upper())
        if (change := _CHANGES.get((ref, alt))) is None:
            return self._longer.get((place, ref, alt), _NO_KEY)
        return place << 4 | change

    def spelled_keys(
        self, places: Sequence[int], refs: Sequence[str], alts: Sequence[str]
    ) -> np.ndarray:
        """Those of alleles in any spelling."""
        return np.fromiter(map(self._key, places, refs, alts), np.int64, len(places))

    def find(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of some keys are wanted, and where each of those stands in `self.keys`."""
        at = self.keys.searchsorted(keys)
        found = np.flatnonzero(self.keys.take(at, mode="clip") == keys)
        return found, at[found]
