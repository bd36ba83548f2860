"""The sequences that indels in codons may give: several, where bases are not stored."""

from functools import cache
from typing import NamedTuple

import numpy as np

from sapannot.arrays import (
    combined_keys,
    count_while,
    expand_ranges,
    group_keys,
    offsets_of,
)
from sapannot.consequence.indels.table import Indels
from sapannot.consequence.translation import fits
from sapannot.genes.codons import ANY_BASE, letter_codes
from sapannot.genes.loci import Loci
from sapannot.genes.spliced import (
    READ_ON,
    UNREAD,
    Spliced,
    codons_of_kind,
    letter_in,
    residues_of,
    spelled_triple,
    triples,
)
from sapannot.residues import UNKNOWN


class Changed(NamedTuple):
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

    def take(self, rows: np.ndarray) -> "Changed":
        return Changed._make([*(column[rows] for column in self[:-2]), *self[-2:]])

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


def changed_proteins(loci: Loci, indels: Indels, start: np.ndarray) -> tuple[np.ndarray, Changed]:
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
    return row, Changed(*where, middles, spliced)
