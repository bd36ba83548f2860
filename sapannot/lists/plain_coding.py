"""The array path for `c.` names with one plain edit. `bases.on_transcript` is the plain one."""

from typing import NamedTuple

import numpy as np

from sapannot.arrays import expand_ranges, offsets_of, run_starts
from sapannot.consequence.alleles import Alleles
from sapannot.consequence.effects import REF_IN_DOUBT
from sapannot.consequence.table import NONE
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import BASE_CODES, NO_BASE, reverse_complement
from sapannot.genes.dna import BORROWED, letters
from sapannot.lists.coding_pieces import CodingPieces, Positions
from sapannot.lists.listing import Listing, Placed, with_longer
from sapannot.lists.pieces import Heads, Pieces
from sapannot.lists.plain import pairs_of
from sapannot.lists.strings import Strings, either, joined
from sapannot.lists.subjects import PlainOption, Subjects

# These bound the memory. Each name pairs with each isoform that it may be on.
_LONGEST_EDIT, _MOST_PAIRS = 100, 100_000


class _Edits(NamedTuple):
    """By pair of a name and a transcript, on the plus strand.

    refused    the resolver would surely refuse it
    placed     `place`, `ref` and `alt` are what the resolver would give, unless it refuses
    confirmed  the stored bases are all known, and those that the name gives
    unknown    the name gives a base that is not stored
    """

    place: np.ndarray
    ref: Strings
    alt: Strings
    refused: np.ndarray
    placed: np.ndarray
    confirmed: np.ndarray
    unknown: np.ndarray

    def alleles(self, pairs: np.ndarray) -> Alleles:
        refs, alts = self.ref[pairs], self.alt[pairs]
        ref, alt = (BASE_CODES.take(one.first_bytes()) for one in (refs, alts))
        longer = np.flatnonzero((refs.size != 1) | (alts.size != 1))
        texts = list(refs[longer]), list(alts[longer])
        return with_longer(self.place[pairs], ref, alt, longer, *texts)


def _coding_bases(assembly: Assembly, transcript: np.ndarray, at: Positions) -> np.ndarray:
    """From the start codon, 0-based."""
    length = assembly.mapper.cds_end[transcript] - assembly.mapper.cds_start[transcript]
    after = at.number - 1 + length * (at.region == ord("*"))
    return np.where(at.region == ord("-"), -at.number, after)


def _places(assembly: Assembly, option: PlainOption, at: Positions) -> tuple[np.ndarray, ...]:
    """The place of each position or -1, and whether the transcript surely has no such position."""
    mapper, transcript = assembly.mapper, option.transcript
    base = mapper.cds_start[transcript] + _coding_bases(assembly, transcript, at)
    absent = (at.region == 0) & (base >= mapper.cds_end[transcript])
    usable = ~absent & ((at.region == 0) | (option.coding_only == 0))
    place = np.where(usable, mapper.to_genome(transcript, base), -1)
    if len(rows := np.flatnonzero((at.distance != 0) & (place >= 0))):
        on, distance = transcript[rows], at.distance[rows]
        block = mapper.block_at(on, base[rows])
        along, (before, after) = (
            base[rows] - mapper.first_base(on, block),
            mapper.introns(on, block),
        )
        room = np.where(
            distance > 0, after * (along == mapper.length[block] - 1), before * (along == 0)
        )
        absent[rows] = abs(distance) > room
        moved = place[rows] + np.where(assembly.minus[on], -distance, distance)
        place[rows] = np.where(absent[rows], -1, moved)
    return place, absent


def _stored(assembly: Assembly, start: np.ndarray, size: np.ndarray) -> tuple[Strings, np.ndarray]:
    """The bases of some ranges of places, and whether all of each are known."""
    owner, places = expand_ranges(start, size)
    codes, offsets = assembly.dna.at(places) & ~np.uint8(BORROWED), offsets_of(size)
    text = Strings.of([letters(codes)]).between(offsets[:-1], offsets[1:])
    return text, np.bincount(owner[codes == NO_BASE], minlength=len(size)) == 0


