"""How people write variants: in protein, coding or genomic terms, and in the cells of a table."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sapannot.lists.cells import cells
from sapannot.residues import LETTERS, STOP, THREE_LETTERS, UNKNOWN

RESIDUE_CODES = {
    name.upper(): code for names in (LETTERS, THREE_LETTERS) for code, name in enumerate(names)
}
# In variant names, X is the older spelling of a stop.
RESIDUE_CODES["X"] = STOP
del RESIDUE_CODES[THREE_LETTERS[UNKNOWN].upper()]

_NAME = r"(?P<name>[A-Z][\w.-]{0,39})(?: ?\([\w.-]{1,40}\))?"
_RESIDUE = "|".join(map(re.escape, sorted(RESIDUE_CODES, key=len, reverse=True)))
_CHANGE = rf"(?:p\.)?\(?(?P<wild>{_RESIDUE})(?P<at>\d{{1,9}})(?P<mutant>{_RESIDUE}|=)\)?"
_POSITION = r"(?P<at>\d{1,12}|\d{1,3}(?:,\d{3}){1,3})(?:\.0)?"
PROTEIN = re.compile(rf"{_NAME}(?:[:\s]+|_(?=p\.)){_CHANGE}", re.I)
CODING = re.compile(
    rf"{_NAME}[:\s]+c\.(?P<at>\d{{1,9}})(?P<intron>[+-]\d{{1,7}})?(?P<ref>[ACGT])>(?P<alt>[ACGT])"
    r"(?: \(p\.[^()]{1,30}\))?",
    re.I,
)
GENOMIC = re.compile(
    rf"(?P<name>\w[\w.]{{0,39}}?)(?:[:\s]+g\.|[-:_\s]+){_POSITION}[-:_\s]*"
    r"(?P<ref>[ACGTN]+)(?:[-:_/>]|\s+|\s+[>/]\s+)(?P<alt>[ACGTN]+)",
    re.I,
)
LONE_CHANGE = re.compile(_CHANGE, re.I)
LOOKS_LIKE_VARIANT = re.compile(r"[A-Z]\d+[A-Z*=]|\b[cgp]\.|\d\w*>|\d{5}", re.I)
# Under a header, where only a line of units is still part of the title.
LOOKS_LIKE_ROW = re.compile(rf"\d\W?\d{{2}}|{LOOKS_LIKE_VARIANT.pattern}", re.I)
LOOKS_LIKE_NAME = re.compile(r"[A-Z][A-Z\d.-]{0,39}")
BARE_NAME = re.compile(r'[\s",;]*+[A-Za-z][\w.]*+(?:-\w++){0,2}[\s",;]*+')
_MOST_CELLS = 4
# The columns in which a table may give a variant, and how they spell it.
LAYOUTS = {
    ("protein", "pos", "wt", "mut"): "{0}:{2}{1}{3}",
    ("chrom", "genomic_pos", "ref", "alt"): "{}:{}:{}:{}",
    ("chrom", "pos", "ref", "alt"): "{}:{}:{}:{}",
    ("gene", "pos", "wt", "mut"): "{0}:{2}{1}{3}",
    ("gene", "change"): "{}:{}",
}
COLUMN_ALIASES = {
    alias: column
    for column, aliases in {
        "protein": "uniprot accession",
        "pos": "position",
        "chrom": "chr chromosome",
        "ref": "reference reference_allele ref_allele",
        "alt": "alternate alternative alternate_allele alt_allele",
        "wt": "wild wild_type",
        "mut": "mutant",
        "change": "protein_change aa_change hgvsp",
    }.items()
    for alias in aliases.split()
}
_ALLELES = re.compile(rb"[0-9][^\w\n]*+_*+[acgtn]++[^a-z0-9\n]++[acgtn]")


def may_be_genomic(text: bytes) -> bool:
    """False if no line has a variant in genomic terms, or a header for one."""
    lower = text.lower()
    return b"ref" in lower or _ALLELES.search(lower) is not None


def match_variant(variant: str) -> re.Match[str] | None:
    return PROTEIN.fullmatch(variant) or GENOMIC.fullmatch(variant) or CODING.fullmatch(variant)


class Layout(NamedTuple):
    """The columns that a header names, and how they make a variant."""

    columns: list[int]
    spelling: str

    @classmethod
    def of(cls, line: str) -> "Layout | None":
        plain = (cell.lstrip("#").lower().replace(" ", "_") for cell in cells(line))
        names = [COLUMN_ALIASES.get(name, name) for name in plain]
        for columns, spelling in LAYOUTS.items():
            if set(columns) <= set(names):
                return cls(list(map(names.index, columns)), spelling)
        return None

    def variant(self, row: list[str]) -> str | None:
        """None if the row is empty or too short."""
        if not any(row) or len(row) <= max(self.columns):
            return None
        return self.spelling.format(*[row[column] or "?" for column in self.columns])


def variants_among(row: list[str]) -> Iterator[re.Match[str] | str]:
    """The variants in a row of cells, each of which may take several, and the other cells."""
    at = 0
    while at < len(row):
        spans = range(at + 1, min(at + _MOST_CELLS, len(row)) + 1)
        tries = ((match_variant(" ".join(row[at:end])), end) for end in spans)
        found, at = next((pair for pair in tries if pair[0]), (None, at + 1))
        yield found or row[at - 1]
