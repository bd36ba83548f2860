"""Reads lists of variants. Lines are matched one by one, and then checked on whole arrays."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import compress, groupby, repeat
from typing import Any, NamedTuple

import numpy as np

from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import reverse_complement
from sapannot.genes.places import CONTIG_SHIFT, LAST_POSITION
from sapannot.genes.transcript import Transcript
from sapannot.lists import spellings
from sapannot.lists.cells import cells, is_comment, table_lines
from sapannot.lists.listing import Genomic, Listing
from sapannot.lists.spellings import RESIDUE_CODES, Layout, match_variant, variants_among
from sapannot.output import text
from sapannot.output.fields import substitution_names
from sapannot.pack.store import SYMBOL_KINDS
from sapannot.pipeline import Changes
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
        self._transcripts = lru_cache(100_000)(self._transcripts_of)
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
        if len(row) == 1 and self._lookup(row[0])[0] not in ("", "alias"):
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
        if len(proteins) == 1 and kind not in ("other_isoform", "alias"):
            return proteins[0]
        note = {"": "unknown_gene", "alias": "unknown_gene", "other_isoform": kind}.get(
            kind, "ambiguous_gene"
        )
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

    def _transcripts_of(self, name: str) -> list[int]:
        """Those with a stored protein that a name may mean, the preferred first."""
        assembly, (kind, proteins) = self._assembly, self._lookup(name)
        if kind in SYMBOL_KINDS:
            found = assembly.named(name) or assembly.named(self._pack.gene(proteins[0]))
        else:
            found = np.flatnonzero(assembly.protein == proteins[0]).tolist()
            own = [one for one in found if one in assembly.named(name)] if len(found) > 1 else found
            found = own or assembly.protein_transcript[proteins].tolist()
        return [one for one in found if one >= 0 and assembly.protein[one] >= 0]

    def _on_isoforms(
        self, names: Sequence[str], protein: np.ndarray, position: np.ndarray, wild: np.ndarray
    ) -> tuple[np.ndarray, dict[int, str]]:
        """Moves a change that is named by its gene to the preferred isoform that has its residue,
        in place. Returns the transcripts, and the choices for rows that fit as different sites."""
        pack, assembly, ambiguous = self._pack, self._assembly, {}
        options = {name: self._transcripts(name) for name in set(compress(names, protein >= 0))}
        first = {name: found[0] for name, found in options.items() if found}
        transcript = np.fromiter(map(first.get, names, repeat(-1)), np.intp)
        several = {
            n
            for n, t in first.items()
            if len(options[n]) > 1 or assembly.protein[t] != self._lookup(n)[1][0]
        }
        for at in compress(range(len(names)), map(several.__contains__, names)):
            stored = [(assembly.protein.item(one), one) for one in options[names[at]]]
            fitting = [
                (one, number)
                for one, number in (*stored, (protein.item(at), -1))
                if 0 <= position[at] <= pack.lengths[one]
                and pack.residues[pack.starts[one] + position[at]] == wild[at]
            ] or [(protein.item(at), -1)]
            sites = pack.shared(np.array(fitting)[:, 0], np.full(len(fitting), position[at]))
            if len(set(zip(*sites, strict=True))) > 1:
                ambiguous[at] = "/".join(dict.fromkeys(pack.accession(one) for one, _ in fitting))
            protein[at], transcript[at] = fitting[0]
        return transcript, ambiguous

    def _changes(self, listing: Listing, rows: np.ndarray, columns: list[Any]) -> Changes:
        names, wilds, positions, mutants = columns
        pack, protein = self._pack, self._proteins(listing, rows, names)
        position, given, mutant = _positions(positions), _residues(wilds), _residues(mutants)
        transcript, ambiguous = self._on_isoforms(names, protein, position, given)
        for at, choices in ambiguous.items():
            listing.add_problem(rows.item(at), "ambiguous_gene", choices)
            protein[at] = -1
        wild, length = (
            pack.residues.take(pack.starts[protein] + position, mode="clip"),
            pack.lengths[protein],
        )
        # The stop after the last residue may change too.
        inside = (position >= 0) & (position <= length)
        fits = (protein >= 0) & inside & (wild == given)
        for at in np.flatnonzero((protein >= 0) & ~fits).tolist():
            if inside[at] and wild[at] != STOP:
                problem = "wild_type_mismatch", f"{THREE_LETTERS[wild[at]]}{position[at] + 1}"
            else:
                problem = "past_end", str(length[at])
            listing.add_problem(rows.item(at), *problem, protein.item(at))
        mutant = np.where(mutant < 0, wild, mutant)
        return Changes(*(column[fits] for column in (rows, protein, position, mutant, transcript)))

    def _coding(self, listing: Listing, rows: np.ndarray, columns: list[Any]) -> Genomic:
        names, positions, introns, refs, alts = columns
        assembly, proteins = self._assembly, self._proteins(listing, rows, names)
        places_of = lru_cache(2000)(assembly.mapper.coding_places)
        view_of = lru_cache(2000)(partial(Transcript, assembly))
        placed, old, new = [], [], []
        for at in np.flatnonzero(proteins >= 0).tolist():
            row, protein, base = rows.item(at), proteins.item(at), int(positions[at]) - 1
            if not (transcripts := self._transcripts(names[at])):
                listing.add_problem(row, "not_placed", protein=protein)
                continue
            view, distance = view_of(transcripts[0]), int(introns[at] or 0)
            places, step = places_of(view.number), -distance if view.minus else distance
            if not 0 <= base < len(places):
                listing.add_problem(row, "past_end", str(len(places)), protein)
            elif places[base] < 0:
                listing.add_problem(row, "transcript_differs", protein=protein)
            elif view.position(places.item(base) + step ^ -view.minus) != (
                view.cds_start + base,
                distance,
            ):
                listing.add_problem(row, "no_such_intron", protein=protein)
            else:
                forward = reverse_complement if view.minus else str
                placed.append((row, places.item(base) + step, view.number))
                old.append(forward(refs[at].upper()))
                new.append(forward(alts[at].upper()))
        rows, place, transcript = np.array(placed, np.int64).reshape(-1, 3).T
        contigs = [assembly.contigs[number] for number in (place >> CONTIG_SHIFT).tolist()]
        return Genomic(rows, contigs, place & LAST_POSITION, old, new, transcript)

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
