"""What many indels in coding sequences make of their proteins; `translation.indel` for arrays."""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sapannot.arrays import (
    combined_keys,
    count_while,
    expand_ranges,
    group_keys,
    objects,
    offsets_of,
    run_starts,
)
from sapannot.consequence.effects import NOTE, Effect, bits
from sapannot.consequence.indel_table import Indels, formatted, split_texts
from sapannot.consequence.translation import fits
from sapannot.genes.codons import ANY_BASE, letter_codes
from sapannot.genes.loci import Loci
from sapannot.genes.spliced import (
    ENDED,
    MAYBE_STOP,
    READ_ON,
    UNREAD,
    Spliced,
    codons_of_kind,
    letter_in,
    residues_of,
    spelled_triple,
    triples,
)
from sapannot.residues import STOP, THREE_LETTERS, UNKNOWN

_NAMES = objects([*THREE_LETTERS, *["???"] * (UNREAD - STOP)])
_NO_STOP = 1 << 40


class Effects(NamedTuple):
    """The columns of `Outcome`. The rows that are `unsure` are for the plain engine."""

    effects: np.ndarray
    notes: np.ndarray
    protein: np.ndarray
    candidates: np.ndarray
    stop: np.ndarray
    unsure: np.ndarray

    @classmethod
    def blank(cls, count: int) -> "Effects":
        effects, notes = np.zeros((2, count), np.int64)
        protein, candidates = np.full((2, count), "", object)
        return cls(effects, notes, protein, candidates, np.full(count, -1), np.zeros(count, bool))

    def take(self, rows: np.ndarray | slice) -> "Effects":
        return Effects._make(column[rows] for column in self)

    def put(self, rows: np.ndarray, other: "Effects") -> None:
        for column, values in zip(self, other, strict=True):
            column[rows] = values

    def name(self, chosen: np.ndarray, form: str, *columns: np.ndarray) -> None:
        rows = np.flatnonzero(chosen)
        self.protein[rows] = objects(formatted(form, rows, *columns))


