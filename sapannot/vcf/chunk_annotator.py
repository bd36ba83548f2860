"""The steps that each chunk of a VCF goes through."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from sapannot.chunks import Chunk, LineCounter, Packed, Pieces
from sapannot.consequence.alleles import Hits
from sapannot.consequence.locate import locate
from sapannot.context import Context
from sapannot.errors import LineError
from sapannot.genes.assembly import Assembly
from sapannot.output.fields import fields
from sapannot.output.summary import Summary
from sapannot.output.table import table_rows
from sapannot.runners import open_workers
from sapannot.scoring.annotate import annotate
from sapannot.vcf.genotypes import REACH, Located, mark_shared_codons, with_neighbours
from sapannot.vcf.header import Header
from sapannot.vcf.scan import Records
from sapannot.vcf.write import annotated_chunk, without_blank_lines, without_our_keys

# The output and the counts for each chunk, in order.
Results = Generator[tuple[Pieces, Summary], None, None]


def probe(columns: int, chunk: Chunk, assemblies: Sequence[Assembly]) -> tuple[int, list[Hits]]:
    """How many records a chunk has, and their hits on each assembly."""
    records, found = Records(chunk, columns), []
    for assembly in assemblies:
        alts = records.alleles(assembly)
        hits = locate(assembly, alts.alleles)
        found.append(hits._replace(allele=(alts.record << 32 | alts.number)[hits.allele]))
    return len(records), found


class ChunkAnnotator(NamedTuple):
    """Annotates the chunks under one header, as VCF or as the rows of a `table`."""

    context: Context
    assembly: Assembly
    header: Header
    table: bool

    def _locate(self, chunk: Chunk) -> Located:
        given = Records(chunk, self.header.columns)
        records = without_our_keys(without_blank_lines(given))
        alts = records.alleles(self.assembly)
        return Located(records, alts, locate(self.assembly, alts.alleles), given.line_count)

    def _render(self, located: Located) -> tuple[Pieces, Summary]:
        (records, alts, hits, _), summary = located, Summary()
        context, assembly = self.context, self.assembly
        summary.records = len(records)
        unknown = {name for name in set(records.run_contigs) if assembly.contig_number(name) < 0}
        if unknown:
            for name, count in zip(records.run_contigs, records.run_lengths.tolist(), strict=True):
                if name in unknown:
                    summary.unknown_contigs[name] += count
        if not len(hits.allele):
            return [] if self.table else [records.text], summary
        found = annotate(hits, context.scorer)
        summary.count(found, assembly)
        rows, values = hits.allele[found.main], fields(found, assembly, context.features)
        if self.table:
            return [table_rows(alts.names(rows), values)], summary
        return annotated_chunk(records, alts, rows, context.keys, values), summary

    def in_turn(self, chunks: Iterable[Chunk], counter: LineCounter) -> Results:
        def located() -> Iterator[Located]:
            with counter.naming_errors():
                for chunk in map(self._locate, chunks):
                    counter.lines += chunk.line_count
                    yield chunk

        yield from map(self._render, mark_shared_codons(located(), self.header.samples))

    def _between(self, texts: tuple[bytes, Chunk, bytes]) -> tuple[Packed, Summary, int]:
        """The output, the counts and the number of lines of a chunk between its neighbours."""
        before, chunk, after = texts
        located = self._locate(chunk)
        records, coding = located.records, located.alts.record[located.hits.allele]

        def beside(lines: bytes, within_reach: np.ndarray) -> list[Located]:
            # A bad line is reported by the chunk that it belongs to.
            with suppress(LineError):
                return [self._locate(lines)] if self.header.samples and within_reach.any() else []
            return []

        left, right = beside(before, coding < REACH), beside(after, coding >= len(records) - REACH)
        list(mark_shared_codons([*left, located, *right], self.header.samples))
        pieces, summary = self._render(located)
        return Packed.of(pieces, records.chunk, records.text), summary, located.line_count

    def in_parallel(self, chunks: Iterable[Chunk], counter: LineCounter, jobs: int) -> Results:
        with open_workers(jobs, forks=True) as workers, counter.naming_errors():
            for packed, summary, line_count in workers.map(self._between, with_neighbours(chunks)):
                counter.lines += line_count
                yield packed.unpacked(), summary
