"""The table of consequences, which every reader's alleles become."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from sapannot.arrays import expand_ranges, offsets_of
from sapannot.consequence.effects import NOTE, Change, Outcome
from sapannot.genes.codons import NO_BASE

#: In a column of indexes: there is none.
NONE = -1
_COLUMNS = 13


class Row(NamedTuple):
    """One row, as the plain engine gives it."""

    allele: int
    outcome: Outcome
    transcript: int = NONE
    protein: int = NONE
    block: int = NONE
    base: int = 0
    distance: int = 0

    @classmethod
    def unplaced(cls, allele: int, note: str, detail: str = "", protein: int = NONE) -> "Row":
        """For a listed variant that has no effect to report, but must have a row."""
        return cls(allele, Outcome(0, NOTE[note], detail=detail and f":{detail}"), protein=protein)


class Outcomes(NamedTuple):
    """What the numbers of a row do not say, as the columns of `Outcome`. A `|` parts candidates."""

    dna: np.ndarray
    protein: np.ndarray
    candidates: np.ndarray
    stop: np.ndarray
    detail: np.ndarray

    @classmethod
    def named(cls, *names: np.ndarray, stop: np.ndarray) -> "Outcomes":
        """From `dna`, `protein` and `candidates`."""
        return cls._make([*names, stop, np.full(len(stop), "", object)])

    @classmethod
    def of(cls, listed: Sequence[Outcome]) -> "Outcomes":
        rows = [(o.dna, o.protein, "|".join(o.candidates), o.stop, o.detail) for o in listed]
        dna, protein, candidates, stop, detail = np.array(rows, object).reshape(-1, 5).T
        return cls(dna, protein, candidates, stop.astype(np.int64), detail)

    def followed_by(self, other: "Outcomes") -> "Outcomes":
        return Outcomes._make(map(np.concatenate, zip(self, other, strict=True)))


class Consequences(NamedTuple):
    """A row for each pair of an allele and a transcript that it touches, ordered by allele.

    transcript, protein    indexes into the assembly and the pack, or NONE
    block, base, distance  where the allele starts in the transcript; see `genes.mapper`
    ref, alt               a single base's codes as the gene is read, or NO_BASE
    effects, notes         sets of bits
    first_change, count    the row's columns in `changes`: the residues that may change
    outcome                an index into `outcomes` for a row that its numbers do not name, or NONE
    changes                the fields of `Change`, (4, changes)
    """

    allele: np.ndarray
    transcript: np.ndarray
    protein: np.ndarray
    block: np.ndarray
    base: np.ndarray
    distance: np.ndarray
    ref: np.ndarray
    alt: np.ndarray
    effects: np.ndarray
    notes: np.ndarray
    first_change: np.ndarray
    change_count: np.ndarray
    outcome: np.ndarray
    changes: np.ndarray
    outcomes: Outcomes = Outcomes.of(())

    @classmethod
    def of(cls, rows: Iterable[Row] = ()) -> "Consequences":
        listed = list(rows)
        outcomes = [row.outcome for row in listed]
        numbers = [
            (row[0], *row[2:], row[1].effects, row[1].notes, len(row[1].changes)) for row in listed
        ]
        *where, effects, notes, counts = np.array(numbers, np.int64).reshape(-1, 9).T
        changes = change_table(change for outcome in outcomes for change in outcome.changes)
        bases = np.full((2, len(listed)), NO_BASE, np.uint8)
        own = (offsets_of(counts)[:-1], counts, np.arange(len(listed)), changes)
        return cls._make([*where, *bases, effects, notes, *own, Outcomes.of(outcomes)])

    @property
    def size(self) -> int:
        return len(self.allele)

    def take(self, rows: Any) -> "Consequences":
        return Consequences._make([*(column[rows] for column in self[:_COLUMNS]), *self[_COLUMNS:]])

    def followed_by(self, other: "Consequences") -> "Consequences":
        """The rows of both, whatever their alleles."""
        if not other.size or not self.size:
            return other if other.size else self
        other = other._replace(
            first_change=other.first_change + self.changes.shape[1],
            outcome=np.where(other.outcome < 0, NONE, other.outcome + len(self.outcomes.stop)),
        )
        columns = map(np.concatenate, zip(self[:_COLUMNS], other[:_COLUMNS], strict=True))
        changes = np.concatenate([self.changes, other.changes], axis=1)
        return Consequences._make([*columns, changes, self.outcomes.followed_by(other.outcomes)])

    def merged(self, other: "Consequences") -> "Consequences":
        both = self.followed_by(other)
        return (
            both.take(np.argsort(both.allele, kind="stable")) if self.size and other.size else both
        )

    def possible_changes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each change of each row: the row, and the column of `changes`."""
        if self.change_count.max(initial=0) <= 1:
            return (rows := np.flatnonzero(self.change_count)), self.first_change[rows]
        return expand_ranges(self.first_change, self.change_count)


def change_table(changes: Iterable[Change]) -> np.ndarray:
    return np.fromiter(chain.from_iterable(changes), np.int32).reshape(-1, len(Change._fields)).T
