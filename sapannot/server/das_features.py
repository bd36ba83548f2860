"""The features of a track, as columns of text from which DAS and JSON are both written."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np

from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import BASES
from sapannot.genes.places import LAST_POSITION
from sapannot.output import text
from sapannot.output.fields import DECIMALS, Key, fields, keys_of
from sapannot.output.rows import PYTHON_TYPES
from sapannot.output.text import Field, Part, numerals
from sapannot.report.annotated import Values
from sapannot.residues import LETTERS, THREE_LETTERS
from sapannot.scoring.annotate import MISSING, Annotations
from sapannot.tracks.overview import Pooled
from sapannot.tracks.saturation import STANDARD, OpenResidues, Snvs

_PAIRS = [f"{ref}-{alt}" for ref in BASES for alt in BASES]
_BASES = re.compile("[ACGTN]+/[ACGT]+")


class Kind(IntEnum):
    """The types of features. The first two are a scored change's class."""

    neutral = 0
    deleterious = 1
    unclassified = 2
    residue = 3
    summary = 4
    sample = 5

    @property
    def category(self) -> str:
        return "overview" if self >= Kind.summary else "variation"


class DasTable(NamedTuple):
    """Features on one segment, by 0-based position. `link` is the path of each one's page, and
    `types` are those of the `values` that may be no text."""

    start: np.ndarray
    end: np.ndarray
    kind: np.ndarray
    id: Field
    label: Field
    link: Field
    values: Mapping[str, Field]
    types: Mapping[str, type]

    def take(self, rows: np.ndarray) -> "DasTable":
        texts = text.taken([self.id, self.label, self.link, *self.values.values()], rows)
        values = dict(zip(self.values, texts[3:], strict=True))
        return DasTable._make(
            [*(array[rows] for array in self[:3]), *texts[:3], values, self.types]
        )

    def columns(self, root: str, names: Collection[str] | None = None) -> dict[str, list[Any]]:
        """Each row's value or None, in the fields that have any, or in those of them with `names`.
        Positions are 1-based with both ends, and `root` is the server's URL."""
        columns: dict[str, list[Any]] = {
            "type": text.objects(Kind._member_names_)[self.kind].tolist(),
            "start": (self.start + 1).tolist(),
            "end": self.end.tolist(),
        }
        link = prefixed(root, self.link)
        for name, field in {
            "id": self.id,
            "label": self.label,
            "link": link,
            **self.values,
        }.items():
            if (names is None or name in names) and any(field[0].labels):
                convert, texts = self.types.get(name, str), text.rows(field)
                values = {one: convert(one) for one in set(texts) if one}
                columns[name] = list(map(values.get, texts))
        return columns


