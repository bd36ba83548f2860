"""Ensembl's default variant format and its GVF dumps, line by line. `ensembl_arrays` takes the
usual lines first, and is held to this."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from sapannot.lists.cells import cells, likely_separator

_DEFAULT = re.compile(
    r"(\S+)\s+(\d{1,12})(?:\.0)?\s+(\d{1,12})(?:\.0)?\s+([^\s/]+)(?:/(\S+))?"
    r"(?:\s+([+-]1?|1)(?=\s|$))?(?:\s+(\S+)(?(6).*))?"
)
_GVF = re.compile(
    r"([^\t]+)\t[^\t]*\t[^\t]*\t(\d{1,12})\t(\d{1,12})\t[^\t]*\t([-+.?])\t[^\t]*\t(.+)"
)
_BUILD = re.compile(r"##genome-build\s+(?:\S+\s+)?([^\s.]+)", re.I)
GVF_KEYS = ("id", "dbxref", "reference_seq", "variant_seq")
_ATTRIBUTE = re.compile(rf";\s*+({'|'.join(GVF_KEYS)})\s*+=([^;]*)", re.I)


class Row(NamedTuple):
    """The columns of the default format for one ALT. An insertion has start = end + 1."""

    contig: str
    start: int
    end: int
    ref: str
    alt: str
    minus: bool
    name: str


def declared_assembly(lines: Iterable[str]) -> str | None:
    """The assembly that a GVF file names at its top."""
    for line in lines:
        if match := _BUILD.match(line):
            return match[1]
        if line and not line.startswith("#"):
            break
    return None


def _gvf_rows(match: re.Match[str]) -> list[Row]:
    contig, first, last, strand, rest = match.groups()
    attributes = {key.lower(): value for key, value in _ATTRIBUTE.findall(";" + rest.strip('"'))}
    ref, start, end = attributes.get("reference_seq", "~"), int(first), int(last)
    given = attributes.get("variant_seq", "~").split(",")
    # GVF puts an insertion after its one base, and may list the reference among the variants.
    start += ref == "-" and start == end
    source = attributes.get("dbxref", "").partition(",")[0].rpartition(":")[2]
    name = (source or attributes.get("id", "")).rstrip()
    alts = given if len(given) == 1 else [alt for alt in given if alt not in (ref, "@")] or given
    return [Row(contig, start, end, ref, alt, strand == "-", name) for alt in alts]


def _default_rows(match: re.Match[str]) -> list[Row]:
    contig, start, end, ref, alts, strand, name = match.groups("")
    # A number there is a strand that is neither 1 nor -1.
    if not strand and name.lstrip("+-").isdecimal():
        return []
    ref, alts, minus = ref if alts else "~", alts or ref, "-" in strand
    return [Row(contig, int(start), int(end), ref, alt, minus, name) for alt in alts.split("/")]


def read_line(line: str) -> list[Row] | str:
    """The rows of a line in either format, or else its words."""
    if "=" in line and (match := _GVF.fullmatch(line)):
        return _gvf_rows(match)
    if not (match := _DEFAULT.fullmatch(line)) or '"' in line:
        line = " ".join(filter(None, cells(line, likely_separator([line]))))
        match = _DEFAULT.fullmatch(line)
    return (_default_rows(match) if match else []) or line
