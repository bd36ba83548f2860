"""What many indels in coding sequences make of their proteins; `translation.indel` for arrays."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sapannot.arrays import (
    count_while,
    expand_ranges,
    objects,
    run_starts,
)
from sapannot.consequence.bulk_text import formatted, split_texts
from sapannot.consequence.effects import NOTE, Effect, bits
from sapannot.consequence.indels.changes import Changed, changed_proteins
from sapannot.consequence.indels.table import Indels
from sapannot.genes.loci import Loci
from sapannot.genes.spliced import (
    ENDED,
    MAYBE_STOP,
    UNREAD,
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


def _read_through(changed: Changed, frameshift: np.ndarray) -> Effects:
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


def _in_frame(changed: Changed) -> Effects:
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
    row, changed = changed_proteins(loci, indels, start)
    frameshift = ((indels.added - indels.removed) % 3 != 0)[row]
    ends = (changed.size > 0) & (changed.middles[changed.middle + changed.size - 1] == STOP)
    returns = ~frameshift & (changed.last <= changed.stop + ends)
    each = Effects.blank(len(row))
    each.put(rows := np.flatnonzero(returns), _in_frame(changed.take(rows)))
    each.put(rows := np.flatnonzero(~returns), _read_through(changed.take(rows), frameshift[rows]))
    return _either(len(start), row, each)