class _Changed(NamedTuple):
    """Changed proteins. From codon `first`, each has `size` residues of `middles`, which replace
    the codons up to `last`. The old bases go on at `rest`. `origin` is as in `Spliced`, and `stop`
    is the old stop codon."""

    origin: np.ndarray
    first: np.ndarray
    last: np.ndarray
    stop: np.ndarray
    middle: np.ndarray
    size: np.ndarray
    rest: np.ndarray
    middles: np.ndarray
    spliced: Spliced

    def take(self, rows: np.ndarray) -> "_Changed":
        return _Changed._make([*(column[rows] for column in self[:-2]), *self[-2:]])

    def old(self, rows: np.ndarray | slice, codon: np.ndarray) -> np.ndarray:
        return self.spliced.protein.take(self.origin[rows] // 3 + codon, mode="clip")

    def new(self, rows: np.ndarray | slice, codon: np.ndarray, in_frame: bool) -> np.ndarray:
        along = codon - self.first[rows]
        beyond = along - self.size[rows]
        if in_frame:
            later = self.old(rows, self.last[rows] + beyond)
        else:
            later = self.spliced.residues.take(self.rest[rows] + 3 * beyond, mode="clip")
        return np.where(
            beyond < 0, self.middles.take(self.middle[rows] + along, mode="clip"), later
        )

    def first_difference(self, in_frame: bool) -> np.ndarray:
        def same(rows: np.ndarray, step: np.ndarray) -> np.ndarray:
            old = self.old(rows, codon := self.first[rows] + step)
            return (old == self.new(rows, codon, in_frame)) & (old < UNKNOWN)

        return self.first + count_while(same, len(self.first))


def _read_through(changed: _Changed, frameshift: np.ndarray) -> Effects:
    found, spliced, every = Effects.blank(len(frameshift)), changed.spliced, slice(None)
    at = changed.first_difference(in_frame=False)
    beyond = (spliced.next_end.take(changed.rest, mode="clip") - changed.rest) // 3
    end = changed.first + changed.size + beyond
    row, index = expand_ranges(changed.middle, changed.size)
    early = np.flatnonzero(changed.middles[index] >= STOP)
    row = row[early]
    np.minimum.at(end, row, changed.first[row] + index[early] - changed.middle[row])
    old, new, ending = changed.old(every, at), *(changed.new(every, c, False) for c in (at, end))
    shifted, retained = at != changed.stop, (at == changed.stop) & (new == STOP)
    found.unsure[:] = (old == UNREAD) | (ending == UNREAD) | (shifted & ~frameshift)
    found.effects[:] = np.where(shifted, bits(Effect.frameshift_variant), bits(Effect.stop_lost))
    found.effects[retained] = bits(Effect.stop_retained_variant)
    found.effects[~shifted & (new == MAYBE_STOP)] |= bits(Effect.stop_retained_variant)
    found.stop[shifted] = 3 * (end - (ending == ENDED))[shifted]

    site, mutant = (_NAMES[old], at + 1), _NAMES[new]
    found.name(retained & (old != UNKNOWN), "p.%s%d=", *site)
    found.name(shifted & (new == STOP) & (old != UNKNOWN), "p.%s%dTer", *site)
    named = (old != UNKNOWN) & (new < UNKNOWN)
    shifted, lost = named & shifted, named & ~shifted
    found.name(shifted & (ending == STOP), "p.%s%d%sfsTer%d", *site, mutant, end - at + 1)
    found.name(shifted & (ending == MAYBE_STOP), "p.%s%dfs", *site)
    found.name(shifted & (ending == ENDED), "p.%s%d%sfsTer?", *site, mutant)
    found.name(lost & (ending == STOP), "p.%s%d%sextTer%d", *site, mutant, end - at)
    found.name(lost & (ending != STOP), "p.%s%d%sextTer?", *site, mutant)
    return found


def _any(count: int, row: np.ndarray, holds: np.ndarray) -> np.ndarray:
    return np.bincount(row[holds], minlength=count) > 0


def _in_frame(changed: _Changed) -> Effects:
    count, every = len(changed.first), slice(None)
    found, growth = Effects.blank(count), changed.size - (changed.last - changed.first)
    at = changed.first_difference(in_frame=True)
    end = np.maximum(changed.last, at + np.maximum(-growth, 0))
    found.unsure[:] = (changed.old(every, at) == UNREAD) | (changed.old(every, end - 1) == UNREAD)
    found.unsure[end <= changed.stop] |= (changed.old(every, end) == UNREAD)[end <= changed.stop]

    def stays(rows: np.ndarray, step: np.ndarray) -> np.ndarray:
        old = end[rows] - 1 - step
        new = old + growth[rows]
        same = changed.old(rows, old) == changed.new(rows, new, True)
        return same & (np.minimum(old, new) >= at[rows])

    end = end - count_while(stays, count)
    row, codon = expand_ranges(at, end + 1 - at)
    unnamed = _any(count, row, changed.old(row, codon) == UNKNOWN)
    row, codon = expand_ranges(at, size := end + growth - at)
    new, stop = changed.new(row, codon, True), np.full(count, _NO_STOP)
    np.minimum.at(stop, row[new == STOP], codon[new == STOP])
    kept, size = codon <= stop[row], np.minimum(size, stop + 1 - at)
    row, codon, new = row[kept], codon[kept], new[kept]
    retained = (changed.old(every, at) == STOP) & (changed.new(every, at, True) == STOP)
    gained = (stop < _NO_STOP) & ~retained
    found.effects[:] = 1 << np.where(growth > 0, Effect.inframe_insertion, Effect.inframe_deletion)
    found.effects[gained] = bits(Effect.stop_gained)
    found.effects[retained] = bits(Effect.stop_retained_variant)
    dup = (end == at) & (size <= at) & ~_any(count, row, new != changed.old(row, codon - size[row]))
    found.stop[gained & ~unnamed] = 3 * stop[gained & ~unnamed]

    inserts = (end == at) & ~dup
    first, last = np.where(dup, at - size, at - inserts), np.where(inserts, at, end - 1)
    left, right = (changed.old(every, codon) for codon in (first, last))
    alone = ~unnamed & ~retained & (stop == at)
    unnamed |= (left == UNKNOWN) | (right == UNKNOWN) | retained | alone
    unnamed |= ~dup & _any(count, row, (new == UNKNOWN) | (new == MAYBE_STOP))
    words = objects(["del", "delins", "ins", "dup"])[np.where(end > at, size > 0, 2 + dup)]
    added = objects(split_texts(_NAMES.astype("S3")[new[~dup[row]]], size * ~dup))
    start = _NAMES[left], first + 1
    found.name(retained, "p.Ter%d=", at + 1)
    found.name(alone, "p.%s%dTer", _NAMES[changed.old(every, at)], at + 1)
    found.name(~unnamed & (first == last), "p.%s%d%s%s", *start, words, added)
    further = _NAMES[right], last + 1, words, added
    found.name(~unnamed & (first != last), "p.%s%d_%s%d%s%s", *start, *further)
    return found


@cache
def _choices(kind: int, ref: int, before: int, after: int) -> np.ndarray:
    """The codons of a kind that have REF's bases, as triples. Of those that differ only from
    offset `before` to `after`, which the indel takes away, one stands for all."""
    pattern = spelled_triple(ref)
    found = {one[:before] + one[after:]: one for one in codons_of_kind(kind) if fits(one, pattern)}
    return triples(*letter_codes("".join(found.values())).reshape(-1, 3).T)


def _possible(
    spliced: Spliced, base: np.ndarray, *keys: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each triple that the codon at each base may be: the index into `base`, and the triple. `keys`
    are those of `_choices` for the open `rows`; other codons are as they are stored."""
    counts = np.ones(len(base), np.intp)
    stored = triples(*(spliced.letters[base + offset] for offset in range(3)))
    if not len(rows):
        return np.arange(len(base)), stored
    columns = spliced.kinds[base[rows] // 3], *keys
    examples, key = group_keys(combined_keys(*columns))
    lists = list(map(_choices, *(column[examples].tolist() for column in columns)))
    sizes, first = np.fromiter(map(len, lists), np.intp), np.arange(len(base))
    counts[rows], first[rows] = sizes[key], len(base) + offsets_of(sizes)[key]
    row, index = expand_ranges(first, counts)
    return row, np.concatenate([stored, *lists])[index]


def _sides(
    loci: Loci, indels: Indels, start: np.ndarray, spliced: Spliced
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each way that the first and the last touched codon may be: the row, and the two triples."""
    mapper, owner, end = loci.assembly.mapper, loci.owner(indels.start), start + indels.removed

    def given(rows: np.ndarray, codon: np.ndarray) -> np.ndarray:
        transcript = loci.transcripts[owner[rows]]
        base = mapper.cds_start[transcript] + 3 * codon[rows]
        at = (loci.of(owner[rows], mapper.to_genome(transcript, base + n)) for n in range(3))
        return triples(*(indels.under_ref(rows, locus, np.array(ANY_BASE)) for locus in at))

    (first, before), (last, after) = np.divmod(start, 3), np.divmod(end - 1, 3)
    one, left, right = first == last, spliced.origin + 3 * first, spliced.origin + 3 * last
    rows = np.flatnonzero(spliced.unknown[left // 3] & (one | (before > 0)))
    keys = given(rows, first), before[rows], np.where(one, after + 1, 3)[rows]
    row, lefts = _possible(spliced, left, *keys, rows=rows)
    rows = np.flatnonzero((spliced.unknown[right // 3] & ~one & (after < 2))[row])
    keys = given(row[rows], last), 0 * rows, after[row[rows]] + 1
    further, rights = _possible(spliced, right[row], *keys, rows=rows)
    row, lefts = row[further], lefts[further]
    return row, lefts, np.where(one[row], lefts, rights)


def _changed(loci: Loci, indels: Indels, start: np.ndarray) -> tuple[np.ndarray, _Changed]:
    """Each protein that each indel may give, and the indel's row."""
    owner, end = loci.owner(indels.start), start + indels.removed
    # A duplication is told by as many residues before it.
    low, high = (start - indels.added) // 3 - 3, end // 3 + READ_ON
    spliced = Spliced(loci.assembly, loci.transcripts[owner], low, high)
    row, left, right = _sides(loci, indels, start, spliced)
    (first, before), origin = np.divmod(start[row], 3), spliced.origin[row]
    end, added = end[row], indels.added[row]
    after = -end % 3
    size = (before + added + after + 2) // 3
    bounds, source = offsets_of(size), origin + end - before - added
    letters = spliced.letters.take(expand_ranges(source, 3 * size)[1], mode="clip")
    for offset in (0, 1):
        rows = np.flatnonzero(before > offset)
        letters[3 * bounds[rows] + offset] = letter_in(left[rows], offset)
        rows = np.flatnonzero(after > offset)
        at = 3 * bounds[rows] + (before + added + after)[rows] - 1 - offset
        letters[at] = letter_in(right[rows], 2 - offset)
    rows, step, inserted = indels.inserted(row)
    letters[(3 * bounds[:-1] + before)[rows] + step] = inserted
    middles = np.append(residues_of(triples(*letters.reshape(-1, 3).T)), np.uint8(UNREAD))
    stop = (loci.coding_bases[owner[row]] - 1) // 3
    where = origin, first, (end + after) // 3, stop, bounds[:-1], size, source + 3 * size
    return row, _Changed(*where, middles, spliced)


def _either(count: int, row: np.ndarray, each: Effects) -> Effects:
    """`translation.either` for each of `count` rows. One without an outcome has a wrong REF."""
    found, firsts = Effects.blank(count), np.flatnonzero(leading := run_starts(row))
    found.unsure[:] = True
    found.put(row[firsts], each.take(firsts))
    later = np.flatnonzero(~leading)
    owner = row[later]
    np.bitwise_or.at(found.effects, owner, each.effects[later])
    found.unsure[owner[each.unsure[later]]] = True
    # Without its sign, -1 is later than any stop.
    np.minimum.at(found.stop.view(np.uint64), owner, each.stop[later].view(np.uint64))
    differs = _any(count, owner, each.protein[later] != found.protein[owner])
    members = np.flatnonzero(differs[row])
    names, bounds = each.protein[members].tolist(), np.flatnonzero(leading[members]).tolist()
    found.protein[differs] = ""
    found.candidates[differs] = objects(
        ["|".join(sorted({*names[a:b]} - {""})) for a, b in pairwise([*bounds, len(names)])]
    )
    found.notes[~found.protein.astype(bool)] = NOTE["codon_unknown"]
    return found


def translated(loci: Loci, indels: Indels, start: np.ndarray) -> Effects:
    """For indels that `start` so many bases from the start codon, and after it."""
    if not len(start):
        return Effects.blank(0)
    row, changed = _changed(loci, indels, start)
    frameshift = ((indels.added - indels.removed) % 3 != 0)[row]
    ends = (changed.size > 0) & (changed.middles[changed.middle + changed.size - 1] == STOP)
    returns = ~frameshift & (changed.last <= changed.stop + ends)
    each = Effects.blank(len(row))
    each.put(rows := np.flatnonzero(returns), _in_frame(changed.take(rows)))
    each.put(rows := np.flatnonzero(~returns), _read_through(changed.take(rows), frameshift[rows]))
    return _either(len(start), row, each)
