"""BCF to BCF. Only the records near genes are turned into text and back; the others are copied.

The layout is that of the VCF specification, section 6.
"""

import os
import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from io import BytesIO
from itertools import count
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np

from sapannot.chunks import LONGEST_LINE, Packed, Pieces, Write, read_chunks
from sapannot.consequence.joint import REACH
from sapannot.consequence.locate import REPEAT_BASES
from sapannot.context import Context
from sapannot.errors import DataError
from sapannot.extents import BgzfFile, Extent
from sapannot.files import StrPath
from sapannot.genes.places import CONTIG_SHIFT, Ranges
from sapannot.output.bcf import as_bcf, viewed
from sapannot.output.bgzf import bgzf_writer
from sapannot.output.destination import with_index
from sapannot.runners import Workers, open_workers
from sapannot.vcf.bcf_records import HEAD, contig_names, read_header, record_starts
from sapannot.vcf.byte_scan import rows_at
from sapannot.vcf.header import Header
from sapannot.vcf.read import Vcf

_BATCH_BYTES = 4 << 20


class BcfExcerpt:
    """The records of a BCF file that may be annotated, with those that may share their codons."""

    def __init__(self, context: Context, file: BgzfFile, opening: bytes, header: Header) -> None:
        self._file, self._opening, self._header = file, opening, header
        self._assembly = context.candidates(file.name, header.contig_lengths)[0].assembly
        self._also = context.annotators.places(self._assembly)
        self._names = contig_names(header.lines)
        self._contigs = np.array([*map(self._assembly.contig_number, self._names)], np.int64)
        #: For each batch, where it ends, and the start, end and records of each run that was taken.
        self._batches: list[tuple[int, np.ndarray]] = []
        #: The counts of all records, whether they were taken or not.
        self.records, self.unknown_contigs = 0, Counter[str]()

    @classmethod
    def of(cls, stack: ExitStack, context: Context, path: StrPath) -> "BcfExcerpt | None":
        """None where every record must be read as text: from a pipe, to tell the assembly, to
        remove an earlier run's keys, or for a plugin that annotates everywhere."""
        if path == "-" or not os.path.isfile(path) or context.annotators.everywhere:
            return None
        descriptor, name = stack.enter_context(open(path, "rb")).fileno(), os.fspath(path)  # noqa: SIM115
        if not BgzfFile.fits(descriptor):
            return None
        file = BgzfFile(descriptor, name, reuse=True)
        if not (opening := read_header(file)):
            return None
        header = Header.read(BytesIO(opening[9:].rstrip(b"\0")), name)
        ours = any(f"INFO/{key.info}" in header.numbers for key in context.keys)
        if ours or len(header.lines) < header.line_count:
            return None
        told = len(context.candidates(name, header.contig_lengths)) == 1
        return cls(context, file, opening, header) if told else None

    def _wanted(self, heads: np.ndarray) -> np.ndarray:
        """Which records of a batch to take."""
        if not 0 <= heads["contig"].min() <= heads["contig"].max() < len(self._contigs):
            raise DataError(f"{self._file.name}: cannot read the BCF: a contig is not declared")
        places = (self._contigs << CONTIG_SHIFT)[heads["contig"]] + heads["position"]
        # No allele is longer than its record.
        reach = 2 * heads["shared"].astype(np.int64) + REPEAT_BASES + 1
        mapper, wanted = self._assembly.mapper, np.zeros(len(heads) + 2 * REACH, bool)
        near = mapper.near_points(places, int(reach.max()))
        near = near[mapper.near(places[near] - reach[near], places[near] + reach[near])]
        if self._also:
            near = np.append(near, Ranges(*self._also).touch(places - reach, places + reach))
        # Those at a batch's edges may be the neighbours of the next batch's.
        wanted[np.append(near, [0, len(heads) - 1])[:, None] + np.arange(2 * REACH + 1)] = True
        return wanted[REACH:-REACH]

    def _count(self, contigs: np.ndarray) -> None:
        self.records += len(contigs)
        unknown = Counter(contigs[self._contigs[contigs] < 0].tolist())
        self.unknown_contigs.update({self._names[at]: n for at, n in unknown.items()})

    def _extents(self, ends: Iterable[int]) -> Iterator[Extent]:
        """The records' bytes, cut at some ends."""
        file, start = BgzfFile(self._file.descriptor, self._file.name, True), len(self._opening)
        for end in ends:
            if not (extent := file.extent(start, end)).size:
                return
            yield extent
            file.passed(start := end)

    def _take(self, excerpt: IO[bytes], workers: Workers) -> None:
        start, rest = len(self._opening), b""
        excerpt.write(self._opening)
        extents = self._extents(count(start + _BATCH_BYTES, _BATCH_BYTES))
        for more in workers.map(Extent.read, extents):
            starts = record_starts(text := rest + more)
            rest = text[starts[-1] :]
            if len(rest) > LONGEST_LINE:
                break
            if len(starts) == 1:
                continue
            heads = rows_at(np.frombuffer(text, np.uint8), starts[:-1], HEAD.itemsize)
            heads = heads.view(HEAD)[:, 0]
            wanted = self._wanted(heads)
            self._count(heads["contig"])
            first, last = (
                np.flatnonzero(np.diff(wanted, prepend=False, append=False)).reshape(-1, 2).T
            )
            runs = np.stack([starts[first], starts[last], last - first], 1)
            excerpt.writelines(text[low:high] for low, high, _ in runs.tolist())
            self._batches.append((start := start + int(starts[-1]), runs))
        if rest:
            cause = "a record is cut, damaged or too long"
            raise DataError(f"{self._file.name}: cannot read the BCF: {cause}")

    @contextmanager
    def as_vcf(self, jobs: int) -> Iterator[Vcf]:
        """Its header is the BCF's own, which says what number each key has in the records."""
        with TemporaryFile() as excerpt:
            with open_workers(jobs, forks=True) as workers:
                self._take(excerpt, workers)
            name = self._file.name
            with viewed(excerpt, f"{name}: cannot read the BCF", "-Ov", "-H") as stream:
                yield Vcf(name, self._header, read_chunks(stream, name), False)

    def _spliced(self, annotated: Any, workers: Workers) -> Iterator[Pieces]:
        opening = annotated.read(9)
        yield [opening, annotated.read(int.from_bytes(opening[5:], "little"))]
        extents = self._extents(end for end, _ in self._batches)
        texts = workers.map(lambda extent: (extent, extent.read()), extents)
        for (_, runs), (extent, whole) in zip(self._batches, texts, strict=True):
            text, done = memoryview(whole), 0
            pieces: Pieces = []
            for low, high, taken in runs.tolist():
                records: list[bytes] = []
                for _ in range(taken):
                    sizes = annotated.read(8)
                    records += sizes, annotated.read(sum(struct.unpack("<II", sizes)))
                pieces += text[done:low], b"".join(records)
                done = high
            yield Packed([*pieces, text[done:]], extent, text).pieces

    @contextmanager
    def writer(self, output: StrPath, write_index: bool, jobs: int) -> Iterator[Write]:
        """Takes the annotated text of the excerpt, and then writes the whole file."""
        with with_index(output, write_index) as target, TemporaryFile() as text:
            yield lambda *pieces: text.writelines(pieces)
            with (
                open(target, "wb") as file,
                bgzf_writer(file, jobs) as write,
                as_bcf(text) as new,
                open_workers(jobs, forks=True) as workers,
            ):
                for pieces in self._spliced(new, workers):
                    write(*pieces)
