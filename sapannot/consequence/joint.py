"""Joint changes: what alleles in one codon make together, where a sample may have them in cis."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np

from sapannot.arrays import combined_keys, expand_ranges, run_starts
from sapannot.consequence import hgvs
from sapannot.consequence.alleles import Alleles, trim
from sapannot.consequence.effects import (
    IN_CODONS,
    NOTE,
    REF_IN_DOUBT,
    Effect,
    Outcome,
    bits,
)
from sapannot.consequence.locate import plain_rows, with_transcript_notes
from sapannot.consequence.single import Pattern, codon_substitutions, spelled, stored_codons
from sapannot.consequence.table import NONE, Consequences, Outcomes
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import NO_BASE
from sapannot.genes.dna import letters

#: Records count as neighbours up to this far apart: a codon has nine single-base changes.
REACH = 8
# The most alleles that an allele is compared with on either side, which bounds the work.
_MOST_NEIGHBOURS = 64


class Genotypes(NamedTuple):
    """Each (alleles, samples), but for `failed`, which is whether the record's FILTER failed.

    copies   a bit for each haplotype that has the allele
    every    a bit for each haplotype
    missing  whether some haplotype was not called
    phase    the phase set, or NONE where the order of the haplotypes means nothing
    """

    copies: np.ndarray
    every: np.ndarray
    missing: np.ndarray
    phase: np.ndarray
    failed: np.ndarray


class Calls(Protocol):
    @property
    def record(self) -> np.ndarray:
        """The number of each allele's record in the file."""

    def genotypes(self, alleles: np.ndarray) -> Genotypes:
        """For alleles in rising order."""


class Joint(NamedTuple):
    """A row of `found` for each set of neighbours that the allele of row `owner` may be with. If
    `certain`, every carrier has it; if `alone`, some may have the allele without any neighbour too.
    `shared` are all rows that have a neighbour."""

    found: Consequences
    owner: np.ndarray
    certain: np.ndarray
    alone: np.ndarray
    shared: np.ndarray

    def within(self, low: int, high: int, first_allele: int) -> "Joint":
        """For some rows of the alleles' own table, once rows and alleles are counted from there."""
        keep = (self.owner >= low) & (self.owner < high)
        found = self.found._replace(allele=self.found.allele - first_allele).take(keep)
        shared = self.shared[(self.shared >= low) & (self.shared < high)] - low
        return Joint(found, self.owner[keep] - low, self.certain[keep], self.alone[keep], shared)


def _replaced(assembly: Assembly, alleles: Alleles, found: Consequences) -> np.ndarray:
    """The rows that change codons, and the bases that each replaces as its record spells it,
    counted from the start codon: (3, rows)."""
    coding = found.effects & IN_CODONS != 0
    rows = np.flatnonzero(coding & (found.notes & (REF_IN_DOUBT | NOTE["transcript_differs"]) == 0))
    mapper, transcript = assembly.mapper, found.transcript[rows]
    start, length = found.base[rows].astype(np.int64), np.ones(len(rows), np.int64)
    if len(longer := np.flatnonzero(alleles.ref[found.allele[rows]] == NO_BASE)):
        allele, block, own = (
            found.allele[rows[longer]],
            found.block[rows[longer]],
            transcript[longer],
        )
        trimmed = (trim(*alleles.longer[one]) for one in allele.tolist())
        shift, length[longer] = np.array([(shift, len(old)) for shift, old, _ in trimmed]).T
        place = alleles.place[allele] + shift + assembly.minus[own] * (length[longer] - 1)
        start[longer] = mapper.first_base(own, block) + mapper.into_block(own, block, place)
    start -= mapper.cds_start[transcript]
    return np.array([rows, start, start + length])


