"""The array path for plain insertions and deletions: `engine` and `shifting`, for many at once.

It leaves to the plain engine a REF that disagrees, an irregular transcript, long alleles, and a few
rare cases that it marks as `unsure`.
"""

from typing import NamedTuple

import numpy as np

from sapannot.arrays import count_while, expand_ranges, group_keys, objects, offsets_of
from sapannot.consequence.bulk_text import formatted, split_texts
from sapannot.consequence.effects import (
    CODING,
    IN_CODONS,
    JUNCTION_BASES,
    NOTE,
    SPLICE_REGION,
    SPLICE_SITE,
    SPLICE_SITES,
    Effect,
    bits,
)
from sapannot.consequence.engine import CONVINCING, START_LOST, START_RETAINED
from sapannot.consequence.indels.proteins import Effects, translated
from sapannot.consequence.indels.table import Indels, Longer
from sapannot.consequence.shifting import MOST_UNKNOWN, UNKNOWN_BEYOND_UNIT
from sapannot.consequence.table import Consequences, Outcomes, change_table
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import IUPAC_LETTERS, NO_BASE
from sapannot.genes.loci import Loci
from sapannot.genes.mapper import FLANK

# Longer alleles are rare, and here their bases would be held once for each transcript and codon.
_LONGEST = 300
_LETTERS = np.array(list(IUPAC_LETTERS), "S1")


class _Reach(NamedTuple):
    """The columns of `shifting.Reach`."""

    certain: np.ndarray
    possible: np.ndarray
    agreed: np.ndarray
    agreeing: np.ndarray


def _reach(loci: Loci, indels: Indels, forward: bool) -> _Reach:
    most = np.minimum(indels.removed + indels.added + UNKNOWN_BEYOND_UNIT, MOST_UNKNOWN)
    edge = indels.start + indels.removed * forward
    certain, agreed, agreeing, unknown = np.zeros((4, len(edge)), np.intp)

    def fits(rows: np.ndarray, step: np.ndarray) -> np.ndarray:
        along = step if forward else -1 - step
        locus, wanted = edge[rows] + along, indels.own(rows, along)
        found = indels.under_ref(rows, locus, loci.inferred(locus.ravel()).reshape(locus.shape))
        same, may = found == wanted, found & wanted != 0
        doubts = unknown[rows] + np.cumsum(may & ~same, axis=0)
        may &= doubts <= most[rows]
        same &= np.logical_and.accumulate(may)
        certain[rows] += (same & (doubts == 0)).sum(0)
        agreeing[rows] += (same & (doubts > 0)).sum(0)
        agreed[rows], unknown[rows] = (
            np.maximum(agreed[rows], (same * (step + 1)).max(0)),
            doubts[-1],
        )
        return may

    possible = count_while(fits, len(edge))
    return _Reach(certain, possible, agreed, agreeing)


def _depth(
    donor: np.ndarray, acceptor: np.ndarray, start: np.ndarray, end: np.ndarray
) -> np.ndarray:
    return (np.minimum(start - donor, acceptor - end) + 1).clip(0) * (end > donor)


class _Places(NamedTuple):
    """What edits do where they change no coding base, and else 0; whether they are `intronic` or
    `near` a junction; and where they `start`, in bases from the start codon."""

    effects: np.ndarray
    intronic: np.ndarray
    near: np.ndarray
    start: np.ndarray

    @classmethod
    def of(cls, loci: Loci, start: np.ndarray, removed: np.ndarray) -> "_Places":
        (before, donor, acceptor), end = loci.introns(start), start + removed
        depth, coded = _depth(donor, acceptor, start, end), np.add(*loci.position(start)[1:])
        near = (end > donor - JUNCTION_BASES) | (start < before + JUNCTION_BASES)
        upstream = coded + removed <= 0
        coding = ~upstream & (coded < loci.coding_bases[loci.owner(start)])
        cases = (
            (end > acceptor - SPLICE_SITE, bits(Effect.splice_acceptor_variant)),
            ((start < donor + SPLICE_SITE) & (end > donor), bits(Effect.splice_donor_variant)),
            (depth > SPLICE_REGION, bits(Effect.intron_variant)),
            ((depth > 0) | (near & ~coding), bits(Effect.splice_region_variant)),
            (upstream, bits(Effect.five_prime_utr_variant)),
            (~coding, bits(Effect.three_prime_utr_variant)),
        )
        return cls(np.select(*zip(*cases, strict=True)), depth > 0, near, coded)


def _judged(loci: Loci, indels: Indels, back: np.ndarray, forward: np.ndarray) -> Effects:
    """Each counts where it is furthest 3' and spares the splice sites and the start codon."""
    row, step = expand_ranges(-back, back + forward + 1)
    places = _Places.of(loci, indels.start[row] + step, indels.removed[row])
    bounds, spared = offsets_of(back + forward + 1), places.effects & SPLICE_SITES == 0

    def furthest(holds: np.ndarray) -> np.ndarray:
        """For each row, the last of its places where something holds; or -1."""
        found, at = np.full(len(back), -1), np.flatnonzero(holds)
        np.maximum.at(found, row[at], at)
        return found

    last, coding = furthest(spared), furthest(places.effects == 0)
    last = np.where(last < 0, bounds[1:] - 1, last)
    earlier = (places.effects[last] != 0) & (coding >= 0)
    at = np.where(earlier & ~places.intronic[last], coding, last)
    found, start = Effects.blank(len(back)), places.start[at]
    found.effects[:], inside = places.effects[at], places.effects[at] == 0
    rows = np.flatnonzero(inside & (start >= 3))
    found.put(rows, translated(loci, indels.take(rows).shifted(step[at[rows]]), start[rows]))
    upstream = spared & (places.intronic | (places.start + indels.removed[row] <= 0))
    kept = ~earlier & (furthest(upstream) >= 0)
    for outcome, chosen in ((START_LOST, ~kept), (START_RETAINED, kept)):
        rows = np.flatnonzero(inside & (start < 3) & chosen)
        found.effects[rows], found.protein[rows] = outcome.effects, outcome.protein
    found.notes[inside & places.near[at]] |= NOTE["near_splice"]
    # Such an insertion repeats a donor site, and either copy may be used.
    found.unsure[earlier & places.intronic[last] & (indels.added > 0)] = True
    return found


