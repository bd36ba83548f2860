"""Settles an assembly's open codons from a genome or from coding sequences."""

import re
from collections import defaultdict
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

import numpy as np

from sapannot.build.sources import unversioned
from sapannot.consequence.detect import by_lengths
from sapannot.errors import DataError
from sapannot.files import StrPath
from sapannot.genes import dna
from sapannot.genes.assembly import CONTIG_SHIFT, LAST_POSITION, Assembly
from sapannot.genes.codons import translate
from sapannot.genes.fasta import read_fasta
from sapannot.progress import progress_bar
from sapannot.residues import STOP, UNKNOWN

ENSEMBL = "https://ftp.ensembl.org/pub"
# Release 97 is GENCODE 31, whose transcripts the embedded pack holds.
RELEASE = 97
_FOLDERS = {"GRCh38": "", "GRCh37": "grch37/"}
_LOCATION = re.compile(r" (\w+):([^:\s]+):[^:\s]+:\d+:\d+:-?1\b")
_SYMBOL = re.compile(r" gene_symbol:(\S+)")
# The share of residues that must agree, for a transcript's own sequence and for a related one.
_SAME_TRANSCRIPT, _SAME_GENE = 0.5, 0.99


def cds_address(mirror: str, assembly: str) -> str:
    if assembly not in _FOLDERS:
        raise DataError(f"no download is known for {assembly}; give --fasta or --cds")
    folder = f"{_FOLDERS[assembly]}release-{RELEASE}/fasta/homo_sapiens/cds"
    return f"{mirror.rstrip('/')}/{folder}/Homo_sapiens.{assembly}.cds.all.fa.gz"


def download(address: str, target: Path) -> None:
    try:
        with urlopen(address, timeout=60) as reply, open(target, "wb") as file:
            size = int(reply.headers.get("Content-Length", 0))
            with progress_bar(target.name, size or None, "B") as bar:
                while block := reply.read(1 << 16):
                    bar.update(file.write(block))
            if file.tell() < size:
                raise OSError("the connection closed early")
    except (OSError, ValueError, HTTPException) as error:
        raise DataError(
            f"cannot download {address}: {error}; --cds or --fasta works offline"
        ) from None


def _agreement(assembly: Assembly, transcript: int, codons: np.ndarray) -> float:
    """The share of a transcript's stored residues that these codons translate to."""
    stored = assembly.transcript_residues(transcript)
    if len(codons) != len(stored):
        return 0
    read = translate(codons, assembly.mitochondrial[transcript])
    if assembly.protein[transcript] < 0:
        return _SAME_TRANSCRIPT * (read[-1] == STOP and STOP not in read[:-1])
    return float(((read == stored) | (read == UNKNOWN)).mean())


def settle_from_cds(assembly: Assembly, path: StrPath, name: str) -> tuple[Assembly, int]:
    """The assembly with the codons of a CDS FASTA, and how many sequences failed their check."""
    result, index = dna.writable(assembly, f"cds:{name}"), defaultdict(list)
    for names in (assembly.transcripts, assembly.refseqs, assembly.genes):
        for transcript, key in enumerate(names.tolist()):
            index[unversioned(key.decode())].append(transcript)
    own, failed, used = set(), 0, 0
    for title, sequence in read_fasta(path):
        location, symbol = _LOCATION.search(title), _SYMBOL.search(title)
        if location and location[2] != assembly.name and location[2] in assembly.pack.assemblies:
            raise DataError(f"{name}: is on {location[2]}, not {assembly.name}; give --assembly")
        named = index.get(unversioned(re.split(r"[\s|]", title)[0]), [])
        # Patches and haplotypes hold other copies of a gene.
        primary = location and assembly.contig_number(location[0].split(":")[2]) >= 0
        related = index.get(symbol[1], []) if symbol and primary else []
        for transcript in (t for t in {*named, *related} if t not in own):
            if transcript in named or len(sequence) == assembly.coding_length[transcript]:
                codons = dna.coding_codons(dna.base_codes(sequence))
                least = _SAME_TRANSCRIPT if transcript in named else _SAME_GENE
                if _agreement(assembly, transcript, codons) >= least:
                    dna.settle(result, transcript, codons)
                    own.update([transcript] if transcript in named else [])
                    used += 1
                else:
                    failed += transcript in named
    if not used:
        raise DataError(f"{name}: no sequence in it is the CDS of a stored transcript")
    return result, failed


def settle_from_genome(assemblies: list[Assembly], path: StrPath) -> Assembly:
    """The one of the assemblies that a genome is of, with its codons."""
    results = [dna.writable(assembly, f"fasta:{Path(path).name}") for assembly in assemblies]
    lengths, agreements = {}, []
    for title, sequence in read_fasta(path):
        lengths[contig := title.split()[0]] = len(sequence)
        for result in results:
            for number in dna.matching_contigs(result, {contig: len(sequence)}):
                bases = dna.base_codes(sequence)
                on_contig = result.exon_transcript[result.exon_start >> CONTIG_SHIFT == number]
                for transcript in np.unique(on_contig).tolist():
                    places = np.sort(result.places(transcript)) & LAST_POSITION
                    codons = dna.coding_codons(bases[places], result.minus[transcript])
                    agreements.append(_agreement(result, transcript, codons))
                    dna.settle(result, transcript, codons)
    fitting = by_lengths(results, lengths, str(path)) or results
    if not agreements:
        raise DataError(f"{path}: has none of the contigs of {fitting[0].name}")
    if np.median(agreements) < _SAME_TRANSCRIPT:
        raise DataError(f"{path}: its genes do not translate to the stored proteins")
    return fitting[0]


def exact_genes(assembly: Assembly) -> tuple[int, int]:
    """How many genes with a stored protein have every codon, and how many have not."""
    complete = np.minimum.reduceat(assembly.states, assembly.codon_start[:-1]) > 0
    scored = assembly.protein >= 0
    open_genes = set(assembly.genes[scored & ~complete].tolist())
    return len(set(assembly.genes[scored].tolist()) - open_genes), len(open_genes)
