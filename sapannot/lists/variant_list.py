"""Reads lists of variants. Lines are matched one by one, and then checked on whole arrays."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import groupby, repeat
from typing import Any, NamedTuple

import numpy as np

from sapannot.genes.assembly import CONTIG_SHIFT, LAST_POSITION, Assembly
from sapannot.genes.codons import reverse_complement
from sapannot.lists import spellings
from sapannot.lists.cells import cells, is_comment, table_lines
from sapannot.lists.listing import Changes, Genomic, Listing
from sapannot.lists.spellings import RESIDUE_CODES, Layout, match_variant, variants_among
from sapannot.output import text
from sapannot.output.fields import substitution_names
from sapannot.plugin.batch import Substitutions
from sapannot.residues import STOP, THREE_LETTERS

BATCH_ROWS = 30_000


class _Problem(NamedTuple):
    """A row that is no variant. It has the attributes by which matches are told apart."""

    string: str
    note: str = "unreadable"
    detail: str = ""
    re: None = None


# A whole protein comes as its name.
_Entry = re.Match[str] | _Problem | str


def _positions(texts: Sequence[str]) -> np.ndarray:
    """0-based, from 1-based text."""
    return np.fromiter(map(int, " ".join(texts).replace(",", "").split()), np.int64) - 1


def _residues(texts: Sequence[str]) -> np.ndarray:
    """-1 for `=`."""
    return np.fromiter(map(RESIDUE_CODES.get, " ".join(texts).upper().split(), repeat(-1)), np.intp)


class VariantReader:
    """Reads lines into listings. With `titled`, they may be a table: lines before the first variant
    may be a title and a header, which `skipped` counts."""

    def __init__(self, assembly: Assembly, titled: bool = False) -> None:
        self._assembly, self._pack = assembly, assembly.pack
        self._lookup = lru_cache(100_000)(self._pack.lookup)
        self._titled, self.in_title, self.skipped = titled, titled, 0
        self.layout: Layout | None = None

    def read(self, lines: list[str]) -> Iterator[Listing]:
        for whole, run in groupby(self._entries(lines), str.__instancecheck__):
            entries: list[Any] = list(run)
            if whole:
                yield from (listing for name in entries for listing in self._saturating(name))
            else:
                for start in range(0, len(entries), BATCH_ROWS):
                    yield self._listing(entries[start : start + BATCH_ROWS])

    def _entries(self, lines: list[str]) -> list[_Entry]:
        entries: list[_Entry] = []
        for line in table_lines(lines, spellings.LOOKS_LIKE_VARIANT) if self._titled else lines:
            if self.in_title and not entries and (layout := Layout.of(line)):
                self.layout = layout
                self.skipped += 1
            elif not self.layout and (match := match_variant(line)):
                entries.append(match)
            elif not is_comment(line):
                entries += self._row_entries(line, self.in_title and not entries)
        self.in_title &= not entries
        return entries

    def _row_entries(self, line: str, in_title: bool) -> Sequence[_Entry]:
        row = cells(line)
        if self.layout and (variant := self.layout.variant(row)):
            if match := match_variant(variant):
                return [match]
            row = [variant]
        row = [cell for cell in row if cell]
        found = list(variants_among(row))
        if not all(isinstance(one, str) for one in found):
            # A change that is left without a protein gets a row; other cells are passed over.
            return [
                _Problem(one) if isinstance(one, str) else one
                for one in found
                if not isinstance(one, str) or spellings.LONE_CHANGE.fullmatch(one)
            ]
        if not row:
            return []
        if len(row) == 1 and self._lookup(row[0])[0]:
            protein = self._protein(row[0])
            return [protein if isinstance(protein, _Problem) else row[0]]
        looks = spellings.LOOKS_LIKE_ROW if self.layout else spellings.LOOKS_LIKE_VARIANT
        if in_title and not looks.search(line):
            self.skipped += 1
            return []
        named = len(row) == 1 and spellings.LOOKS_LIKE_NAME.fullmatch(row[0])
        return [_Problem(" ".join(row), "unknown_gene" if named else "unreadable")]

    def _protein(self, name: str) -> int | _Problem:
        kind, proteins = self._lookup(name)
        if len(proteins) == 1 and kind != "other_isoform":
            return proteins[0]
        note = {"": "unknown_gene", "other_isoform": kind}.get(kind, "ambiguous_gene")
        return _Problem(name, note, "/".join(map(self._pack.accession, proteins)))

    def _proteins(self, listing: Listing, rows: np.ndarray, names: Sequence[str]) -> np.ndarray:
        """The protein of each name; or -1, with a problem that says why not."""
        found: dict[str, Any] = {name: self._protein(name) for name in set(names)}
        numbers = {name: one for name, one in found.items() if isinstance(one, int)}
        proteins = np.fromiter(map(numbers.get, names, repeat(-1)), np.intp)
        for at in np.flatnonzero(proteins < 0).tolist():
            listing.add_problem(rows.item(at), found[names[at]].note, found[names[at]].detail)
        return proteins

    def _listing(self, entries: Sequence[Any]) -> Listing:
        listing = Listing([entry.string for entry in entries])
        patterns = [entry.re for entry in entries]
        for pattern, group in (
            (spellings.GENOMIC, _genomic),
            (spellings.PROTEIN, partial(self._changes, listing)),
            (spellings.CODING, partial(self._coding, listing)),
        ):
            if rows := [row for row, used in enumerate(patterns) if used is pattern]:
                columns = zip(*[entries[row].groups("") for row in rows], strict=True)
                listing.groups.append(group(np.array(rows), list(columns)))
        for row in [row for row, used in enumerate(patterns) if used is None]:
            listing.add_problem(row, entries[row].note, entries[row].detail)
        return listing

    def _changes(self, listing: Listing, rows: np.ndarray, columns: list[Any]) -> Changes:
        names, wilds, positions, mutants = columns
        pack, protein = self._pack, self._proteins(listing, rows, names)
        position, mutant, length = _positions(positions), _residues(mutants), pack.lengths[protein]
        wild = pack.residues.take(pack.starts[protein] + position, mode="clip")
        # The stop after the last residue may change too.
        inside = (position >= 0) & (position <= length)
        fits = (protein >= 0) & inside & (wild == _residues(wilds))
        for at in np.flatnonzero((protein >= 0) & ~fits).tolist():
            if inside[at] and wild[at] != STOP:
                problem = "wild_type_mismatch", f"{THREE_LETTERS[wild[at]]}{position[at] + 1}"
            else:
                problem = "past_end", str(length[at])
            listing.add_problem(rows.item(at), *problem, protein.item(at))
        mutant = np.where(mutant < 0, wild, mutant)
        return Changes(rows[fits], protein[fits], position[fits], mutant[fits])

    def _coding(self, listing: Listing, rows: np.ndarray, columns: list[Any]) -> Genomic:
        names, positions, introns, refs, alts = columns
        assembly, proteins = self._assembly, self._proteins(listing, rows, names)
        transcript_of, places_of = cache(assembly.transcript_of), lru_cache(2000)(assembly.places)
        placed, old, new = [], [], []
        for at in np.flatnonzero(proteins >= 0).tolist():
            row, protein, base = rows.item(at), proteins.item(at), int(positions[at]) - 1
            if (transcript := transcript_of(protein, names[at])) < 0:
                listing.add_problem(row, "not_placed", protein=protein)
                continue
            places, minus = places_of(transcript), assembly.minus.item(transcript)
            step = int(introns[at] or 0) * (-1 if minus else 1)
            if not 0 <= base < len(places):
                listing.add_problem(row, "past_end", str(len(places)), protein)
            elif step and places[base] + np.sign(step) in places:
                listing.add_problem(row, "no_such_intron", protein=protein)
            else:
                forward = reverse_complement if minus else str
                placed.append((row, places.item(base) + step, transcript))
                old.append(forward(refs[at].upper()))
                new.append(forward(alts[at].upper()))
        rows, place, transcripts = np.array(placed, np.int64).reshape(-1, 3).T
        contigs = [assembly.contigs[number] for number in (place >> CONTIG_SHIFT).tolist()]
        return Genomic(rows, contigs, place & LAST_POSITION, old, new, transcripts)

    def _saturating(self, name: str) -> Iterator[Listing]:
        """Every substitution of a protein."""
        every = Substitutions.saturating(self._pack, self._lookup(name)[1])
        for start in range(0, len(every), BATCH_ROWS):
            batch = every[start : start + BATCH_ROWS]
            changes = Changes(np.arange(len(batch)), batch.protein, batch.position, batch.mutant)
            yield Listing(text.rows(substitution_names(name, batch)), changes)


def _genomic(rows: np.ndarray, columns: list[Any]) -> Genomic:
    contigs, positions, refs, alts = columns
    return Genomic(rows, contigs, _positions(positions), refs, alts)