def present(columns: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    """The rows of some columns, without their missing values."""
    rows: list[dict[str, Any]] = [{} for _ in next(iter(columns.values()))]
    for name, values in columns.items():
        for row, value in zip(rows, values, strict=True):
            if value is not None:
                row[name] = value
    return rows


def _types(keys: Iterable[Key]) -> dict[str, type]:
    return {key.column: PYTHON_TYPES[key.type] for key in keys}


def constant(label: str, count: int) -> Part:
    return Part([label], np.zeros(count, np.intp))


def scores(values: np.ndarray) -> Field:
    return [Part(DECIMALS, values)]


def prefixed(prefix: str, field: Field) -> list[Part]:
    """The field after `prefix`, in the rows where it has a value."""
    return text.relabelled(field, prefix, "", str)


def variant_table(
    assembly: Assembly,
    found: Annotations,
    start: np.ndarray,
    end: np.ndarray,
    name: Field,
    extra: Mapping[str, Field],
) -> DasTable:
    """A feature for each variant, with the values of `sapannot vcf`."""
    keys = keys_of(found)
    values = dict(zip((key.column for key in keys), fields(found, assembly), strict=True))
    kind = found.deleterious[found.main]
    kind[kind == MISSING] = Kind.unclassified
    path = _page_path(name, assembly.name)
    return DasTable(
        start, end, kind, name, values["hgvsp"], path, {**extra, **values}, _types(keys)
    )


def _page_path(variant: Field, assembly: str) -> Field:
    first, *rest = prefixed("variant/", variant)
    query = [f"?assembly={assembly}" * bool(label) for label in first.labels]
    return [first, *rest, Part(query, first.codes)]


def stored_table(
    assembly: str, contig: str, keys: Sequence[Key], alleles: Sequence[tuple[int, int, Values]]
) -> DasTable:
    """A feature for each allele of a VCF, from its range of places and its values."""
    *places, rows = zip(*alleles, strict=True)
    start, end = np.array(places) & LAST_POSITION
    codes, names, links = np.arange(len(rows)), [], []
    for row in rows:
        names.append(f"{contig}-{row['pos']}-{row['ref']}-{row['alt']}")
        bases = _BASES.fullmatch(f"{row['ref']}/{row['alt']}")
        links.append(quote(names[-1], "") if bases else "")
        row |= {"allele": f"{row['ref']}/{row['alt']}", "name": row.get("id", "")}
        if "effect" not in row:
            row.setdefault("note", "not_coding" if bases else "symbolic_allele")
    columns = ("allele", "name", "filter", *(key.column for key in keys))
    values = {c: [Part([row.get(c, "") for row in rows], codes)] for c in columns}
    kind = np.array([Kind[row.get("class", Kind.unclassified.name)] for row in rows])
    name, path = [Part(names, codes)], _page_path([Part(links, codes)], assembly)
    return DasTable(start, end, kind, name, values["hgvsp"], path, values, _types(keys))


def snv_table(assembly: Assembly, contig: str, snvs: Snvs) -> DasTable:
    start, pair = snvs.place & LAST_POSITION, snvs.ref * len(BASES) + snvs.alt
    name = [
        constant(f"{contig}-", len(start)),
        numerals(start + 1),
        Part([f"-{label}" for label in _PAIRS], pair),
    ]
    allele = [Part([label.replace("-", "/") for label in _PAIRS], pair)]
    return variant_table(assembly, snvs.found, start, start + 1, name, {"allele": allele})


@cache
def _scored_residues() -> np.ndarray:
    """Such as `|His:0.970`, (20, SCALE + 1)."""
    return np.add.outer(text.objects([f"|{n}:" for n in THREE_LETTERS[:STANDARD]]), DECIMALS[:-1])


def _listed(scores: np.ndarray, wanted: np.ndarray) -> Field:
    """Such as `His:0.970|Gln:0.950`, from arrays of (rows, 20)."""
    row, mutant = np.nonzero(wanted)
    pieces = np.insert(
        _scored_residues()[mutant, scores[row, mutant]], wanted.sum(1).cumsum(), "\n"
    )
    lines = "".join(pieces.tolist()).split("\n")[:-1]
    return [Part([line[1:] for line in lines], np.arange(len(scores)))]


def residue_table(assembly: Assembly, contig: str, residues: OpenResidues) -> DasTable:
    """A feature's score is the highest that one base may cause, as `SAP_SCORE_MAX` could be."""
    start, end, transcript, position, wild, near, every = residues
    count, number, pack = len(start), text.numbers(position + 1), assembly.pack
    gene = [text.distinct(lambda one: assembly.genes[one].decode(), transcript)]
    protein = [text.distinct(pack.accession, assembly.protein[transcript])]
    start, end = start & LAST_POSITION, end & LAST_POSITION
    name = [constant(f"{contig}-", count), numerals(start + 1), *prefixed("-", gene)]
    name += [Part([f"-{letter}" for letter in LETTERS], wild), number]
    values = {
        "gene": gene,
        "protein": protein,
        "score": scores(np.where(near, every, MISSING).max(1)),
        "by_one_base": _listed(every, near),
        "by_more_bases": _listed(every, ~near & (every >= 0)),
        "note": [constant("codon_unknown", count)],
    }
    label = [Part([f"p.{residue}" for residue in THREE_LETTERS], wild), number]
    link = [*prefixed("protein/", protein), constant("?at=", count), number]
    return DasTable(
        start, end, np.full(count, Kind.residue), name, label, link, values, {"score": float}
    )


def overview_tables(
    segment: str, pooled: Pooled, about: str, kind: Kind = Kind.summary, counted: bool = False
) -> Sequence[DasTable]:
    """A feature for each stretch. A sample says nothing of the worst case, so it has only means."""
    if not (count := len(pooled.start)):
        return []
    start, end = pooled.start & LAST_POSITION, pooled.end & LAST_POSITION
    name = [
        constant(f"{segment}:", count),
        numerals(start + 1),
        constant("..", count),
        numerals(end),
    ]
    values = {
        "score": scores(pooled.mean if kind == Kind.sample else pooled.highest),
        "mean": scores(pooled.mean),
        **({"records": [numerals(pooled.rows)]} if counted else {}),
        "about": [constant(about, count)],
    }
    nothing = [constant("", count)]
    types = {"score": float, "mean": float, "records": int}
    return [DasTable(start, end, np.full(count, kind), name, nothing, nothing, values, types)]
