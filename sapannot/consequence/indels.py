"""The array path for plain insertions and deletions that lie, however they shift, within an exon.

It leaves to the plain engine all that touches a splice site, the start or the stop codon, an
unknown base or a REF that disagrees. Positions are indexes into the spliced transcripts, laid end
to end.
"""

from collections.abc import Callable
from functools import partial
from itertools import repeat
from typing import NamedTuple

import numpy as np

from sapannot.arrays import distinct_values, expand_ranges, offsets_of
from sapannot.consequence import hgvs
from sapannot.consequence.alleles import Alleles
from sapannot.consequence.effects import JUNCTION_BASES, NOTE, Effect, Outcome, bits
from sapannot.consequence.table import Consequences, change_table
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import NO_BASE, RESIDUE_OF_CODON, base_codes, codon_numbers, complemented
from sapannot.genes.dna import BORROWED, letters
from sapannot.residues import STOP, THREE_LETTERS, UNKNOWN, decode_residues

# Longer ones are rare, and would each keep a loop over all the others going.
_LONGEST = 30
# With fewer indels for each transcript, reading the transcripts whole costs more than it saves.
_FEWEST_EACH = 3
_NAMES = np.array(THREE_LETTERS, object)


class _Edits(NamedTuple):
    """`removed` bases from `start` give way to `added` ones. Of the two, one is 0. Those of either
    kind are `unit[first:]`, turned by `turn`. The block lies from `low` to `high`, and the start
    codon at `origin`."""

    allele: np.ndarray
    transcript: np.ndarray
    block: np.ndarray
    low: np.ndarray
    high: np.ndarray
    origin: np.ndarray
    start: np.ndarray
    removed: np.ndarray
    added: np.ndarray
    first: np.ndarray
    turn: np.ndarray

    def take(self, rows: np.ndarray) -> "_Edits":
        return _Edits._make(column[rows] for column in self)


def _count_while(holds: Callable[[np.ndarray, int], np.ndarray], count: int) -> np.ndarray:
    """For each row, for how many steps from 0 `holds(rows, step)`."""
    steps, rows, step = np.zeros(count, np.intp), np.arange(count), 0
    while len(rows := rows[holds(rows, step)]):
        steps[rows] = step = step + 1
    return steps


def _texts(flat: str, sizes: np.ndarray) -> list[str]:
    bounds = offsets_of(sizes).tolist()
    return list(map(flat.__getitem__, map(slice, bounds, bounds[1:])))


def _fill(names: np.ndarray, rows: np.ndarray, form: str, *columns: np.ndarray) -> None:
    names[rows] = list(map(form.__mod__, zip(*(c[rows].tolist() for c in columns), strict=True)))


class _Sequences:
    """The bases of some transcripts, each followed by unknown ones, and the indels' own `unit`s."""

    def __init__(self, assembly: Assembly, transcripts: np.ndarray, unit: np.ndarray) -> None:
        sizes = assembly.mapper.transcript_lengths(transcripts) + 2 * _LONGEST
        owner, base = expand_ranges(0 * sizes, sizes)
        codes = assembly.dna.at(assembly.mapper.to_genome(transcripts[owner], base))
        self.bases = complemented(codes & ~np.uint8(BORROWED), assembly.minus[transcripts[owner]])
        self.unit, self.offsets = unit, offsets_of(sizes)
        triples = np.array([self.bases, np.roll(self.bases, -1), np.roll(self.bases, -2)])
        #: The residue of the codon that starts at each base.
        self.residues = RESIDUE_OF_CODON[0].take(codon_numbers(triples))
        ends = np.where(self.residues >= UNKNOWN, np.arange(len(codes)), len(codes) - 1)
        for frame in range(3):
            ends[frame::3] = np.minimum.accumulate(ends[frame::3][::-1])[::-1]
        #: The first codon from each base on that is a stop, or unknown.
        self.next_end = ends

    def own(self, edits: _Edits, rows: np.ndarray, step: np.ndarray | int) -> np.ndarray:
        """A base of the unit, which repeats."""
        size = edits.removed[rows] + edits.added[rows]
        return self.unit[edits.first[rows] + (edits.turn[rows] + step) % size]

    def new_residues(self, edits: _Edits, rows: np.ndarray, codon: np.ndarray) -> np.ndarray:
        """Those of the codons that start at some bases of the changed sequences."""
        start, added, at = edits.start[rows], edits.added[rows], codon + np.arange(3)[:, None]
        old = self.bases.take(
            np.where(at < start, at, at - added + edits.removed[rows]), mode="clip"
        )
        inserted = (at >= start) & (at < start + added)
        return RESIDUE_OF_CODON[0].take(
            codon_numbers(np.where(inserted, self.own(edits, rows, at - start), old))
        )


