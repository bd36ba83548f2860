"""Reads coding transcripts from Ensembl's, GENCODE's or RefSeq's GFF3 and GTF, and from UCSC's
genePred tables."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from sapannot.errors import DataError
from sapannot.files import StrPath, open_text

_GTF_ATTRIBUTE = re.compile(r'(\w+) (?:"([^"]*)"|([^;\s]+))')
_IGNORED = {"five_prime_utr", "three_prime_utr", "utr", "start_codon", "biological_region"}
# With or without UCSC's leading bin, and with or without the columns of genePredExt.
_GENE_PRED = re.compile(
    r"(?:\d+\t)?(\S+)\t(\S+)\t([+-])\t\d+\t\d+\t(\d+)\t(\d+)\t\d+\t([\d,]+)\t([\d,]+)"
    r"(?:\t\S*\t(\S*)(.*))?\s*"
)
#: A start and an end.
Bounds = tuple[int, int]


class GeneModel(NamedTuple):
    """`exons` and `cds`, which has the stop codon, are 0-based, without their ends, left to right.
    `name` has its version, if the file gives one. `tags` are in lower case, with underscores for
    spaces, and have `exception` if the transcript is not the genome's sequence."""

    name: str
    gene: str
    protein: str
    contig: str
    minus: bool
    exons: tuple[Bounds, ...]
    cds: Bounds
    tags: frozenset[str] = frozenset()

    @property
    def coding_exons(self) -> tuple[Bounds, ...]:
        parts = ((max(start, self.cds[0]), min(end, self.cds[1])) for start, end in self.exons)
        return tuple((start, end) for start, end in parts if start < end)


def _attributes(text: str) -> dict[str, str]:
    if "=" in text.partition(" ")[0]:
        pairs = (entry.partition("=") for entry in text.split(";"))
        return {key.strip(): value for key, _, value in pairs}
    found: dict[str, str] = {}
    for key, quoted, bare in _GTF_ATTRIBUTE.findall(text):
        found[key] = f"{found[key]},{quoted or bare}" if key in found else quoted or bare
    return found


def _first(attributes: dict[str, str], *keys: str) -> str:
    return next((unquote(attributes[key]) for key in keys if attributes.get(key)), "")


def _merged(parts: list[Bounds]) -> tuple[Bounds, ...]:
    """GTF lists the stop codon apart from the CDS; GENCODE's GFF3 lists it a second time."""
    merged: list[Bounds] = []
    for start, end in sorted(parts):
        if merged and start <= merged[-1][1]:
            start, end = merged[-1][0], max(merged.pop()[1], end)
        merged.append((start, end))
    return tuple(merged)


def _gff_rows(path: StrPath) -> Iterator[tuple[list[str], dict[str, str]]]:
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if line.startswith("##FASTA"):
                return
            if line.startswith("#") or line.isspace():
                continue
            row = line.rstrip().split("\t")
            if len(row) != 9 or not (row[3].isdecimal() and row[4].isdecimal()):
                raise DataError(f"{path}, line {number}: not GFF3, GTF or genePred, with tabs")
            if row[2].lower() not in _IGNORED:
                yield row, _attributes(row[8])


def _versioned(own: dict[str, str], parent: str) -> str:
    name = _first(own, "transcript_id") or parent
    version = _first(own, "transcript_version", "version")
    return f"{name}.{version}" if version and "." not in name else name


def _from_gff(path: StrPath) -> Iterator[GeneModel]:
    described: dict[str, dict[str, str]] = defaultdict(dict)
    pieces, exons = defaultdict(list), defaultdict(list)
    for row, attributes in _gff_rows(path):
        kind, bounds = row[2].lower(), (int(row[3]) - 1, int(row[4]))
        parents = (attributes.get("Parent") or attributes.get("transcript_id", "")).split(",")
        if kind == "exon":
            for parent in parents:
                exons[parent, row[0]].append(bounds)
        elif kind in ("cds", "stop_codon"):
            for parent in parents:
                pieces[parent, row[0], row[6] == "-"].append((*bounds, row[7]))
                unnamed = {"Parent": "", "Name": "", "version": ""}
                described[parent] = attributes | unnamed | described[parent]
        elif name := attributes.get("ID") or (
            kind == "transcript" and attributes.get("transcript_id")
        ):
            described[name] |= attributes
    for (parent, contig, minus), parts in pieces.items():
        own = described[parent]
        gene = described.get(own["Parent"], {})
        biotype = _first(own, "transcript_biotype", "transcript_type", "biotype")
        tags = {
            *_first(own, "tag").lower().replace(" ", "_").split(","),
            *own.keys() & {"exception"},
        }
        phase = (max if minus else min)(parts)[2]
        incomplete = phase in "12" or tags & {"cds_start_nf", "cds_end_nf"} or own.get("pseudo")
        if biotype in ("", "protein_coding", "mRNA") and not incomplete:
            name = _versioned(own, parent)
            symbol = _first(own, "gene_name", "gene") or _first(gene, "Name", "gene_id", "ID")
            symbol = symbol or _first(own, "gene_id") or name
            coding = _merged([bounds[:2] for bounds in parts])
            whole, cds = _merged([*exons[parent, contig], *coding]), (coding[0][0], coding[-1][1])
            protein = _first(own, "protein_id")
            yield GeneModel(
                name, symbol, protein, contig, minus, whole, cds, frozenset(tags - {""})
            )


def _from_gene_pred(path: StrPath) -> Iterator[GeneModel]:
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if line.startswith("#") or line.isspace():
                continue
            match = _GENE_PRED.fullmatch(line)
            if not match or match[6].count(",") != match[7].count(","):
                raise DataError(f"{path}, line {number}: not a row of genePred")
            name, contig, strand, first, last, starts, ends, gene, rest = match.groups("")
            if first != last and "incmpl" not in rest:
                bounds = (map(int, filter(None, column.split(","))) for column in (starts, ends))
                exons, cds = _merged(list(zip(*bounds, strict=True))), (int(first), int(last))
                # GENCODE adds a number to the ids that it lifts to GRCh37.
                name = re.sub(r"(?<=\d)_\d+$", "", name) if "." in name else name
                yield GeneModel(name, gene or name, "", contig, strand == "-", exons, cds)


def read_gene_models(path: StrPath) -> Iterator[GeneModel]:
    """The protein-coding transcripts that are not marked as incomplete, in any order of lines."""
    with open_text(path) as file:
        first = next((line for line in file if line.strip() and line[0] != "#"), "")
    return (_from_gene_pred if _GENE_PRED.fullmatch(first) else _from_gff)(path)
