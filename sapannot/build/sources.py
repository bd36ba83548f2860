"""Reads the public files from which the embedded pack's genes are made."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sapannot.build.human import human_contigs
from sapannot.build.transcripts import Span, Transcript
from sapannot.files import open_text
from sapannot.genes.codons import NO_BASE
from sapannot.genes.contigs import MITOCHONDRION, UCSC_MITOCHONDRION, plain_contig
from sapannot.genes.dna import base_codes, in_gene_direction
from sapannot.genes.fasta import read_fasta
from sapannot.lists.cells import read_table

Exon = tuple[str, bool, Span]


def unversioned(name: str) -> str:
    return name.partition(".")[0]


def exons_of(transcript: Transcript) -> list[Exon]:
    """A transcript's exons as the gene is read."""
    spans = transcript.exons[:: -1 if transcript.minus else 1]
    return [(transcript.contig, transcript.minus, span) for span in spans]


def _coding(starts: list[int], ends: list[int], first: int, last: int) -> tuple[Span, ...]:
    spans = ((max(start, first), min(end, last)) for start, end in zip(starts, ends, strict=True))
    return tuple((start, end) for start, end in spans if start < end)


def _numbers(text: str) -> list[int]:
    return [int(number) for number in text.split(",") if number]


def _rows(path: Path) -> Iterator[list[str]]:
    with open_text(path) as file:
        yield from (line.rstrip("\n").split("\t") for line in file)


def read_gencode(folder: Path, assembly: str) -> list[Transcript]:
    """The transcripts on whole chromosomes that have a whole number of codons and both ends."""
    contigs, transcripts = {contig["name"] for contig in human_contigs(assembly)}, []
    for row in _rows(folder / f"gencode31.{assembly}.genepred.gz"):
        contig = plain_contig(row[2])
        if contig == MITOCHONDRION and UCSC_MITOCHONDRION in contigs:
            contig = UCSC_MITOCHONDRION
        exons = _coding(_numbers(row[9]), _numbers(row[10]), int(row[6]), int(row[7]))
        name, _, version = row[1].partition("_")[0].partition(".")
        transcript = Transcript(name, row[12], contig, row[3] == "-", exons, version)
        if contig in contigs and exons and transcript.residue_count and "incmpl" not in row[13:15]:
            transcripts.append(transcript)
    return transcripts


def read_refseq(folder: Path) -> list[Transcript]:
    """RefSeq's transcripts on GRCh37, less those that lie in several places."""
    transcripts = []
    for row in _rows(folder / "refseq_cds.partial.hg19.bed.gz"):
        starts = [int(row[1]) + offset for offset in _numbers(row[11])]
        ends = [start + size for start, size in zip(starts, _numbers(row[10]), strict=True)]
        exons = _coding(starts, ends, int(row[6]), int(row[7]))
        transcripts.append(Transcript(row[3], "", plain_contig(row[0]), row[5] == "-", exons))
    counts = Counter(transcript.name for transcript in transcripts)
    return [transcript for transcript in transcripts if counts[transcript.name] == 1]


def read_exon_dna(
    folder: Path, refseq: list[Transcript], wanted: list[Transcript]
) -> dict[Exon, np.ndarray]:
    """The known GRCh37 bases of the exons of `wanted`, as the gene is read."""
    sequences = {t.split()[0]: s for t, s in read_fasta(folder / "refseq_cds.partial.fa.gz")}
    whole = {plain_contig(t.split()[0]): s for t, s in read_fasta(folder / "GRCh37.chr20.fa.gz")}
    by_contig, dna = defaultdict(set), {}
    for transcript in wanted:
        by_contig[transcript.contig].update(exons_of(transcript))
    for contig in human_contigs("GRCh37"):
        name = contig["name"]
        bases = (
            base_codes(whole[name])
            if name in whole
            else np.full(contig["length"], NO_BASE, np.uint8)
        )
        for known in refseq:
            if known.contig == name not in whole and known.length == len(
                sequences.get(known.name, "")
            ):
                places = np.concatenate([np.arange(*span) for span in known.exons])
                bases[places] = in_gene_direction(base_codes(sequences[known.name]), known.minus)
        for exon in by_contig[name]:
            dna[exon] = in_gene_direction(bases[slice(*exon[2])], exon[1]).copy()
    return dna


def read_swissprot(folder: Path) -> list[tuple[str, str, str]]:
    """(accession, gene, sequence), in the order of the accessions."""
    proteins = []
    for title, sequence in read_fasta(folder / "swissprot_human.fasta.gz"):
        gene = re.search(r" GN=(\S+)", title)
        proteins.append((title.split("|")[1], gene[1] if gene else "", sequence.decode()))
    return sorted(proteins)


def read_hgnc(folder: Path) -> dict[str, dict[str, str]]:
    """HGNC's rows by approved symbol."""
    rows = read_table(folder / "hgnc.tsv.gz", ("hgnc_id", "symbol", "uniprot_ids"))
    return {row["symbol"]: row for _, row in rows}


def read_mane(folder: Path) -> dict[str, dict[str, str]]:
    """MANE's rows by Ensembl transcript."""
    rows = read_table(folder / "mane_1.5_summary.tsv.gz", ("Ensembl_nuc", "MANE_status"))
    return {unversioned(row["Ensembl_nuc"]): row for _, row in rows}