def _outcomes(loci: Loci, indels: Indels, back: _Reach, forward: _Reach) -> Effects:
    """Those near no exon have no effects."""
    start, end = indels.start - back.certain, indels.start + indels.removed + forward.certain
    near = loci.overlap(start, end) & (_depth(*loci.introns(start)[1:], start, end) <= FLANK)
    # The same again for those that unknown bases may carry further, one way and the other.
    own, later, sooner = map(np.flatnonzero, (near, forward.agreeing, back.agreeing))
    rows, others = np.concatenate([own, later, sooner]), slice(len(own), None)
    steps = (
        np.concatenate([back.certain[own], back.certain[later], back.agreed[sooner]]),
        np.concatenate([forward.certain[own], forward.agreed[later], forward.certain[sooner]]),
    )
    found, each = Effects.blank(len(near)), _judged(loci, indels.take(rows), *steps)
    found.put(own, each.take(slice(len(own))))
    effects, other = found.effects[rows[others]], each.effects[others]
    more = (other & ~effects != 0) & ((other | effects) & CODING != 0)
    found.unsure[rows[others][more | each.unsure[others]]] = True
    found.unsure[forward.agreeing >= CONVINCING] = True

    wanted = indels.added - forward.certain
    may_repeat = (back.certain < wanted) & (wanted <= back.possible)
    may_spare = (found.effects & SPLICE_SITES != 0) & (back.possible > back.certain)
    found.notes[(forward.possible > forward.certain) | may_repeat | may_spare] |= NOTE[
        "flank_unknown"
    ]
    return found


def _labels(loci: Loci, locus: np.ndarray) -> np.ndarray:
    """Positions as a `c.` name has them: numbers, or text."""
    _, coded, distance = loci.position(locus)
    past = coded - loci.coding_bases[loci.owner(locus)] + 1
    labels = (coded + (coded >= 0)).astype(object)
    rows = np.flatnonzero(past > 0)
    labels[rows] = objects(formatted("*%d", rows, past))
    rows = np.flatnonzero(distance)
    labels[rows] = objects(formatted("%s%+d", rows, labels, distance))
    return labels


def _dna_names(loci: Loci, indels: Indels, dup: np.ndarray) -> np.ndarray:
    inserts = (indels.added > 0) & ~dup
    first = indels.start - np.where(dup, indels.added, inserts)
    last = indels.start + indels.removed - 1 + inserts
    words, rows = objects(["del", "dup"])[dup.view(np.uint8)], np.flatnonzero(inserts)
    words[rows] = objects(split_texts(_LETTERS[indels.inserted(rows)[2]], indels.added[rows]))
    names, low, high = np.empty(len(dup), object), _labels(loci, first), _labels(loci, last)
    names[rows] = objects(formatted("c.%s_%sins%s", rows, low, high, words))
    rows = np.flatnonzero(first == last)
    names[rows] = objects(formatted("c.%s%s", rows, low, words))
    rows = np.flatnonzero((first != last) & ~inserts)
    names[rows] = objects(formatted("c.%s_%s%s", rows, low, high, words))
    return names


def plain_indels(
    assembly: Assembly, longer: Longer, row: np.ndarray, transcript: np.ndarray
) -> tuple[Consequences, np.ndarray]:
    """The consequences of pairs of a row of `longer` and a transcript, and which pairs are left for
    the plain engine."""
    examples, owner = group_keys(transcript)
    loci = Loci(assembly, transcript[examples])
    short = longer.ref_size + longer.alt_size <= _LONGEST
    pairs = np.flatnonzero((longer.plain & short)[row] & loci.regular[owner])
    indels = Indels.of(longer, row[pairs], loci, owner[pairs])
    back, forward = (_reach(loci, indels, direction) for direction in (False, True))
    found = _outcomes(loci, indels, back, forward)
    found.unsure[indels.disagreeing(loci)] = True
    left = np.ones(len(row), bool)
    left[pairs] = found.unsure

    rows = np.flatnonzero((found.effects != 0) & ~found.unsure)
    dup = (indels.added > 0) & (back.certain + forward.certain >= indels.added)
    indels, found = indels.shifted(forward.certain).take(rows), found.take(rows)
    names = _dna_names(loci, indels, dup[rows]), found.protein, found.candidates
    allele, transcript = longer.allele[row[pairs[rows]]], transcript[pairs[rows]]
    block, coded, distance = loci.position(indels.start)
    base = coded + assembly.mapper.cds_start[transcript]
    distance *= found.effects & IN_CODONS == 0
    where = allele, transcript, assembly.protein[transcript], block, base, distance
    unnamed, none = np.full((2, len(rows)), NO_BASE, np.uint8), np.zeros((2, len(rows)), np.intp)
    own = np.arange(len(rows)), change_table([]), Outcomes.named(*names, stop=found.stop)
    return Consequences._make([*where, *unnamed, found.effects, found.notes, *none, *own]), left
