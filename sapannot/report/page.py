"""A short list as one HTML page that needs no other file."""

import hashlib
import re
from base64 import b64encode
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from sapannot.consequence.effects import NOTES
from sapannot.context import Context
from sapannot.pack.store import Pack
from sapannot.plugin.batch import Substitutions
from sapannot.report.explanation import weighed_lines, weighing
from sapannot.report.ranking import TITLES
from sapannot.report.shortlist import ShortList
from sapannot.report.table import RESEARCH_ONLY
from sapannot.report.templating import template
from sapannot.residues import THREE_LETTERS
from sapannot.tracks.wording import LABELS, plain_words

STATIC, TEMPLATES = (Path(__file__).parent / name for name in ("static", "templates"))
PAGE_ROWS = 50
_MISSENSE = re.compile(r"p\.([A-Z][a-z]{2})(\d+)([A-Z][a-z]{2})")


def list_settings(context: Context) -> dict[str, Any]:
    """The words that shortlist.js needs: each column's label and meaning, and the notes."""
    meanings = {key.column: key.description for key in context.keys}
    labels = {
        column: [LABELS.get(column, column), meanings.get(column, "")]
        for column in (*meanings, *LABELS)
    }
    return {"labels": labels, "notes": {name: plain_words(NOTES[name]) for name in NOTES}}


def list_frame(context: Context) -> dict[str, Any]:
    """The values of the template shortlist.html that every list shares."""
    return {"titles": TITLES, "curated": any(key.column == "known" for key in context.keys)}


def _scored_changes(pack: Pack, found: ShortList) -> Iterator[tuple[int, ...]]:
    """(row, protein, position, wild, mutant) of each missense change that has a score."""
    score, protein, hgvsp = map(found.columns.index, ("score", "protein", "hgvsp"))
    for at, row in enumerate(found.rows()):
        change = row[score] and _MISSENSE.fullmatch(row[hgvsp])
        if change and (number := pack.find(row[protein], isoforms=True)) is not None:
            yield at, number, int(change[2]) - 1, *map(THREE_LETTERS.index, change.group(1, 3))


def _evidence(context: Context, found: ShortList, count: int) -> dict[int, list[list[str]]]:
    """By row, for the first scored changes: each sentence with its weight."""
    if not (changes := list(islice(_scored_changes(context.pack, found), count))):
        return {}
    rows, protein, position, *residues = np.array(changes).T
    site = context.pack.shared(protein, position)
    batch = Substitutions(context.pack, *site, *np.array(residues, np.uint8))
    return {
        row: [[one["sentence"], one["weight"]["words"] if one["weight"] else ""] for one in lines]
        for row, lines in zip(rows.tolist(), weighed_lines(context, batch), strict=True)
    }


def _facts(found: ShortList) -> list[str]:
    samples, selection = found.samples, found.selection
    names = [samples.names[one] for one in samples.chosen.tolist()]
    facts = [", ".join(names) if len(names) <= 3 else f"{len(names):,} samples"]
    facts += [found.summary.assembly or "assembly undetermined"]
    facts += [f"{found.summary.records:,} records"]
    if found.panel:
        facts.append(f"a panel of {len(found.panel.genes):,} genes")
    if keys := selection.frequency_keys:
        facts.append(f"{', '.join(keys)} up to {selection.max_frequency:g}")
    return [fact for fact in facts if fact]


def report_page(context: Context, found: ShortList, explained: int) -> str:
    """The first `explained` scored changes get their lines of evidence."""
    data = {
        **list_settings(context),
        "columns": found.columns,
        "rows": list(map("\t".join, found.rows())),
        "evidence": _evidence(context, found, explained),
        "samples": len(found.samples.chosen),
        "pageRows": PAGE_ROWS,
    }
    style, script = (
        "".join((STATIC / name).read_text("utf-8") for name in names)
        for names in (("base.css", "shortlist.css"), ("shortlist.js", "report.js"))
    )
    return template("sapannot.report", "report.html").render(
        **list_frame(context),
        name=Path(found.name).name,
        facts=_facts(found),
        tally=found.tally,
        hint="Gene, change or disease",
        pedigree=bool(found.samples.people),
        research_only=RESEARCH_ONLY,
        weighing=explained and weighing(context),
        provenance=context.provenance(found.choice),
        data=data,
        style=style,
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
