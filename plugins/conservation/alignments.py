"""Homologs aligned to a protein: from a DIAMOND search, or from ready alignments."""

import hashlib
import re
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sapannot import (
    AMINO_ACIDS,
    Builder,
    DataError,
    Pack,
    align_residues,
    encode_residues,
    open_text,
    read_fasta,
)

from ..common.user_files import files_in

GAP = len(AMINO_ACIDS)
_SEARCH = "--evalue 1e-3 --masking 0 --outfmt 6"
_DEEP, _CLOSE = "--more-sensitive --max-target-seqs 400", "--max-target-seqs 100"
# Where no hit has the protein's accession, the best is still taken for itself if this identical.
_SELF_IDENTITY = 98
_NEARLY_BEST = 0.97
# An alignment does not show a homolog's other relatives, so there identity stands in for orthology.
_ORTHOLOG_IDENTITY = 0.7
# An alignment may be of an older version of its protein.
_QUERY_IDENTITY = 0.9
_ENDINGS = ("a3m", "a2m", "sto", "stk", "stockholm", "fa", "fasta", "afa", "aln")


class _Hit(NamedTuple):
    """A line of DIAMOND's output, by its names for the fields."""

    qseqid: str
    sseqid: str
    qstart: str
    qend: str
    pident: str
    bitscore: str
    qseq_gapped: str
    sseq_gapped: str


_FIELDS = " ".join(_Hit._fields)


def _hits(path: Path) -> Iterator[_Hit]:
    with open(path) as file:
        yield from map(_Hit._make, map(str.split, file))


def identities(sequence: np.ndarray, homologs: np.ndarray) -> np.ndarray:
    """The share of each homolog's aligned residues that are those of the sequence."""
    covered = homologs != GAP
    return ((homologs == sequence) & covered).sum(1) / np.maximum(covered.sum(1), 1)


def _diamond(*arguments: object) -> None:
    if not shutil.which("diamond"):
        raise DataError(
            "--homologs needs DIAMOND: install it with `apt-get install diamond-aligner`,"
            " `brew install diamond` or `conda install -c bioconda diamond`"
        )
    result = subprocess.run(["diamond", *map(str, arguments)], capture_output=True, text=True)
    if result.returncode:
        raise DataError(f"DIAMOND failed: {result.stderr.strip().rpartition(chr(10))[2]}")


def search(builder: Builder, homologs: str, proteins: Sequence[int], close: bool = False) -> Path:
    """DIAMOND's hits for some proteins; with `close`, only those that a quick search finds. They
    are kept in the cache."""
    with open(homologs, "rb") as file:
        key = hashlib.file_digest(file, "sha256")
    text = "".join(f">{protein}\n{builder.pack.sequence(protein)}\n" for protein in proteins)
    key.update(text.encode())
    hits = builder.cache / f"{'close-' * close}homologs-{key.hexdigest()[:20]}.tsv"
    if not hits.exists():
        with tempfile.TemporaryDirectory(dir=builder.cache) as folder:
            queries, database, found = (Path(folder, name) for name in ("queries", "db", "hits"))
            queries.write_text(text)
            threads = ("--threads", builder.workers.count)
            _diamond("makedb", "--in", Path(homologs).absolute(), "--db", database, *threads)
            files = ("--query", queries, "--db", database, "--out", found)
            options = f"{_CLOSE if close else _DEEP} {_SEARCH} {_FIELDS}".split()
            _diamond("blastp", *files, *threads, *options)
            found.replace(hits)
    return hits


class Alignment(NamedTuple):
    """`homologs` has the residue of each at each site of the protein, or GAP: (homologs, length).
    `orthologs` marks those that are closer to this protein than to any other of its species."""

    protein: int
    homologs: np.ndarray
    orthologs: np.ndarray


def searched_alignments(pack: Pack, path: Path, proteins: Sequence[int]) -> Iterator[Alignment]:
    """The alignment of each protein in turn, from the hits of `search`."""
    best: dict[str, float] = defaultdict(float)
    # Telling orthologs takes the hits of all proteins, and an isoform would outbid its parent.
    rivals = pack.first_isoform if len(proteins) == len(pack) else 0
    for hit in _hits(path):
        best[hit.sseqid] = max(best[hit.sseqid], float(hit.bitscore) * (int(hit.qseqid) < rivals))
    groups = groupby(_hits(path), lambda hit: int(hit.qseqid))
    found, hits = next(groups, (-1, iter(())))
    for protein in proteins:
        one = _from_hits(pack, protein, list(hits) if protein == found else [], best)
        if protein >= rivals:
            identity = identities(pack.residues[pack.span(protein)], one.homologs)
            one = one._replace(orthologs=identity >= _ORTHOLOG_IDENTITY)
        yield one
        if protein == found:
            found, hits = next(groups, (-1, iter(())))


