"""Finds the alleles of another file among those of a batch, however each is spelled."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sapannot.arrays import distinct_values, expand_ranges
from sapannot.consequence.alleles import Alleles
from sapannot.consequence.indels.table import Longer
from sapannot.genes.codons import BASES, NO_BASE
from sapannot.genes.places import LAST_POSITION, Ranges
from sapannot.plugin.annotation import AlleleBatch

if TYPE_CHECKING:
    from sapannot.vcf.region_reader import VcfAlleles

# Another file may spell an indel this much further right than its own length.
_REPEAT_BASES = 100
# A change is a number: that of one base to another; above those, that of a short indel, which is
# its bases as digits; or below 0, one given out in turn.
_SINGLE_CHANGES, _LONGEST_SHORT, _CHANGES = len(BASES) ** 2, 15, 1 << 34


class _Identities(NamedTuple):
    """Two alleles are the same if their leftmost `place` and their `change` are. That place is -1
    for what is no change of bases. `size` counts the bases that differ."""

    place: np.ndarray
    change: np.ndarray
    size: np.ndarray


def _short_changes(table: Longer, rows: np.ndarray, leftmost: np.ndarray) -> np.ndarray:
    """Of some plain indels: a leading 1, their bases once shifted left, and whether they insert."""
    growth = (table.alt_size - table.ref_size)[rows]
    size, turn = abs(growth), (leftmost - table.place - table.shared)[rows]
    owner, step = expand_ranges(0 * size, size)
    letter = table.text[table.unit[rows][owner] + (step + turn[owner]) % size[owner]]
    # A letter's code has one bit for each base.
    digits = np.bitwise_count(letter - np.uint8(1)) * len(BASES) ** step
    number = np.bincount(owner, digits, len(rows)).astype(np.int64) + len(BASES) ** size
    return _SINGLE_CHANGES + 2 * number + (growth > 0)


class AlleleIndex:
    """The `count` distinct alleles of a batch. Each of its `rows` has the `number` of its allele,
    and `near` has the places at which another file may have them."""

    def __init__(self, batch: AlleleBatch) -> None:
        self._batch, self._others = batch, dict[tuple[str, str], int]()
        own = self._identities(batch.alleles)
        self.rows = np.flatnonzero(own.place >= 0)
        place, change, size = (column[self.rows] for column in own)
        self._places = distinct_values(place)
        keys = self._key(self._places.searchsorted(place), change)
        self._keys = distinct_values(keys)
        self.count, self.number = len(self._keys), self._keys.searchsorted(keys)
        longer = batch.ref[self.rows] == NO_BASE
        anchor = place - (longer & (place & LAST_POSITION > 0))
        self.near = Ranges.merging(anchor, place + np.where(longer, size + _REPEAT_BASES, 1))

    @staticmethod
    def _key(place_number: np.ndarray, change: np.ndarray) -> np.ndarray:
        return place_number * _CHANGES + change

    def _identities(self, alleles: Alleles) -> _Identities:
        place = np.where(alleles.ref == NO_BASE, -1, alleles.place)
        change = alleles.ref.astype(np.int64) * len(BASES) + alleles.alt
        found = _Identities(place, change, np.ones(len(place), np.intp))
        if not alleles.longer:
            return found
        table = Longer.of(alleles)
        size, leftmost = (
            abs(table.alt_size - table.ref_size),
            table.leftmost(self._batch.assembly.dna),
        )
        placed, is_short = table.place >= 0, table.plain & (size <= _LONGEST_SHORT)
        rows = table.allele[short := np.flatnonzero(placed & is_short)]
        place[rows], found.size[rows] = leftmost[short], size[short]
        change[rows] = _short_changes(table, short, leftmost)
        for row in table.allele[placed & ~is_short].tolist():
            place[row], ref, alt = self._batch.normalised(*alleles.spelled(row))
            change[row] = self._others.setdefault((ref, alt), ~len(self._others))
            found.size[row] = len(ref + alt)
        return found

    def _find(self, alleles: Alleles) -> tuple[np.ndarray, np.ndarray]:
        place, change, _ = self._identities(alleles)
        at = self._places.searchsorted(place)
        rows = np.flatnonzero(self._places.take(at, mode="clip") == place)
        number = self._keys.searchsorted(keys := self._key(at[rows], change[rows]))
        same = self._keys.take(number, mode="clip") == keys
        return rows[same], number[same]

    def find(self, alleles: "VcfAlleles", origin: int) -> tuple[np.ndarray, np.ndarray]:
        """Which rows of a `RegionReader`'s batch are among these alleles, and the number of each.
        `origin` is the place at which their contig starts."""
        return self._find(alleles.alleles._replace(place=alleles.alleles.place + origin))

    def find_spelled(
        self, places: Sequence[int], refs: Sequence[str], alts: Sequence[str]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The same for alleles as text."""
        return self._find(Alleles.of(np.array(places), refs, alts))
