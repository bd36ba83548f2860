"""Annotates an indexed VCF by region, on workers that see the same files."""

import math
import os
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sapannot.chunks import Chunk, LineCounter, Pieces
from sapannot.context import Context
from sapannot.errors import DataError
from sapannot.files import StrPath
from sapannot.genes.assembly import Assembly, Choice
from sapannot.genes.places import LAST_POSITION, Ranges
from sapannot.output.summary import Summary
from sapannot.runners import open_workers
from sapannot.vcf.chunk_annotator import ChunkAnnotator, Results
from sapannot.vcf.indexed import indexed_contigs
from sapannot.vcf.read import open_vcf
from sapannot.vcf.region import Region
from sapannot.vcf.scan import Records
from sapannot.vcf.writer import Layout

# Compressed bytes for each task. Its result is held in memory as text, some 50 times as large.
_TASK_BYTES = 4 << 20
# No cut is made this close to a gene, so that records in one codon stay together.
_MARGIN = 1000


class _Task(NamedTuple):
    """The records that overlap `region` and start at or after `first`."""

    region: Region
    first: int


def _cuts(assembly: Assembly, region: Region, pieces: int) -> list[int]:
    """Positions between genes that cut a region into about this many pieces."""
    number = assembly.contig_number(region.contig)
    if number < 0:
        return []
    mapper = assembly.mapper
    low = np.minimum.reduceat(mapper.start, mapper.first_block[:-1])
    high = np.maximum.reduceat(mapper.start + mapper.length, mapper.first_block[:-1])
    genes = Ranges.merging(low, high).on_contig(number)
    starts, reach = genes.start & LAST_POSITION, np.append(0, genes.end & LAST_POSITION)
    end = min(region.end, assembly.contig_lengths[number])
    even = np.linspace(region.start, end, pieces, endpoint=False)[1:].astype(int)
    # Each moves right, to the first stretch between genes that has not yet ended.
    gaps = np.flatnonzero(reach + _MARGIN < np.append(starts, LAST_POSITION))
    gap = gaps[(np.append(starts, LAST_POSITION)[gaps] - _MARGIN).searchsorted(even)]
    return [
        cut
        for cut in sorted(set(np.maximum(even, reach[gap]).tolist()))
        if region.start < cut < end
    ]


def _tasks(assembly: Assembly, source: str, only: Region | None, least: int) -> Iterator[_Task]:
    counts = indexed_contigs(source)
    wanted = max(least, os.path.getsize(source) / _TASK_BYTES)
    spelled = only and only.spelled_as(list(counts), source, declared=True)
    for contig, count in counts.items():
        if only is None or (spelled and contig == spelled.contig):
            whole = (only or Region(contig))._replace(contig=contig)
            cuts = _cuts(assembly, whole, math.ceil(wanted * count / sum(counts.values())))
            for start, end in zip([whole.start, *cuts], [*cuts, whole.end], strict=True):
                yield _Task(Region(contig, start, end), start if start in cuts else -1)


def _from(first: int, columns: int, chunk: Chunk) -> bytes:
    """A chunk of sorted records, less those that start before a position."""
    records = Records(chunk, columns)
    starts = np.append(records.starts, len(records.text))
    return bytes(records.text[starts[(records.positions <= first).sum()] :])


def _annotate(
    options: Mapping[str, Any],
    provenance: str,
    source: str,
    table: bool,
    layout: Layout,
    task: _Task,
) -> tuple[Pieces, Summary]:
    context, summary = Context(**options), Summary()
    texts: Pieces = []
    with open_vcf(source, task.region) as (name, header, chunks, _):
        (choice,) = context.candidates(name, header.contig_lengths)
        if context.provenance(choice) != provenance:
            raise DataError(
                f"a worker has other data: {context.provenance(choice)}, not {provenance}"
            )
        own = map(partial(_from, task.first, header.columns), chunks)
        annotator = ChunkAnnotator(context, choice.assembly, header, table, layout)
        for pieces, counts in annotator.results(own, LineCounter(name)):
            texts += pieces
            summary.add(counts)
    return [b"".join(texts)], summary


def on_cluster(
    annotator: ChunkAnnotator, source: StrPath, only: Region | None, scheduler: str
) -> Results:
    """A result for each region, in the order of the file."""
    context, assembly, _, table, layout = annotator
    options, path = context.options | {"assembly": assembly.name}, os.path.abspath(source)
    annotate = partial(
        _annotate, options, context.provenance(Choice(assembly, "")), path, table, layout
    )
    with open_workers(scheduler=scheduler) as workers:
        tasks = list(_tasks(assembly, path, only, 2 * workers.count))
        yield from workers.map(annotate, tasks, "regions")
