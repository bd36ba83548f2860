"""Small VCFs to write, and plain readers of the output."""

import gzip
from pathlib import Path
from urllib.parse import unquote

from Bio.Data.CodonTable import standard_dna_table

import sapannot

EXAMPLE = sapannot.shared_file("example.vcf")
COLUMNS = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"
LENGTHS = {
    "GRCh38": "##contig=<ID=7,length=159345973>",
    "GRCh37": "##contig=<ID=7,length=159138663>",
}
BRAF = "7 140753336 A T"


def record(text):
    """From `CHROM POS REF ALT [INFO [FORMAT SAMPLE...]]`."""
    contig, position, ref, alt, *rest = text.split(" ")
    return "\t".join([contig, position, ".", ref, alt, ".", ".", *(rest or ["."])])


def vcf(*records, header=LENGTHS["GRCh38"], samples=0):
    names = "".join(f"\tS{number}" for number in range(samples))
    columns = COLUMNS + ("\tFORMAT" + names if samples else "")
    lines = ["##fileformat=VCFv4.2", header, columns, *map(record, records)]
    return "".join(f"{line}\n" for line in lines if line)


def read_bytes(path):
    content = Path(path).read_bytes()
    return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content


def blocks(file):
    content, at = file.read_bytes(), 0
    while at < len(content):
        yield content[at : (at := at + int.from_bytes(content[at + 16 : at + 18], "little") + 1)]


def block_texts(file):
    """All of a BGZF file that repeats from run to run; ISA-L's own bytes rarely do not."""
    return tuple(map(gzip.decompress, blocks(file)))


def body(text):
    return [line for line in text.replace("\r\n", "\n").split("\n") if line and line[0] != "#"]


def infos(text):
    """sapannot's keys of each record, in lower case and without their prefix."""
    entries = (line.split("\t")[7].split(";") for line in body(text))
    pairs = ([entry.split("=") for entry in info if entry.startswith("SAP_")] for info in entries)
    return [{key[4:].lower(): unquote(value) for key, value in found} for found in pairs]


def without_keys(line):
    cells = line.split("\t")
    kept = (entry for entry in cells[7].split(";") if entry and not entry.startswith("SAP_"))
    return "\t".join([*cells[:7], ";".join(kept) or ".", *cells[8:]])


def table(text):
    header, *rows = (line.split("\t") for line in text.splitlines() if not line.startswith("##"))
    return [dict(zip(header, row, strict=True)) for row in rows]


def back_translated(protein):
    """A coding sequence for a protein, with its stop codon."""
    codons = {residue: codon for codon, residue in standard_dna_table.forward_table.items()}
    return "".join(codons[residue] for residue in protein) + "TAA"
