"""A genome in an indexed FASTA file, as a source of bases."""

import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sapannot.arrays import offsets_of
from sapannot.errors import DataError
from sapannot.files import StrPath
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import NO_BASE, base_codes
from sapannot.genes.lengths import matching_contigs
from sapannot.genes.places import CONTIG_SHIFT, LAST_POSITION, Ranges

# Places closer than this are read in one piece.
_READ_THROUGH = 1000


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

    def under(self, assembly: Assembly) -> Assembly:
        """The assembly with this genome's bases before all others."""
        if not (contigs := matching_contigs(assembly, self.lengths)):
            raise DataError(f"{self.path}: has none of the contigs of {assembly.name}")
        return assembly.with_dna(_Bases(self, contigs), f"fasta:{os.path.basename(self.path)}")


class _Bases(NamedTuple):
    """`contigs` are the genome's names by the assembly's numbers. Lower case only marks repeats."""

    genome: Genome
    contigs: Mapping[int, str]

    def at(self, places: np.ndarray) -> np.ndarray:
        codes, rows = np.full(len(places), NO_BASE, np.uint8), np.flatnonzero(places >= 0)
        if not len(rows):
            return codes
        start, end = Ranges.merging(wanted := places[rows], wanted + _READ_THROUGH)
        sizes, pieces = end - start - _READ_THROUGH + 1, []
        with self.genome.opened() as file:
            for place, size in zip(start.tolist(), sizes.tolist(), strict=True):
                contig, at = self.contigs.get(place >> CONTIG_SHIFT), place & LAST_POSITION
                inside = contig and at < self.genome.lengths[contig]
                pieces.append((file.fetch(contig, at, at + size) if inside else "").ljust(size))
        piece = start.searchsorted(wanted, "right") - 1
        codes[rows] = base_codes("".join(pieces))[offsets_of(sizes)[piece] + wanted - start[piece]]
        return codes
