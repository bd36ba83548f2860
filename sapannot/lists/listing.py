"""What the readers of variant lists produce: rows that each get a line in the table."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sapannot.consequence.alleles import Alleles
from sapannot.consequence.effects import NOTE
from sapannot.consequence.locate import locate, with_transcript_notes
from sapannot.consequence.table import NONE, Consequences, Row
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import NO_BASE
from sapannot.lists.strings import Strings
from sapannot.pipeline import Changes, Found, Together

# Why an allele has no consequence.
_REASONS = ("not_coding", "symbolic_allele", "unknown_contig")


def with_longer(
    place: np.ndarray,
    ref: np.ndarray,
    alt: np.ndarray,
    rows: np.ndarray,
    refs: Sequence[str],
    alts: Sequence[str],
) -> Alleles:
    """Single bases by their codes, but for some `rows`, whose alleles are given as text."""
    single = Alleles(place, ref, alt, {})
    if not len(rows):
        return single
    longer = Alleles.of(place[rows], refs, alts)
    return Alleles.spread(len(place), [(np.arange(len(place)), single), (rows, longer)])


class Placed(NamedTuple):
    """Alleles by their row in the listing. `transcripts` are given for those that a name placed
    through one: only the consequence on that counts, or any where it is NONE."""

    rows: np.ndarray
    alleles: Alleles
    transcripts: np.ndarray | None = None

    def consequences(self, assembly: Assembly) -> tuple[Consequences, None]:
        if self.transcripts is not None and assembly.undetermined:
            # These places were made on this assembly, whichever the input's own are on.
            assembly = copy.copy(assembly)
            assembly.undetermined = False
        found = locate(assembly, self.alleles)
        if self.transcripts is not None:
            wanted = self.transcripts[found.allele]
            found = found.take((wanted == found.transcript) | (wanted == NONE))
        return found._replace(allele=self.rows[found.allele]), None


class Listing:
    """Rows named by `variants`. Each is in one of the `groups`, or among the finished `rows`.
    `notes` are those that each name adds to its consequences.

    In a `sparse` listing whose rows are mostly single bases far from any exon, those get no
    consequence, and its writer must know what they say.
    """

    def __init__(self, variants: Strings, *groups: Placed | Changes) -> None:
        self.variants, self.groups = variants, list(groups)
        self.notes = np.zeros(len(variants), np.int64)
        self.rows: list[Row] = []
        self.sparse = False

    def __len__(self) -> int:
        return len(self.variants)

    def add(self, group: Placed | Changes, other_version: np.ndarray) -> None:
        """Some of a group's names may be on another version of their transcript."""
        self.groups.append(group)
        self.notes[group[0][other_version]] = NOTE["other_version"]

    def missing_rows(self) -> np.ndarray:
        """Those that are in no group and not finished."""
        finished = np.array([row.allele for row in self.rows], np.intp)
        given = np.concatenate([finished, *(group[0] for group in self.groups)])
        return np.delete(np.arange(len(self)), given)

    def add_problem(self, row: int, note: str, detail: str = "", protein: int = NONE) -> None:
        self.rows.append(Row.unplaced(row, note, detail, protein))

    def placed(self, assembly: Assembly) -> Alleles:
        """By row, where the rows have any."""
        parts = [(one.rows, one.alleles) for one in self.groups if isinstance(one, Placed)]
        if parts and len(parts[0][0]) == len(self):
            return parts[0][1]
        return Alleles.spread(len(self), parts)

    def _reasons(self, assembly: Assembly, missed: np.ndarray) -> Consequences:
        """A note for each of some alleles that have no consequence."""
        alleles = self.placed(assembly)
        unknown = alleles.place < 0
        if self.sparse:
            far = ((alleles.ref != NO_BASE) & ~unknown & (self.notes == 0))[missed]
            missed = missed[~far] if 2 * np.count_nonzero(far) > len(self) else missed
        symbolic = alleles.ref == NO_BASE
        symbolic[list(alleles.longer)] = False
        reasons = Consequences.of(Row.unplaced(0, note) for note in _REASONS)
        return reasons.take(np.where(unknown[missed], 2, symbolic[missed]))._replace(allele=missed)

    def consequences(self, assembly: Assembly) -> tuple[Consequences, None]:
        """At least one for each row, unless the listing is sparse."""
        finished = Consequences.of(sorted(self.rows))
        if self.rows:
            finished = with_transcript_notes(assembly, finished)
        groups = [group for group in self.groups if len(group[0])]
        found = Together([Found(finished), *groups]).consequences(assembly)[0]
        if len(missed := np.delete(np.arange(len(self)), found.allele)):
            found = found.merged(self._reasons(assembly, missed))
        return found._replace(notes=found.notes | self.notes[found.allele]), None
