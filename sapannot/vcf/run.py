"""Annotates a VCF, on this machine or by region on a cluster."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing
from functools import partial
from itertools import chain, islice

from sapannot.chunks import Chunk, LineCounter
from sapannot.context import Context
from sapannot.errors import UsageError
from sapannot.files import StrPath, open_output
from sapannot.genes.assembly import Choice
from sapannot.guard import guarding, refuse_overwrite
from sapannot.output.destination import OutputFormat, open_annotated
from sapannot.output.summary import Summary
from sapannot.read_ahead import choosing
from sapannot.vcf.chunk_annotator import ChunkAnnotator, probe
from sapannot.vcf.header import Header
from sapannot.vcf.read import open_vcf
from sapannot.vcf.region import Region
from sapannot.vcf.writer import Layout

# With more samples, handing a line to another core costs more than annotating it. A worker reads
# the lines of a plain or BGZF file by itself, and is handed only their neighbours.
_MOST_SAMPLES_TO_SEND, _MOST_SAMPLES_TO_MAP = 100, 20_000


def choosing_assembly(
    context: Context, header: Header, chunks: Iterator[Chunk], counter: LineCounter
) -> AbstractContextManager[tuple[Choice, Iterator[Chunk]]]:
    choices = context.candidates(counter.name, header.contig_lengths)
    return choosing(choices, chunks, partial(probe, header.columns), counter)


def annotate_vcf(
    context: Context,
    source: StrPath,
    output: StrPath = "-",
    *,
    region: str | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    write_index: bool = False,
    stats: StrPath | None = None,
    layout: Layout | None = None,
) -> Summary:
    form, only = OutputFormat.of(output), Region.parse(region) if region else None
    table, layout = form.table, (layout or Layout())._replace(maf=form.maf)
    layout.check(table)
    if stats and os.path.realpath(stats) == os.path.realpath(output):
        raise UsageError("--stats and -o must name two files")
    inputs = source, context.options
    if stats:
        refuse_overwrite(stats, inputs)
    with ExitStack() as stack:
        stack.enter_context(guarding(output, inputs))
        excerpt = None
        if form.bcf and not (only or scheduler):
            from sapannot.vcf.bcf_excerpt import BcfExcerpt

            excerpt = BcfExcerpt.of(stack, context, source)
        if excerpt:
            writer, reader = excerpt.writer(output, write_index, jobs), excerpt.as_vcf(jobs)
        else:
            writer = open_annotated(output, write_index, jobs)
            reader = open_vcf(source, only, reuse=form.compressed and not form.bcf)
        write = stack.enter_context(writer)
        name, header, chunks, mapped = stack.enter_context(reader)
        counts_file = stack.enter_context(open_output(stats)) if stats else None
        counter = LineCounter(name, header.line_count)
        choice, rest = stack.enter_context(choosing_assembly(context, header, chunks, counter))
        summary = Summary(choice)
        annotator = ChunkAnnotator(context, choice.assembly, header, table, layout)
        opening = annotator.writer.opening(context.provenance(choice))
        most_samples = _MOST_SAMPLES_TO_MAP if mapped else _MOST_SAMPLES_TO_SEND
        if scheduler:
            from sapannot.vcf.cluster import on_cluster

            results = on_cluster(annotator, source, only, scheduler)
        else:
            results = annotator.results(
                rest, counter, jobs if header.samples <= most_samples else 1
            )
        stack.enter_context(closing(results))
        # A run that cannot start writes nothing.
        first = list(islice(results, 1))
        write(opening)
        for pieces, counts in chain(first, results):
            summary.add(counts)
            summary.check(name)
            write(*pieces)
            pieces.clear()
        if excerpt:
            summary.records, summary.unknown_contigs = excerpt.records, excerpt.unknown_contigs
        if counts_file:
            from sapannot.output.stats import stats_json

            counts_file.write(stats_json(summary, source, output))
    summary.remarks += context.annotators.remarks(summary.annotated)
    return summary
