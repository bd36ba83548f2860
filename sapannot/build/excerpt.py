"""Reads the parts of a genome that lie around its genes, and tells which assembly it is."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sapannot.build.gene_models import GeneModel
from sapannot.build.human import ASSEMBLIES, human_contigs
from sapannot.errors import DataError, UsageError
from sapannot.files import StrPath
from sapannot.genes.codons import BASE_CODES
from sapannot.genes.contigs import MITOCHONDRION, UCSC_MITOCHONDRION, plain_contig
from sapannot.genes.dna import BORROWED, Dna, Pool, StoredDna
from sapannot.genes.fasta import read_fasta
from sapannot.genes.mapper import FLANK
from sapannot.genes.places import Ranges, place_of

#: The bases that are kept on either side of an exon: those annotated, and room to shift an indel.
KEPT_FLANK = FLANK + 40
_HUMAN = {name: human_contigs(name) for name in ASSEMBLIES}
_ACCESSIONS = {a: c["name"] for contigs in _HUMAN.values() for c in contigs for a in c["aliases"]}
_ACCESSIONS = {
    a: name.replace(UCSC_MITOCHONDRION, MITOCHONDRION) for a, name in _ACCESSIONS.items()
}
_PARTIAL_CODES = BASE_CODES.copy()
_PARTIAL_CODES[list(b"acgt")] += BORROWED


def contig_of(name: str) -> str:
    return _ACCESSIONS.get(name) or plain_contig(name)


class Excerpt(NamedTuple):
    """`contigs` have a `name`, a `length` and `aliases`."""

    assembly: str
    contigs: list[dict[str, Any]]
    dna: Dna

    @property
    def numbers(self) -> dict[str, int]:
        return {contig["name"]: number for number, contig in enumerate(self.contigs)}


def _assembly(name: str | None, lengths: dict[str, int]) -> tuple[str, list[dict[str, Any]]]:
    """The name and the contigs of the genome."""
    for human, contigs in _HUMAN.items():
        known = {c["name"]: c for c in contigs if lengths.get(c["name"]) == c["length"]}
        if known.keys() - {MITOCHONDRION} and name in (None, human):
            name = human
            break
    else:
        known = {}
        if name in _HUMAN:
            raise DataError(f"the genome's contig lengths are not those of {name}")
    if not name or not re.fullmatch(r"\w[\w.-]*", name) or name in ("proteins", "names", "dna"):
        raise UsageError("name the genome's assembly with --assembly, in letters and digits")
    listed = [known.get(c) or {"name": c, "length": n, "aliases": []} for c, n in lengths.items()]
    if MITOCHONDRION in known:
        listed += [contig for contig in _HUMAN[name] if contig["name"] == UCSC_MITOCHONDRION]
    return name, listed


def _around(models: Iterable[GeneModel], length: int) -> Ranges:
    start, end = np.array([exon for model in models for exon in model.exons], np.int64).T
    return Ranges.merging(start - KEPT_FLANK, end + KEPT_FLANK).within(0, length)


def read_excerpt(
    fasta: StrPath, models: Mapping[str, Sequence[GeneModel]], assembly: str | None, partial: bool
) -> Excerpt:
    """`models` are by contig. In a `partial` genome, lower case marks borrowed bases."""
    lengths: dict[str, int] = {}
    starts, sizes, codes = [], [], []
    for title, sequence in read_fasta(fasta):
        if (contig := contig_of(title.split()[0])) in lengths:
            raise DataError(f"{fasta}: has two sequences for the contig {contig}")
        if contig in models:
            # All of a mitochondrion is kept, as its genes may come from another assembly's file.
            whole = Ranges(np.array([0]), np.array([len(sequence)]))
            ranges = whole if contig == MITOCHONDRION else _around(models[contig], len(sequence))
            text = np.frombuffer(sequence, np.uint8)[ranges.places()]
            starts.append(ranges.start + place_of(len(lengths), 0))
            sizes.append(ranges.end - ranges.start)
            codes.append((_PARTIAL_CODES if partial else BASE_CODES)[text])
        lengths[contig] = len(sequence)
    if not codes:
        raise DataError(f"the genes and {fasta} have no contig name in common")
    pool = Pool()
    segments = pool.segments(np.concatenate(starts), np.concatenate(sizes), np.concatenate(codes))
    return Excerpt(*_assembly(assembly, lengths), StoredDna(segments, pool.packed()))