def _from_hits(pack: Pack, protein: int, hits: list[_Hit], best: dict[str, float]) -> Alignment:
    accession = pack.accession(protein)
    others = [hit for hit in hits if accession not in re.split(r"[|.-]", hit.sseqid)]
    if hits and len(others) == len(hits) and float(hits[0].pident) >= _SELF_IDENTITY:
        others = hits[1:]
    aligned = np.full((len(others), pack.lengths[protein]), GAP, np.uint8)
    for row, hit in zip(aligned, others, strict=True):
        in_query = np.frombuffer(hit.qseq_gapped.encode(), np.uint8) != ord("-")
        row[int(hit.qstart) - 1 : int(hit.qend)] = encode_residues(hit.sseq_gapped)[in_query]
    orthologs = [float(hit.bitscore) >= _NEARLY_BEST * best[hit.sseqid] for hit in others]
    return Alignment(protein, np.minimum(aligned, GAP), np.array(orthologs, bool))


def _stockholm_rows(path: Path) -> list[tuple[str, str]]:
    from Bio import AlignIO

    with open_text(path) as file:
        try:
            return [(row.id, str(row.seq)) for row in next(AlignIO.parse(file, "stockholm"), ())]
        except ValueError as error:
            raise DataError(f"{path}: not a sound Stockholm file: {error}") from None


def _fasta_rows(path: Path) -> list[tuple[str, str]]:
    """HH-suite puts secondary structure into rows whose names start with ss_."""
    records = ((title.split()[0], letters.decode("latin-1")) for title, letters in read_fasta(path))
    return [(name, letters) for name, letters in records if not name.startswith("ss_")]


def _rows(path: Path) -> list[tuple[str, str]]:
    """The names and aligned sequences of a file, all of one length."""
    with open_text(path) as file:
        stockholm = file.readline().startswith("# STOCKHOLM")
    rows = _stockholm_rows(path) if stockholm else _fasta_rows(path)
    if len({len(sequence) for _, sequence in rows}) > 1:
        # In A3M, lower-case letters are insertions, which the other rows leave no room for.
        rows = [(name, re.sub(r"[a-z.\0]", "", sequence)) for name, sequence in rows]
    if len({len(sequence) for _, sequence in rows}) != 1:
        raise DataError(f"{path}: not an alignment: its sequences differ in length")
    return rows


def _ready_alignment(pack: Pack, by_sequence: Mapping[str, int], path: Path) -> Alignment:
    (name, query), *homologs = _rows(path)
    columns = [at for at, letter in enumerate(query) if letter.isalpha()]
    sequence = "".join(query[at] for at in columns).upper()
    names = (*re.split(r"[|/]", name), path.name.partition(".")[0])
    named = (by_sequence.get(sequence), *map(pack.find, names))
    protein = next((found for found in named if found is not None), None)
    if protein is None or not sequence:
        raise DataError(f"{path}: its first sequence, {name}, is no protein of the pack")
    stored = pack.residues[pack.span(protein)]
    position = align_residues(sequence, pack.sequence(protein))
    same = (position >= 0) & (encode_residues(sequence)[position] == stored)
    if same.sum() < _QUERY_IDENTITY * min(len(sequence), len(stored)):
        raise DataError(f"{path}: its first sequence is not that of {pack.accession(protein)}")
    codes = encode_residues("".join(row for _, row in homologs)).reshape(-1, len(query))
    aligned = np.minimum(codes[:, columns][:, position], GAP)
    aligned = np.where(position >= 0, aligned, GAP).astype(np.uint8)
    return Alignment(protein, aligned, identities(stored, aligned) >= _ORTHOLOG_IDENTITY)


def ready_alignments(pack: Pack, paths: Sequence[str]) -> Iterator[Alignment]:
    """One alignment from each file, whose first sequence is the protein."""
    by_sequence = {pack.sequence(protein): protein for protein in range(len(pack))}
    return (_ready_alignment(pack, by_sequence, path) for path in files_in(paths, *_ENDINGS))
