"""Reads coding transcripts from the GFF3 and GTF files of Ensembl, GENCODE and RefSeq."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from sapannot.errors import DataError
from sapannot.files import StrPath, open_text

_GTF_ATTRIBUTE = re.compile(r'(\w+) (?:"([^"]*)"|([^;\s]+))')
_IGNORED = {"exon", "five_prime_utr", "three_prime_utr", "utr", "start_codon", "biological_region"}


class GeneModel(NamedTuple):
    """`exons` are the coding ones with the stop codon: 0-based, without their ends, left to right.
    `tags` are in lower case, with underscores for spaces."""

    name: str
    gene: str
    protein: str
    contig: str
    minus: bool
    exons: tuple[tuple[int, int], ...]
    tags: frozenset[str]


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


def _merged(spans: list[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    """GTF lists the stop codon apart from the CDS; GENCODE's GFF3 lists it a second time."""
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            start, end = merged[-1][0], max(merged.pop()[1], end)
        merged.append((start, end))
    return tuple(merged)


def _features(path: StrPath) -> Iterator[tuple[list[str], dict[str, str]]]:
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if line.startswith("##FASTA"):
                return
            if line.startswith("#") or line.isspace():
                continue
            row = line.rstrip().split("\t")
            if len(row) != 9 or not (row[3].isdecimal() and row[4].isdecimal()):
                raise DataError(
                    f"{path}, line {number}: not GFF3 or GTF, with nine columns and tabs"
                )
            if row[2].lower() not in _IGNORED:
                yield row, _attributes(row[8])


def read_gene_models(path: StrPath) -> Iterator[GeneModel]:
    """The protein-coding transcripts that are not marked as incomplete, in any order of lines."""
    described: dict[str, dict[str, str]] = defaultdict(dict)
    pieces = defaultdict(list)
    for row, attributes in _features(path):
        kind = row[2].lower()
        if kind in ("cds", "stop_codon"):
            for parent in (attributes.get("Parent") or attributes.get("transcript_id", "")).split(
                ","
            ):
                pieces[parent, row[0], row[6] == "-"].append((int(row[3]) - 1, int(row[4]), row[7]))
                described[parent] = attributes | {"Parent": "", "Name": ""} | described[parent]
        elif name := attributes.get("ID") or (
            kind == "transcript" and attributes.get("transcript_id")
        ):
            described[name] |= attributes
    for (parent, contig, minus), spans in pieces.items():
        own = described[parent]
        gene = described.get(own["Parent"], {})
        biotype = _first(own, "transcript_biotype", "transcript_type", "biotype")
        tags = frozenset(_first(own, "tag").lower().replace(" ", "_").split(","))
        phase = (max if minus else min)(spans)[2]
        incomplete = phase in "12" or tags & {"cds_start_nf", "cds_end_nf"} or own.get("pseudo")
        if biotype in ("", "protein_coding", "mRNA") and not incomplete:
            name = _first(own, "transcript_id") or parent
            symbol = _first(own, "gene_name", "gene") or _first(gene, "Name", "gene_id", "ID")
            symbol = symbol or _first(own, "gene_id") or name
            exons = _merged([span[:2] for span in spans])
            yield GeneModel(name, symbol, _first(own, "protein_id"), contig, minus, exons, tags)