def _apart(start: np.ndarray, end: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Whether two alleles replace different bases, so that one haplotype can have both."""
    distinct = (start[one] != start[other]) | (end[one] != end[other])
    return distinct & ((end[one] <= start[other]) | (end[other] <= start[one]))


def _neighbours(
    transcript: np.ndarray, record: np.ndarray, start: np.ndarray, end: np.ndarray
) -> np.ndarray:
    """Each ordered pair of ranges that share a codon, by the first: (2, pairs)."""
    codons = np.concatenate([start, end - 1]) // 3
    first, last = np.split(combined_keys(np.tile(transcript, 2), codons), 2)
    order = np.argsort(first, kind="stable")
    first, last, at = first[order], last[order], np.flatnonzero((first <= last)[order])
    pairs = [np.empty((2, 0), np.intp)]
    for gap in range(1, _MOST_NEIGHBOURS):
        at = at[at + gap < len(order)]
        if not len(at := at[first[at + gap] <= last[at]]):
            break
        pairs.append(order[np.array([at, at + gap])[:, first[at + gap] <= last[at + gap]]])
    one, other = both = np.concatenate(pairs, axis=1)
    distance = np.abs(record[one] - record[other])
    both = both[:, (distance > 0) & (distance <= REACH) & _apart(start, end, one, other)]
    both = np.concatenate([both, both[::-1]], axis=1)
    return both[:, np.lexsort(both[::-1])]


class _Links(NamedTuple):
    """For pairs of alleles, (pairs, samples): whether a sample is a `carrier` of the first; whether
    it `may` have the second in cis, `has` it in cis, or has it on `every` copy of the first."""

    carrier: np.ndarray
    may: np.ndarray
    has: np.ndarray
    every: np.ndarray

    @classmethod
    def of(cls, calls: Genotypes, one: np.ndarray, other: np.ndarray) -> "_Links":
        called = calls.copies != 0
        homozygous = (calls.copies == calls.every) & called
        # An allele that no sample is known to have belongs to those without a genotype.
        carrier = (called | (calls.missing & ~called.any(1, keepdims=True)))[one]
        linked = (calls.phase[one] == calls.phase[other]) & (calls.phase[one] != NONE)
        linked &= called[one] & (calls.every[one] == calls.every[other])
        cis = calls.copies[one] & calls.copies[other]
        may = carrier & (calls.missing[other] | (called[other] & ~(linked & (cis == 0))))
        sure = called[one] & called[other] & ~(calls.failed[other] & ~calls.failed[one])[:, None]
        every = sure & (homozygous[other] | (linked & (cis == calls.copies[one])))
        return cls(carrier, may, every | (sure & (homozygous[one] | (linked & (cis != 0)))), every)


def _sets(
    links: _Links, one: np.ndarray, other: np.ndarray, start: np.ndarray, end: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each allele with one or two of its neighbours that some haplotype may have: the three ranges,
    of which the last two are equal in a pair, (3, sets); `certain`; and `alone`."""
    leading = run_starts(one)
    group, firsts, pair = np.cumsum(leading) - 1, np.flatnonzero(leading), np.arange(len(one))
    a, b = expand_ranges(pair, np.append(firsts[1:], len(one))[group] - pair)
    keep = (a == b) | _apart(start, end, other[a], other[b])
    a, b = a[keep], b[keep]
    two = (a != b)[:, None]
    may, every = (
        np.add.reduceat(x, firsts, dtype=np.uint8)[group[a]] for x in (links.may, links.every)
    )
    own_every = links.every[a].view(np.uint8) + (links.every[b] & two)
    possible = (links.may[a] & links.may[b] & (own_every == every)).any(1)
    sure = links.has[a] & links.has[b] & (may == 1 + two) & (own_every >= two)
    certain, alone = (sure | ~links.carrier[a]).all(1), (links.carrier[a] & (every == 0)).any(1)
    return np.array([one[a], other[a], other[b]])[:, possible], certain[possible], alone[possible]


@cache
def _pieces(old: int, new: int, mask: int, known: int, split: bool) -> list[hgvs.Piece]:
    before, after = spelled(old, mask | known), spelled(new, mask | known)
    changed = [at for at in range(3) if before[at] != after[at]]
    if split:
        return [(at, at, hgvs.replacement(before[at], after[at])) for at in changed]
    low, high = changed[0], changed[-1] + 1
    pieces = hgvs.substituted(before[low:high], after[low:high], [1 - low])
    return [(low + first, low + last, text) for first, last, text in pieces]


def _of_single_bases(
    assembly: Assembly, found: Consequences, rows: np.ndarray, certain: np.ndarray
) -> Consequences:
    """`rows` are (3, sets). Only a change that will stand for its allele needs a `c.` name."""
    codon, offset = np.divmod(
        found.base[rows] - assembly.mapper.cds_start[found.transcript[rows]], 3
    )
    patterns = (*Pattern.of(found.ref[rows], offset), Pattern.of(found.alt[rows], offset).bases)
    old, mask, new = map(np.bitwise_or.reduce, patterns)
    table, named = found.take(rows[0]), np.flatnonzero(certain)
    table.notes[:] = np.bitwise_or.reduce(found.notes[rows]) & NOTE["near_splice"]
    table = codon_substitutions(assembly, table, np.arange(table.size), Pattern(old, mask), new)
    known = stored_codons(assembly, table.transcript[named], codon[0, named])
    # Only a middle base that lies between two changes is part of a name.
    between = known.mask & np.uint8(0b1100) * (mask[named] == 0b110011)
    rest, split = known.bases & between, (found.block[rows] != table.block).any(0)[named]
    keys = (
        old[named] | rest,
        new[named] | rest,
        mask[named],
        between,
        split,
        3 * codon[0, named] + 1,
    )
    outcomes = [
        Outcome(dna=hgvs.joined("c.", _pieces(*key), first.__add__), stop=first - 1)
        for *key, first in zip(*(part.tolist() for part in keys), strict=True)
    ]
    table.outcome[:], table.outcome[named] = NONE, np.arange(len(named))
    return table._replace(outcomes=Outcomes.of(outcomes))


def _as_one(assembly: Assembly, alleles: Alleles, members: set[int]) -> tuple[int, str, str]:
    """Some alleles as one, with the bases between them."""
    trimmed = ((place, trim(ref, alt)) for place, ref, alt in map(alleles.spelled, members))
    parts = sorted((place + shift, len(old), old, new) for place, (shift, old, new) in trimmed)
    ref, alt, end = "", "", parts[0][0]
    for place, _, old, new in parts:
        between = letters(assembly.dna.at(np.arange(end, place))).upper()
        ref, alt, end = ref + between + old, alt + between + new, place + len(old)
    return parts[0][0], ref, alt


def joint_changes(
    assembly: Assembly, alleles: Alleles, found: Consequences, calls: Calls
) -> Joint | None:
    """None if no sample may have two alleles of one codon together."""
    rows, start, end = _replaced(assembly, alleles, found)
    pairs = _neighbours(found.transcript[rows], calls.record[found.allele[rows]], start, end)
    if not pairs.size:
        return None
    used, index = np.unique(found.allele[rows[pairs]], return_inverse=True)
    links = _Links.of(calls.genotypes(used), *index.reshape(2, -1))
    if not (linked := links.may.any(1)).any():
        return None
    one, other = pairs[:, linked]
    sets, certain, alone = _sets(_Links(*(part[linked] for part in links)), one, other, start, end)
    members = rows[sets]
    together = (found.block[members] == found.block[members[0]]).all(0)
    # The plain engine names a lost stop by how far translation reads on.
    at_stop = found.effects[members[0]] & bits(Effect.stop_lost, Effect.stop_retained_variant) != 0
    single = (found.ref[members] != NO_BASE).all(0) & ~(at_stop & together)
    table, sets = (
        _of_single_bases(assembly, found, members[:, single], certain[single]),
        np.flatnonzero(single),
    )

    def tasks() -> Iterator[tuple[int, int, int, str, str]]:
        for at in np.flatnonzero(~single & together).tolist():
            allele = _as_one(assembly, alleles, set(found.allele[members[:, at]].tolist()))
            yield at, found.transcript.item(members[0, at]), *allele

    if not single.all():
        plain = Consequences.of(plain_rows(assembly, list(tasks())))
        table, sets = table.followed_by(plain), np.concatenate([sets, plain.allele])
    table = with_transcript_notes(assembly, table._replace(allele=found.allele[members[0, sets]]))
    return Joint(table, members[0, sets], certain[sets], alone[sets], rows[one])
