"""Tells which assembly an input is on, and notices when it cannot be the one in use."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sapannot.arrays import run_starts
from sapannot.consequence.alleles import Alleles
from sapannot.consequence.effects import CODING, REF_IN_DOUBT
from sapannot.consequence.locate import locate
from sapannot.consequence.table import Consequences
from sapannot.errors import DataError
from sapannot.genes.assembly import Assembly
from sapannot.genes.references import BY_REFERENCE

# How often REF disagrees with the stored protein on the right assembly and on a wrong one, and
# how often a record is coding by chance.
_DISAGREES_RIGHT, _DISAGREES_WRONG, _CODING_BY_CHANCE = 0.02, 0.6, 0.015
# Log-likelihood ratios that end the search early, and that decide at the end of the input.
_CERTAIN, _ENOUGH = 30.0, math.log(50)
# The log-odds that ##reference gives: just enough by itself.
_NAMED = math.log(100)


class Agreement(NamedTuple):
    """How many coding alleles had a REF that could be checked, and how many of them disagreed."""

    checked: int = 0
    disagreeing: int = 0

    @classmethod
    def of(cls, found: Consequences, rows: np.ndarray) -> "Agreement":
        """Of some rows, one for each allele."""
        wrong = (found.notes[rows] & REF_IN_DOUBT != 0) & (found.effects[rows] & CODING != 0)
        checked = (found.change_count[rows] > 0) | wrong
        return cls(int(np.count_nonzero(checked)), int(np.count_nonzero(wrong)))

    def plus(self, other: "Agreement") -> "Agreement":
        return Agreement(self.checked + other.checked, self.disagreeing + other.disagreeing)

    def is_poor(self, many: int) -> bool:
        return self.disagreeing >= many and 4 * self.disagreeing >= self.checked


def probed(assembly: Assembly, alleles: Alleles) -> Consequences:
    """Consequences to weigh. A REF of N fits any assembly, so it does not count as checked."""
    found = locate(assembly, alleles)
    unknown = [row for row, (ref, _) in alleles.longer.items() if not ref.strip("N")]
    return found._replace(change_count=found.change_count * ~np.isin(found.allele, unknown))


class Evidence:
    """Weighs the assemblies by REF agreement, and by how many of the records are coding. One
    that the header has `named` wins unless the records speak against it."""

    def __init__(
        self, assemblies: Sequence[Assembly], name: str, named: Assembly | None = None
    ) -> None:
        self._assemblies, self._name, self._named = assemblies, name, named
        self._agreements = [Agreement()] * len(assemblies)
        self._coding, self._records = [0] * len(assemblies), 0
        self.answers_differ = False

    def add(self, records: int, tables: Sequence[Consequences]) -> None:
        """Count some records, with their consequences on each assembly; alleles must be numbered
        alike."""
        self._records += records
        tables = [found.take(found.effects & CODING != 0) for found in tables]
        for at, found in enumerate(tables):
            rows = np.flatnonzero(found.protein >= 0)
            rows = rows[run_starts(found.allele[rows])]
            self._agreements[at] = self._agreements[at].plus(Agreement.of(found, rows))
            self._coding[at] += len(rows)
            these, first = ([one.allele, one.protein, one.base] for one in (found, tables[0]))
            self.answers_differ |= not np.array_equal(these, first)

    def _support(self, at: int) -> float:
        checked, disagreeing = self._agreements[at]
        support = disagreeing * math.log(_DISAGREES_RIGHT / _DISAGREES_WRONG)
        support += (checked - disagreeing) * math.log(
            (1 - _DISAGREES_RIGHT) / (1 - _DISAGREES_WRONG)
        )
        share = min(self._coding[at] / max(self._records, 1), 1)
        if share > 4 * _CODING_BY_CHANCE and not self._agreements[at].is_poor(2):
            support += self._coding[at] * math.log(share / _CODING_BY_CHANCE)
        return support + _NAMED * (self._assemblies[at] is self._named)

    def how(self, assembly: Assembly) -> str:
        """What spoke for the assembly that was decided on."""
        at = self._assemblies.index(assembly)
        checked, disagreeing = self._agreements[at]
        grounds = [BY_REFERENCE] * (assembly is self._named)
        if checked > disagreeing:
            grounds.append("REF agreement")
        elif not grounds:
            grounds.append("the share of coding records" if self._coding[at] else "exclusion")
        return " and ".join(grounds)

    def decide(self, final: bool) -> Assembly | None:
        """The assembly, once the evidence is enough. At the end of the input, None means that all
        give the same answers in coding sequence."""
        supports = [self._support(at) for at in range(len(self._assemblies))]
        best, second = sorted(supports, reverse=True)[:2]
        names = " or ".join(assembly.name for assembly in self._assemblies)
        if best < -(_ENOUGH if final else _CERTAIN) * 2:
            raise DataError(
                f"{self._name}: not on {names}: REF disagrees with both in coding sequence"
            )
        if best >= _CERTAIN <= best - second or (final and best >= 0 and best - second >= _ENOUGH):
            return self._assemblies[supports.index(best)]
        if final and self.answers_differ:
            raise DataError(f"{self._name}: cannot tell whether it is on {names}; give --assembly")
        return None