def _edits(assembly: Assembly, alleles: Alleles) -> tuple[_Sequences, _Edits] | None:
    """The indels that are anchored on a base of an exon and whose REF is the stored one."""
    mapper, (refs, alts) = assembly.mapper, zip(*alleles.longer.values(), strict=True)
    sizes = [np.fromiter(map(len, texts), np.intp) for texts in (refs, alts)]
    old, new = (offsets_of(size)[:-1] for size in sizes)
    text = base_codes("".join(refs + alts) + "N")
    removed, added, new = sizes[0] - 1, sizes[1] - 1, new + sizes[0].sum()
    plain = (np.minimum(removed, added) == 0) & (removed != added) & (text[old] == text[new])
    rows = np.flatnonzero(plain & (removed + added <= _LONGEST))
    numbers = np.fromiter(alleles.longer, np.intp)
    index, block = mapper.overlaps(alleles.place[numbers[rows]], alleles.place[numbers[rows]] + 1)
    rows, transcript = rows[index], mapper.transcript_of(block)
    minus, allele, removed, added = (
        assembly.minus[transcript],
        numbers[rows],
        removed[rows],
        added[rows],
    )
    anchor = mapper.into_block(transcript, block, alleles.place[allele])
    along = np.where(minus, anchor - removed, anchor + 1)
    keep = (np.minimum(along, anchor) >= 0) & (
        np.maximum(along + removed, anchor + 1) <= mapper.length[block]
    )
    whole = np.logical_and.reduceat(mapper.aligned, mapper.first_block[:-1])
    keep &= whole[transcript] & ~assembly.mitochondrial[transcript]
    if np.count_nonzero(keep) < _FEWEST_EACH * max(
        len(used := distinct_values(transcript[keep])), 1
    ):
        return None
    size, first = removed + added, np.where(added, new[rows], old[rows]) + 1
    owner, step = expand_ranges(0 * size, size)
    unit = text[first[owner] + np.where(minus[owner], size[owner] - 1 - step, step)]
    sequences = _Sequences(assembly, used, complemented(unit, minus[owner]))
    zero = sequences.offsets[used.searchsorted(transcript)]
    low = zero + mapper.first_base(transcript, block)
    stored = sequences.bases.take(low + anchor, mode="clip")
    keep &= (stored == complemented(text[old[rows]], minus)) & (stored != NO_BASE)
    where = low, low + mapper.length[block], zero + mapper.cds_start[transcript], low + along
    edits = _Edits(
        allele, transcript, block, *where, removed, added, offsets_of(size)[:-1], 0 * size
    )
    return sequences, edits.take(np.flatnonzero(keep))


