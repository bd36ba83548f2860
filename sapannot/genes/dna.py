"""Reads codons from real DNA, which outranks whatever the pack holds."""

import copy
import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from sapannot.errors import DataError
from sapannot.files import StrPath
from sapannot.genes.assembly import CONTIG_SHIFT, LAST_POSITION, Assembly
from sapannot.genes.codons import BASE_CODES, NO_BASE, NO_CODON, codon_numbers, own_states
from sapannot.genes.contigs import MITOCHONDRION, UCSC_MITOCHONDRION


def base_codes(bases: str | bytes | bytearray) -> np.ndarray:
    data = bases.encode("ascii", "replace") if isinstance(bases, str) else bases
    return BASE_CODES[np.frombuffer(data, np.uint8)]


def in_gene_direction(bases: np.ndarray, minus: bool) -> np.ndarray:
    return np.where(bases == NO_BASE, NO_BASE, 3 - bases)[::-1] if minus else bases


def coding_codons(bases: np.ndarray, minus: bool = False) -> np.ndarray:
    """The codons of a coding sequence, from base codes in the genome's direction.

    A mitochondrial stop codon may be incomplete; the poly(A) tail ends it.
    """
    tail = np.zeros(-len(bases) % 3, np.uint8)
    return codon_numbers(np.concatenate([in_gene_direction(bases, minus), tail]))


def settle(assembly: Assembly, transcript: int, codons: np.ndarray) -> None:
    """Store a transcript's codons, apart from those that the DNA left open."""
    residues = assembly.transcript_residues(transcript)
    states = own_states(residues, codons, assembly.mitochondrial[transcript])
    stored = assembly.states[
        assembly.codon_start[transcript] : assembly.codon_start[transcript + 1]
    ]
    np.copyto(stored, states, where=codons != NO_CODON)


def writable(assembly: Assembly, source: str) -> Assembly:
    """A copy of the assembly whose codons can be settled."""
    other = copy.copy(assembly)
    other.states, other.codon_sources = assembly.states.copy(), [*assembly.codon_sources, source]
    return other


class Genome:
    """An indexed FASTA file. One without an index is indexed in a temporary folder."""

    def __init__(self, path: StrPath) -> None:
        import pysam

        self.path = os.path.abspath(path)
        with open(self.path, "rb") as file:
            head = file.read(14)
        compressed = head.startswith(b"\x1f\x8b")
        if compressed and head[12:] != b"BC":
            raise DataError(
                f"{path}: gzip cannot be indexed; use bgzip, or `sapannot setup --fasta`"
            )
        pysam.set_verbosity(0)
        index, blocks = f"{self.path}.fai", f"{self.path}.gzi"
        self._handles: dict[int, tuple[Any, threading.Lock]] = {}
        try:
            if not os.path.exists(index) or (compressed and not os.path.exists(blocks)):
                folder = tempfile.mkdtemp(prefix="sapannot-")
                weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
                index, blocks = f"{folder}/fai", f"{folder}/gzi"
                pysam.faidx("--fai-idx", index, "--gzi-idx", blocks, self.path)
            self._open = partial(pysam.FastaFile, self.path, index, blocks if compressed else None)
            with self.opened() as file:
                self.lengths = dict(zip(file.references, file.lengths, strict=True))
        except (OSError, pysam.SamtoolsError):
            raise DataError(f"{path}: not a FASTA file with lines of equal length") from None

    @contextmanager
    def opened(self) -> Iterator[Any]:
        """The file, for one thread at a time. Forks would share its offset, so each has its own."""
        if (process := os.getpid()) not in self._handles:
            self._handles[process] = self._open(), threading.Lock()
        file, lock = self._handles[process]
        with lock:
            yield file

    def settling(self, assembly: Assembly) -> Assembly:
        """A copy of the assembly that reads a transcript's codons when it is first needed."""
        contigs = matching_contigs(assembly, self.lengths)
        if not contigs:
            raise DataError(f"{self.path}: has none of the contigs of {assembly.name}")
        other = writable(assembly, f"fasta:{os.path.basename(self.path)}")
        done = np.zeros(len(assembly.transcripts), bool)

        def prepare(transcripts: np.ndarray) -> None:
            with self.opened() as file:
                for transcript in np.unique(transcripts[~done[transcripts]]).tolist():
                    exons = np.sort(other.exons(transcript))
                    if contig := contigs.get(other.exon_start.item(exons[0]) >> CONTIG_SHIFT):
                        starts = (other.exon_start[exons] & LAST_POSITION).tolist()
                        spans = zip(starts, other.exon_length[exons].tolist(), strict=True)
                        bases = "".join(file.fetch(contig, at, at + n) for at, n in spans)
                        codons = coding_codons(base_codes(bases), other.minus[transcript])
                        settle(other, transcript, codons)
                    done[transcript] = True

        other.prepare = prepare
        return other


def matching_contigs(assembly: Assembly, lengths: dict[str, int]) -> dict[int, str]:
    """The names of the sequences that are contigs of the assembly, by the contig's number.

    The length tells the two mitochondrial sequences apart.
    """
    matches = {}
    views = [assembly.with_mitochondrion(one) for one in (MITOCHONDRION, UCSC_MITOCHONDRION)]
    for name, length in lengths.items():
        for view in views:
            number = view.contig_number(name)
            if number >= 0 and assembly.contig_lengths[number] == length:
                matches[number] = name
    return matches
