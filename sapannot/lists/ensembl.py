"""Ensembl's default variant format, and its GVF dumps."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress

import numpy as np

from sapannot.genes.codons import reverse_complement
from sapannot.lists.cells import cells, is_comment, likely_separator
from sapannot.lists.listing import Genomic, Listing

_DEFAULT = re.compile(
    r"(\S+)\s+(\d{1,12})(?:\.0)?\s+(\d{1,12})(?:\.0)?\s+([^\s/]+)(?:/(\S+))?"
    r"(?:\s+([+-]1?|1)(?=\s|$))?(?:\s+(\S+)(?(6).*))?"
)
_GVF = re.compile(
    r"([^\t]+)\t[^\t]*\t[^\t]*\t(\d{1,12})\t(\d{1,12})\t[^\t]*\t([-+.?])\t[^\t]*\t(.+)"
)
_BUILD = re.compile(r"##genome-build\s+(?:\S+\s+)?([^\s.]+)", re.I)
_ATTRIBUTE = re.compile(r";\s*+(id|dbxref|reference_seq|variant_seq)\s*+=([^;]*)", re.I)
_HAS_POSITION = re.compile(r"\d{5}|[ACGT-]/[ACGT-]")
# The columns of the default format for one ALT, where an insertion has start = end + 1:
# contig, start, end, REF, ALT, strand and name.
_Row = tuple[str, int, int, str, str, str, str]


def declared_assembly(lines: Iterable[str]) -> str | None:
    """The assembly that a GVF file names at its top."""
    for line in lines:
        if match := _BUILD.match(line):
            return match[1]
        if line and not line.startswith("#"):
            break
    return None


def _gvf_rows(match: re.Match[str]) -> list[_Row]:
    contig, first, last, strand, rest = match.groups()
    attributes = {key.lower(): value for key, value in _ATTRIBUTE.findall(";" + rest.strip('"'))}
    ref, start, end = attributes.get("reference_seq", "~"), int(first), int(last)
    given = attributes.get("variant_seq", "~").split(",")
    # GVF puts an insertion after its one base, and may list the reference among the variants.
    start += ref == "-" and start == end
    source = attributes.get("dbxref", "").partition(",")[0].rpartition(":")[2]
    name, strand = source or attributes.get("id", ""), "-" if strand == "-" else "+"
    alts = given if len(given) == 1 else [alt for alt in given if alt not in (ref, "@")] or given
    return [(contig, start, end, ref, alt, strand, name) for alt in alts]


def _default_rows(match: re.Match[str] | None) -> list[_Row]:
    if not match:
        return []
    contig, start, end, ref, alts, strand, name = match.groups("")
    # A number there is a strand that is neither 1 nor -1.
    if not strand and name.lstrip("+-").isdecimal():
        return []
    ref, alts, strand = ref if alts else "~", alts or ref, "-" if "-" in strand else "+"
    return [(contig, int(start), int(end), ref, alt, strand, name) for alt in alts.split("/")]


def _forward(alleles: Sequence[str], minus: list[int]) -> list[str]:
    """Upper-case alleles on the plus strand; `-` is the empty one."""
    bases = ["" if allele == "-" else allele for allele in "\n".join(alleles).upper().split("\n")]
    for at in minus:
        bases[at] = reverse_complement(bases[at])
    return bases


def _listing(rows: list[_Row], unreadable: dict[int, str]) -> Listing:
    """`unreadable` has lines by their row in the listing, in which `rows` take all other places."""
    read = map(str.rstrip, map("%s %d %d %s/%s %s %s".__mod__, rows))
    variants = [unreadable.get(row) or next(read) for row in range(len(rows) + len(unreadable))]
    listing = Listing(variants)
    for row in unreadable:
        listing.add_problem(row, "unreadable")
    if not rows:
        return listing
    numbers = np.delete(np.arange(len(variants)), list(unreadable))
    contigs, starts, ends, refs, alts, strands, _ = zip(*rows, strict=True)
    minus = [at for at, strand in enumerate(strands) if strand == "-"]
    start, columns = np.array(starts), [contigs, _forward(refs, minus), _forward(alts, minus)]
    fits = np.fromiter(map(len, columns[1]), np.int64) == np.array(ends) - start + 1
    for at in np.flatnonzero(~fits).tolist():
        # A symbolic allele may stand for any length.
        if columns[1][at].strip("ACGTN"):
            fits[at] = True
        else:
            listing.add_problem(numbers.item(at), "unreadable", "length_of_REF")
    names, old, new = (list(compress(column, fits.tolist())) for column in columns)
    listing.groups.append(Genomic(numbers[fits], names, start[fits] - 1, old, new))
    return listing


class EnsemblReader:
    """Reads lines of either format. `skipped` counts a title and header above the first variant."""

    def __init__(self) -> None:
        self.in_title, self.skipped = True, 0

    def read(self, lines: Iterable[str]) -> Iterator[Listing]:
        rows: list[_Row] = []
        unreadable: dict[int, str] = {}
        for line in map(str.strip, lines):
            if not line or (line[0] == "#" and is_comment(line)):
                continue
            if "=" in line and (match := _GVF.fullmatch(line)):
                rows += _gvf_rows(match)
                continue
            if not (match := _DEFAULT.fullmatch(line)) or '"' in line:
                line = " ".join(filter(None, cells(line, likely_separator([line]))))
                match = _DEFAULT.fullmatch(line)
            if found := _default_rows(match):
                rows += found
            elif self.in_title and not (rows or unreadable or _HAS_POSITION.search(line)):
                self.skipped += bool(line)
            elif line:
                unreadable[len(rows) + len(unreadable)] = line
        if rows or unreadable:
            self.in_title = False
            yield _listing(rows, unreadable)