def _edits(assembly: Assembly, names: CodingPieces, row: np.ndarray, option: PlainOption) -> _Edits:
    minus, edit = assembly.minus[option.transcript], names.edit[row]
    first, refused = last, _ = _places(assembly, option, names.first.take(row))
    if names.last is not names.first:
        last = _places(assembly, option, names.last.take(row))[0]
    given, new = (
        Strings.of([*texts, *map(reverse_complement, texts)])[edit + minus * len(texts)]
        for texts in ([one.old for one in names.edits], [one.new for one in names.edits])
    )
    kinds = np.array([one.kind for one in names.edits])
    inserted, doubled = (kinds == "INS")[edit], (kinds == "DUP")[edit]
    start, size = np.minimum(first, last), np.where(minus, first - last, last - first) + 1
    placed = (start >= 0) & (size > 0) & (size <= _LONGEST_EDIT)
    placed &= np.where(inserted, size == 2, (given.size == 0) | (given.size == size))
    stored, known = _stored(assembly, start := start + inserted, size * (placed & ~inserted))
    gives, same = given.size > 0, stored.equal(given)
    ref = given if gives.all() else either(gives, given, stored)
    alt = joined(new, ref.only(doubled), ref.only(doubled)) if doubled.any() else new
    # A stored base that is the new one may be borrowed, which leaves the name in doubt.
    refused |= placed & known & gives & ~same & ~stored.equal(alt)
    placed &= np.where(gives, same | (~known & (size == 1)), known) & ~ref.equal(alt)
    return _Edits(start, ref, alt, refused, placed, gives & same, gives & ~known)


def _unanimous(row: np.ndarray, site: np.ndarray) -> np.ndarray:
    """For pairs that fit: the first of each row whose pairs are all at one site."""
    first = run_starts(row)
    return np.flatnonzero(first & ~np.isin(row, row[~first & run_starts(site)]))


def _read(
    assembly: Assembly, names: CodingPieces, row: np.ndarray, option: PlainOption
) -> tuple[Placed, np.ndarray]:
    """The rows that mean one allele on all their options, and whether it is on another version."""
    edits = _edits(assembly, names, row, option)
    left = np.flatnonzero(~edits.refused)
    # A pair that is not placed has a site of its own, as has one that its protein may refuse.
    doubtful = ~edits.placed | (edits.unknown & (option.protein >= 0))
    site = edits.place * (_LONGEST_EDIT + 1) + edits.ref.size
    site = np.where(doubtful, -1 - np.arange(len(site)), site)
    at = left[_unanimous(row[left], site[left])]
    base = _coding_bases(assembly, option.transcript[at], names.last.take(row[at]))
    confirmed = edits.confirmed[at] & (option.has_usual_start[at] > 0)
    numbered = np.where(option.unmoved[at] == NONE, confirmed, base.clip(0) < option.unmoved[at])
    at = at[edits.placed[at] & (option.protein[at] >= 0) & numbered]
    if len(unknown := at[edits.unknown[at]]):
        tried = Placed(unknown, edits.alleles(unknown), option.transcript[unknown])
        found = tried.consequences(assembly)[0]
        at = np.setdiff1d(at, found.allele[found.notes & REF_IN_DOUBT != 0])
    return Placed(row[at], edits.alleles(at), option.transcript[at]), option.other_version[at] > 0


def add_coding_changes(
    listing: Listing, pieces: Pieces, assembly: Assembly, subjects: Subjects
) -> None:
    (rows, groups, group), own, names = pieces.on_transcripts
    options = [subjects.coding_options(*one) for one in groups]
    pairs = np.cumsum(np.array(list(map(len, options)))[group])
    cuts = np.flatnonzero(np.diff(pairs // _MOST_PAIRS)) + 1
    for some in np.split(np.arange(len(rows)), cuts):
        row, option = pairs_of(Heads(own[some], groups, group[some]), options)
        if len(row):
            placed, other_version = _read(assembly, names, row, option)
            listing.add(placed._replace(rows=rows[own.searchsorted(placed.rows)]), other_version)