def _shifted(sequences: _Sequences, edits: _Edits) -> tuple[_Edits, np.ndarray]:
    """Those that stop short of the exon's end at their last place, and whether each is a `dup`."""
    bases, count = sequences.bases, len(edits.start)

    def repeats(rows: np.ndarray, step: int) -> np.ndarray:
        base = bases[edits.start[rows] + step]
        return (base == sequences.own(edits, rows, step)) & (base != NO_BASE)

    steps = _count_while(repeats, count) - edits.removed
    edits = edits._replace(start=edits.start + steps, turn=steps)
    end = edits.start + edits.removed

    def duplicates(rows: np.ndarray, step: int) -> np.ndarray:
        same = bases[edits.start[rows] - 1 - step] == sequences.own(edits, rows, -1 - step)
        return same & (step < edits.added[rows]) & (edits.start[rows] - step > edits.low[rows])

    copied = _count_while(duplicates, count)
    before = edits.start - 1 - copied
    told = (copied == edits.added) | ((before >= edits.low) & (bases[before] != NO_BASE))
    rows = np.flatnonzero((steps >= 0) & (end < edits.high) & (bases[end] != NO_BASE) & told)
    return edits.take(rows), ((copied == edits.added) & (copied > 0))[rows]


def _dna_names(sequences: _Sequences, edits: _Edits, dup: np.ndarray) -> np.ndarray:
    names, inserts = np.empty(len(dup), object), (edits.added > 0) & ~dup
    after = edits.start - edits.origin + 1
    first = after - np.where(dup, edits.added, inserts)
    last = np.where(inserts, after, after + edits.removed - 1)
    rows, words = np.flatnonzero(inserts), np.where(dup, "dup", "del").astype(object)
    owner, step = expand_ranges(0 * rows, edits.added[rows])
    added = _texts(letters(sequences.own(edits, rows[owner], step)), edits.added[rows])
    words[rows] = list(map("ins".__add__, added))
    _fill(names, first == last, "c.%d%s", first, words)
    _fill(names, first != last, "c.%d_%d%s", first, last, words)
    return names


