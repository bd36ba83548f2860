"""Tells which assembly an input is on, and notices when it cannot be the one in use."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sapannot.arrays import run_starts
from sapannot.consequence.alleles import Hits
from sapannot.consequence.effects import NOTE
from sapannot.errors import DataError
from sapannot.genes.assembly import Assembly
from sapannot.genes.contigs import MITOCHONDRION, UCSC_MITOCHONDRION, plain_contig

# How often REF disagrees with the stored protein on the right assembly and on a wrong one, and
# how often a record is coding by chance.
_DISAGREES_RIGHT, _DISAGREES_WRONG, _CODING_BY_CHANCE = 0.02, 0.6, 0.015
# Log-likelihood ratios that end the search early, and that decide at the end of the input.
_CERTAIN, _ENOUGH = 30.0, math.log(50)
_DISAGREEING = NOTE["ref_mismatch"] | NOTE["protein_differs"]


def by_lengths(
    assemblies: Sequence[Assembly], lengths: Mapping[str, int], name: str
) -> list[Assembly]:
    """The assemblies that contig lengths allow; none if the lengths say nothing."""
    allowed, conflict = [], None
    for assembly in assemblies:
        numbers = {contig: assembly.contig_number(contig) for contig in lengths}
        known = {
            contig: assembly.contig_lengths[number]
            for contig, number in numbers.items()
            if number >= 0
            and assembly.contig_lengths[number]
            and assembly.contigs[number] not in (MITOCHONDRION, UCSC_MITOCHONDRION)
        }
        wrong = [contig for contig, length in known.items() if lengths[contig] != length]
        if wrong:
            conflict = wrong[0]
        elif known:
            allowed.append(assembly)
    if conflict and not allowed:
        names = " or ".join(assembly.name for assembly in assemblies)
        raise DataError(
            f"{name}: not on {names}: contig {conflict} is {lengths[conflict]} bases long;"
            " lift the variants over, or make a pack for this assembly with `sapannot build`"
        )
    return allowed


def with_mitochondrion(assembly: Assembly, lengths: Mapping[str, int], name: str) -> Assembly:
    """The assembly with the mitochondrial sequence that these lengths name."""
    usual, older = map(assembly.contig_number, (MITOCHONDRION, UCSC_MITOCHONDRION))
    for contig, length in lengths.items():
        if plain_contig(contig) != MITOCHONDRION or usual < 0:
            continue
        if older >= 0 and length == assembly.contig_lengths[older]:
            return assembly.with_mitochondrion(UCSC_MITOCHONDRION)
        if assembly.contig_lengths[usual] not in (0, length):
            raise DataError(
                f"{name}: {contig} is {length} bases long, unlike that of {assembly.name}"
            )
    return assembly


class Agreement(NamedTuple):
    """How many coding alleles had a REF that could be checked, and how many of them disagreed."""

    checked: int = 0
    disagreeing: int = 0

    @classmethod
    def of(cls, hits: Hits) -> "Agreement":
        hits = hits.take(np.flatnonzero(run_starts(hits.allele)))
        wrong = hits.notes & _DISAGREEING != 0
        checked = hits.by_outcome([bool(outcome.changes) for outcome in hits.outcomes]) | wrong
        return cls(int(checked.sum()), int(wrong.sum()))

    def plus(self, other: "Agreement") -> "Agreement":
        return Agreement(self.checked + other.checked, self.disagreeing + other.disagreeing)

    def is_poor(self, many: int) -> bool:
        return self.disagreeing >= many and 4 * self.disagreeing >= self.checked


class Evidence:
    """Weighs the assemblies by REF agreement, and by how many of the records are coding."""

    def __init__(self, assemblies: Sequence[Assembly], name: str) -> None:
        self._assemblies, self._name = assemblies, name
        self._agreements = [Agreement()] * len(assemblies)
        self._coding, self._records = [0] * len(assemblies), 0
        self.answers_differ = False

    def add(self, records: int, hits: Sequence[Hits]) -> None:
        """Count some records, with their hits on each assembly; alleles must be numbered alike."""
        self._records += records
        for at, found in enumerate(hits):
            self._agreements[at] = self._agreements[at].plus(Agreement.of(found))
            self._coding[at] += int(run_starts(found.allele).sum())
            these, first = ([one.allele, one.protein, one.base] for one in (found, hits[0]))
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
        return support

    def decide(self, final: bool) -> Assembly | None:
        """The assembly, once the evidence is enough. At the end of the input, None means that all
        give the same answers."""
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
