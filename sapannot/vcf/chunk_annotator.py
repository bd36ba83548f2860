"""The steps that each chunk of a VCF goes through."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import suppress
from functools import partial
from io import BytesIO
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from sapannot.chunks import LONGEST_LINE, Chunk, LineCounter, Packed, Pieces, bytes_of, read_lines
from sapannot.consequence.alleles import Alleles
from sapannot.consequence.detect import probed
from sapannot.consequence.joint import REACH
from sapannot.consequence.table import Consequences
from sapannot.context import Context
from sapannot.errors import LineError
from sapannot.genes.assembly import Assembly
from sapannot.output.summary import Summary
from sapannot.pipeline import Called
from sapannot.runners import open_workers
from sapannot.scoring.annotate import Annotations
from sapannot.vcf.borders import with_neighbours
from sapannot.vcf.byte_scan import NEWLINE
from sapannot.vcf.genotypes import SampleCalls
from sapannot.vcf.header import Header
from sapannot.vcf.scan import RecordAlleles, Records
from sapannot.vcf.write import without_blank_lines, without_our_keys
from sapannot.vcf.writer import Layout, Writer

# Few enough for their arrays to stay in the cache.
_ALLELES, _SAMPLE_BYTES = 50_000, 1 << 16
# Few enough to keep a run with every feature under 400 MB.
_WIDE_ALLELES = 10_000
# The same where every record is annotated; each further column takes some of the room.
_CELLS = 1_000_000
_CELLS_OF_A_LINE = 10
_MOST_ALTS = LONGEST_LINE
# The output and the counts for each chunk, in order.
Results = Generator[tuple[Pieces, Summary], None, None]


def probe(
    columns: int, chunk: Chunk, assemblies: Sequence[Assembly]
) -> tuple[int, list[Consequences]]:
    """How many records a chunk has, and their consequences on each assembly."""
    records, tables = Records(chunk, columns), []
    for assembly in assemblies:
        alts = records.alleles(assembly)
        found = probed(assembly, alts.alleles)
        # Each assembly numbers only the alleles near its own exons; this number holds on all.
        numbers = alts.record * _MOST_ALTS + alts.number
        tables.append(found._replace(allele=numbers[found.allele]))
    return len(records), tables


class ChunkAnnotator(NamedTuple):
    """Annotates the chunks under one header, as VCF or as the rows of a `table`."""

    context: Context
    assembly: Assembly
    header: Header
    table: bool
    layout: Layout = Layout()

    @property
    def writer(self) -> Writer:
        return Writer(self.context, self.header, self.table, self.layout)

    @property
    def _everywhere(self) -> bool:
        return self.context.annotators.everywhere and not self.table

    def alleles(self, records: Records) -> RecordAlleles:
        """Those near an exon, and those at the places that annotation plugins name."""
        return records.alleles(self.assembly, self.context.annotators.places(self.assembly))

    def _beside(self, lines: bytes) -> list[RecordAlleles]:
        # A bad line is reported by the chunk that it belongs to.
        with suppress(LineError):
            return [Records(lines, self.header.columns).alleles(self.assembly)]
        return []

    def annotations(self, before: bytes, alts: RecordAlleles, after: bytes) -> Annotations:
        """Those of a chunk's alleles, which may have joint changes with the records beside it."""
        variants = Called(alts.alleles)
        if self.header.samples:
            left = self._beside(before) if before and alts.record[0] < REACH else []
            right = (
                self._beside(after) if after and alts.record[-1] >= len(alts.source) - REACH else []
            )
            parts, first = [*left, alts, *right], sum(len(part.record) for part in left)
            alleles = Alleles.joined([part.alleles for part in parts])
            calls = SampleCalls(parts, self.header.samples)
            variants = Called(alleles, calls, range(first, first + len(alts.record)))
        return self.context.annotate(variants, self.assembly, self._everywhere)

    def _counted(self, records: Records) -> Summary:
        summary = Summary()
        summary.records = len(records)
        unknown = {
            name for name in set(records.run_contigs) if self.assembly.contig_number(name) < 0
        }
        if unknown:
            for name, count in zip(records.run_contigs, records.run_lengths.tolist(), strict=True):
                if name in unknown:
                    summary.unknown_contigs[name] += count
        return summary

    def _between(self, texts: tuple[bytes, Chunk, bytes]) -> tuple[Packed, Summary, int]:
        """The output, the counts and the number of lines of a chunk between its neighbours."""
        before, chunk, after = texts
        given = Records(chunk, self.header.columns)
        writer = self.writer
        records = without_our_keys(without_blank_lines(given), writer.stale_keys)
        writer.check(records)
        alts = records.every_allele(self.assembly) if self._everywhere else self.alleles(records)
        summary = self._counted(records)
        pieces: Pieces = [] if self.table else [records.text]
        if len(alts.record):
            scored = self.annotations(before, alts, after)
            summary.count(scored, self.assembly)
            pieces = writer.text(scored, self.assembly, alts)
        return Packed(pieces, records.chunk, records.text), summary, given.line_count

    def _crowded_bytes(self, chunk: Chunk) -> int | None:
        """If most of a chunk's first records are near exons, and it has too many such: how many
        bytes of it would be enough."""
        sample = bytes_of(chunk, slice(_SAMPLE_BYTES))
        size = len(chunk) if isinstance(chunk, bytes) else chunk.size
        if sample.count(b"\n") * size <= _ALLELES * len(sample):
            return None
        records = Records(sample[: sample.rfind(b"\n") + 1], self.header.columns)
        near = len(self.alleles(records).record)
        return (
            size // (near * size // len(sample) // _ALLELES + 1)
            if 2 * near > len(records)
            else None
        )

    def _in_parts(self, chunk: Chunk) -> Iterable[Chunk]:
        """A chunk, cut where it has too many alleles."""
        with suppress(LineError):
            # These outputs need much memory for each allele, so a sample is not enough to go by.
            if self.context.features or any(self.layout):
                records = Records(chunk, self.header.columns)
                most = _WIDE_ALLELES if self.context.features else _ALLELES
                if len(crowded := self.alleles(records).record[most::most]):
                    cuts = sorted({0, *records.starts[crowded].tolist(), len(records.text)})
                    return [bytes(records.text[start:end]) for start, end in pairwise(cuts)]
            elif size := self._crowded_bytes(chunk):
                return iter(partial(read_lines, BytesIO(bytes_of(chunk)), "", size + 1), b"")
        return [chunk]

    def _by_lines(self, chunk: Chunk) -> list[Chunk]:
        """A chunk, cut where it has too many lines for each to get every plugin's columns."""
        text, most = (
            bytes_of(chunk),
            _CELLS // (_CELLS_OF_A_LINE + len(self.context.annotators.columns)),
        )
        ends = np.flatnonzero(np.frombuffer(text, np.uint8) == NEWLINE) + 1
        step = len(ends) // (len(ends) // most + 1) + 1
        cuts = sorted({0, *ends[step - 1 :: step].tolist(), len(text)})
        return [text[start:end] for start, end in pairwise(cuts)]

    def results(self, chunks: Iterable[Chunk], counter: LineCounter, jobs: int = 1) -> Results:
        if self._everywhere:
            chunks = chain.from_iterable(map(self._by_lines, chunks))
        chunks = chain.from_iterable(map(self._in_parts, chunks))
        texts = with_neighbours(chunks) if self.header.samples else ((b"", c, b"") for c in chunks)
        with open_workers(jobs, forks=True) as workers, counter.naming_errors():
            for packed, summary, line_count in workers.map(self._between, texts):
                counter.lines += line_count
                yield packed.unpacked(), summary
