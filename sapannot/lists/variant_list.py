"""Reads names of variants into listings: the plain ones on whole arrays, the rest one by one."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby

import numpy as np

from sapannot.consequence.alleles import Alleles
from sapannot.consequence.effects import NOTE
from sapannot.consequence.table import NONE, Row
from sapannot.genes.assembly import Assembly
from sapannot.lists import plain
from sapannot.lists.listing import Listing, Placed
from sapannot.lists.pieces import Pieces
from sapannot.lists.plain_coding import add_coding_changes
from sapannot.lists.plain_protein import add_residue_changes
from sapannot.lists.readings import Reading, Refusal, unreadable
from sapannot.lists.resolver import Resolver
from sapannot.lists.spellings import parse
from sapannot.lists.strings import Strings
from sapannot.output import text
from sapannot.output.fields import substitution_names
from sapannot.pipeline import Changes
from sapannot.plugin.batch import Substitutions

BATCH_ROWS = 50_000
_BARE = r"[A-Za-z][\w.]*+(?:-\w++){0,2}"
_BARE_NAME = re.compile(_BARE)
_BARE_LINE = re.compile(rf'\n[ \t",;]*+{_BARE}[ \t",;]*+(?=\n)')
# An rsID, or several ALTs.
_MAY_BE_SEVERAL = re.compile(r"\brs\d|[ACGT-][,/][ACGT*<-]", re.I)
_LOOKS_LIKE_SYMBOL = re.compile(r"[A-Z][A-Z\d.-]{0,39}")


def has_bare_name(lines: Strings) -> bool:
    return _BARE_LINE.search("\n" + str(lines.text, "utf-8")) is not None


class VariantReader:
    """With `one_each` a name gets one row in any case, and otherwise one for each variant that it
    stands for. With `assuming`, the rows that rest on the assembly say which it was."""

    def __init__(self, assembly: Assembly, one_each: bool = True, assuming: bool = False) -> None:
        self._assembly, self._one_each, self.resolver = assembly, one_each, Resolver(assembly)
        self._assumed = NOTE["assembly_assumed"] * assuming

    def read(self, names: Sequence[str]) -> Iterator[Listing]:
        names = names if isinstance(names, Strings) else Strings.of(names)
        for start in range(0, len(names), BATCH_ROWS):
            pieces = Pieces(batch := names[start : start + BATCH_ROWS])
            odd = [] if self._one_each else list(batch[pieces.others()])
            several = {name: found for name in odd if (found := self._alternatives(name))}
            whole = set(filter(self._is_protein, odd))
            if not (several or whole):
                yield self._listing(batch, pieces)
                continue
            for is_whole, run in groupby(batch, whole.__contains__):
                if is_whole:
                    yield from chain.from_iterable(map(self._saturating, run))
                else:
                    listed = Strings.of(one for name in run for one in several.get(name, [name]))
                    yield self._listing(listed, Pieces(listed))

    def _alternatives(self, name: str) -> list[str]:
        parsed = _MAY_BE_SEVERAL.search(name) and parse(name)
        return self.resolver.alternatives(parsed) if parsed else []

    def _is_protein(self, name: str) -> bool:
        if not _BARE_NAME.fullmatch(name):
            return False
        kind, proteins = self.resolver.subjects.lookup(name)
        return len(proteins) == 1 and kind != "other_isoform"

    def _saturating(self, name: str) -> Iterator[Listing]:
        """Every substitution of a protein."""
        pack = self._assembly.pack
        every = Substitutions.saturating(pack, pack.lookup(name)[1])
        for start in range(0, len(every), BATCH_ROWS):
            batch = every[start : start + BATCH_ROWS]
            changes = Changes(np.arange(len(batch)), batch.protein, batch.position, batch.mutant)
            yield Listing(Strings.of(text.rows(substitution_names(name, batch))), changes)

    def reading(self, name: str) -> Reading:
        """Of any one name, or else a refusal is raised."""
        if parsed := parse(name):
            return self.resolver.read(parsed)
        subjects = self.resolver.subjects
        if _LOOKS_LIKE_SYMBOL.fullmatch(name) or (
            _BARE_NAME.fullmatch(name) and subjects.lookup(name)[0]
        ):
            subjects.options(name)
            raise unreadable("a gene without a change", f"{name} has no change")
        raise unreadable()

    def _listing(self, names: Strings, pieces: Pieces) -> Listing:
        assembly, subjects = self._assembly, self.resolver.subjects
        place, unsaid = plain.genome_places(pieces, assembly)
        rows = np.flatnonzero(place >= 0)
        listing = Listing(names, Placed(rows, plain.genome_alleles(pieces, place, rows)))
        listing.notes[unsaid] = self._assumed
        if len(rows) < len(names) and len(pieces.on_proteins[0].rows):
            add_residue_changes(listing, pieces, assembly, subjects)
        if len(rows) < len(names) and len(pieces.on_transcripts[0].rows):
            add_coding_changes(listing, pieces, assembly, subjects)
        self.add_one_by_one(listing, listing.missing_rows().tolist())
        return listing

    def add_one_by_one(self, listing: Listing, rows: Sequence[int]) -> None:
        changes, outcomes, alleles = [], [], dict[bool, list[tuple]]({True: [], False: []})
        for row, name in zip(rows, listing.variants[np.array(rows, np.intp)], strict=True):
            try:
                one = self.reading(name)
            except Refusal as refusal:
                listing.add_problem(row, refusal.note, refusal.detail, refusal.protein)
                continue
            listing.notes[row] = one.notes | self._assumed * one.assumes
            if one.allele:
                alleles[one.assumes].append((row, one.transcript, *one.allele))
            elif one.outcome:
                outcomes.append((row, one))
            else:
                changes.append((row, one.protein, one.position, one.mutant, one.transcript))
        listing.rows += self._rows(outcomes)
        if changes:
            listing.groups.append(Changes(*np.array(changes).T))
        for assumes, found in alleles.items():
            if found:
                numbers, transcripts, places, refs, alts = zip(*found, strict=True)
                named = None if assumes and max(transcripts) == NONE else np.array(transcripts)
                given = Alleles.of(np.array(places), refs, alts)
                listing.groups.append(Placed(np.array(numbers), given, named))

    def _rows(self, readings: Sequence[tuple[int, Reading]]) -> Iterator[Row]:
        """For those in protein terms that have an outcome."""
        mapper, sites = self._assembly.mapper, [(r.transcript, r.position) for _, r in readings]
        transcript, position = np.array(sites, np.intp).reshape(-1, 2).T
        placed, (block, base) = transcript >= 0, np.full((2, len(readings)), [[NONE], [0]])
        base[placed] = mapper.cds_start[transcript[placed]] + 3 * position[placed]
        block[placed] = mapper.block_at(transcript[placed], base[placed])
        for (row, one), *where in zip(readings, block.tolist(), base.tolist(), strict=True):
            assert one.outcome
            yield Row(row, one.outcome, one.transcript, one.protein, *where)