def _frameshifts(
    sequences: _Sequences, edits: _Edits, at: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For those whose first changed codon starts `at`: the names, or None, and the new stops."""
    every, growth = np.arange(len(at)), edits.added - edits.removed

    def reads_on(rows: np.ndarray, step: int) -> np.ndarray:
        edited = at[rows] + 3 * step < edits.start[rows] + edits.added[rows]
        return edited & (sequences.new_residues(edits, rows, at[rows] + 3 * step) < UNKNOWN)

    stop = at + 3 * _count_while(reads_on, len(at))
    beyond = stop >= edits.start + edits.added
    stop[beyond] = sequences.next_end[(stop - growth)[beyond]] + growth[beyond]
    names, ends = np.full(len(at), None), sequences.new_residues(edits, every, stop) == STOP
    site = _NAMES[sequences.residues[at]], (at - edits.origin) // 3 + 1
    mutant = _NAMES[sequences.new_residues(edits, every, at)]
    _fill(names, ends & (stop == at), "p.%s%dTer", *site)
    _fill(names, ends & (stop > at), "p.%s%d%sfsTer%d", *site, mutant, (stop - at) // 3 + 1)
    return names, stop - edits.origin


def _in_frame(sequences: _Sequences, edits: _Edits, at: np.ndarray, last: np.ndarray) -> np.ndarray:
    """The names, or None where a stop is gained or the `last` codon is touched."""
    old, growth, names = sequences.residues, edits.added - edits.removed, np.full(len(at), None)
    end = edits.start + edits.removed
    end = np.maximum(end + (edits.origin - end) % 3, at + np.maximum(-growth, 0))

    def stays(rows: np.ndarray, step: int) -> np.ndarray:
        codon = end[rows] - 3 * step - 3
        same = old[codon] == sequences.new_residues(edits, rows, codon + growth[rows])
        return same & (np.minimum(codon, codon + growth[rows]) >= at[rows])

    end -= 3 * _count_while(stays, len(at))
    owner, step = expand_ranges(0 * at, sizes := (end + growth - at) // 3)
    new = sequences.new_residues(edits, owner, at[owner] + 3 * step)
    repeated = (
        np.bincount(owner, new == old[at[owner] + 3 * (step - sizes[owner])], len(at)) == sizes
    )
    dup = (end == at) & repeated & (at - growth > edits.origin)
    inserts = (end == at) & ~dup
    first, final = np.where(dup, at - growth, at - 3 * inserts), np.where(inserts, at, end - 3)
    # The start codon and selenocysteine do not read as their codons do, so they are left too.
    clear = (first > edits.origin) & (sequences.next_end[first] > end) & (end < last)
    clear &= np.bincount(owner, new >= UNKNOWN, len(at)) == 0
    added = _texts(hgvs.residues(decode_residues(new)), 3 * sizes)
    words = np.where(dup, "dup", np.where(inserts, "ins", np.where(sizes, "delins", "del"))).astype(
        object
    )
    words[~dup] += np.array(added, object)[~dup]
    left, right = (
        (_NAMES[old[codon]], (codon - edits.origin) // 3 + 1) for codon in (first, final)
    )
    _fill(names, clear & (first == final), "p.%s%d%s", *left, words)
    _fill(names, clear & (first != final), "p.%s%d_%s%d%s", *left, *right, words)
    return names


def coding_indels(assembly: Assembly, alleles: Alleles) -> Consequences:
    """The rows that this path can give, for some of the alleles in `alleles.longer`."""
    if not (prepared := _edits(assembly, alleles)):
        return Consequences.of()
    sequences, mapper = prepared[0], assembly.mapper
    edits, dup = _shifted(*prepared)
    last = edits.origin + (mapper.cds_end - mapper.cds_start)[edits.transcript] - 3
    codon = edits.start - (edits.start - edits.origin) % 3

    def unchanged(rows: np.ndarray, step: int) -> np.ndarray:
        old = sequences.residues[codon[rows] + 3 * step]
        return (old < UNKNOWN) & (
            old == sequences.new_residues(edits, rows, codon[rows] + 3 * step)
        )

    at = codon + 3 * _count_while(unchanged, len(codon))
    inside = (edits.start - edits.added > edits.origin + 2) & (edits.start + edits.removed < last)
    inside &= (at < last) & (sequences.residues[at] < UNKNOWN)
    growth = edits.added - edits.removed
    protein, stop = np.full(len(at), None), np.full(len(at), -1)
    rows = np.flatnonzero(inside & (growth % 3 != 0))
    protein[rows], stop[rows] = _frameshifts(sequences, edits.take(rows), at[rows])
    rows = np.flatnonzero(inside & (growth % 3 == 0))
    protein[rows] = _in_frame(sequences, edits.take(rows), at[rows], last[rows])

    rows = np.flatnonzero(protein)
    edits, growth = edits.take(rows), growth[rows]
    effects = np.where(growth > 0, bits(Effect.inframe_insertion), bits(Effect.inframe_deletion))
    effects[growth % 3 != 0] = bits(Effect.frameshift_variant)
    before, after = mapper.introns(edits.transcript, edits.block)
    near = (before > 0) & (edits.start < edits.low + JUNCTION_BASES)
    near |= (after > 0) & (edits.start + edits.removed > edits.high - JUNCTION_BASES)
    notes, nothing = near * NOTE["near_splice"], np.zeros(len(rows), np.intp)
    names = _dna_names(sequences, edits, dup[rows]).tolist(), protein[rows].tolist()
    fields = (
        effects.tolist(),
        notes.tolist(),
        repeat(()),
        *names,
        repeat(()),
        stop[rows].tolist(),
        repeat(""),
    )
    outcomes = list(map(partial(tuple.__new__, Outcome), zip(*fields, strict=False)))
    base = edits.start - edits.origin + mapper.cds_start[edits.transcript]
    where = (
        edits.allele,
        edits.transcript,
        assembly.protein[edits.transcript],
        edits.block,
        base,
        nothing,
    )
    unnamed = np.full((2, len(rows)), NO_BASE, np.uint8)
    rest = effects, notes, nothing, nothing.copy(), np.arange(len(rows)), change_table([]), outcomes
    return Consequences._make([*where, *unnamed, *rest])
