"""Annotates lists of variants, a row of the table for each."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedIOBase
from itertools import chain, islice
from typing import NamedTuple

from sapannot.chunks import (
    CHUNK_BYTES,
    LONGEST_LINE,
    Chunk,
    LineCounter,
    bytes_of,
    read_lines,
)
from sapannot.context import Context
from sapannot.errors import DataError, UsageError
from sapannot.files import StrPath, display_name, open_binary, refuse_overwrite
from sapannot.genes.assembly import Assembly, Choice
from sapannot.lists.formats import EnsemblFile, Names, OneRowEach, TextFile
from sapannot.lists.listing import Listing
from sapannot.lists.strings import Strings
from sapannot.lists.survey import Survey
from sapannot.lists.table import table_text
from sapannot.lists.variant_list import BATCH_ROWS, has_bare_name
from sapannot.output.destination import OutputFormat, open_annotated
from sapannot.output.summary import Summary
from sapannot.output.table import table_header
from sapannot.read_ahead import choosing
from sapannot.runners import open_workers
from sapannot.scoring.annotate import Annotations

# How many lines a chunk may grow by, to close a quoted cell; and how much of a list's top tells
# whether its names state their assembly.
_MOST_LINES_IN_CELL, _TOP_BYTES = 100, 1 << 16
_ENOUGH_LINES = 1000
_MAY_BE_SPACE = bytes([*range(1, 10), *range(11, 33), *range(128, 256)])


class OpenList(NamedTuple):
    """The assembly of some text, its reader, and the lines of each chunk."""

    choice: Choice
    reader: Names
    chunks: Iterator[Strings]

    def listings(self) -> Iterator[Listing]:
        return chain.from_iterable(map(self.reader.read, self.chunks))

    def tasks(self) -> Iterator[Listing | Strings]:
        """Lines that any worker may read. The top of a file tells how to read the rest, and a bare
        name stands for thousands of rows, so those are read here."""
        for lines in self.chunks:
            if self.reader.in_title or has_bare_name(lines):
                yield from self.reader.read(lines)
            else:
                yield lines


@contextmanager
def open_list(
    context: Context, name: str, chunks: Iterator[bytes], kind: type[Names], declared: str = ""
) -> Iterator[OpenList]:
    counter, first, survey = LineCounter(name), next(chunks, b""), Survey()
    reader, top, ahead = (kind(context.pack, name) for _ in range(3))

    def lines_in(chunk: Chunk) -> Strings:
        with counter.naming_errors():
            lines = reader.lines(bytes_of(chunk))
        counter.lines += len(lines)
        return lines

    with counter.naming_errors():
        opening = first[: first.find(b"\n", _TOP_BYTES) + 1 or None]
        choices = context.candidates(name, declared=declared or top.declared(top.lines(opening)))
        assemblies = [choice.assembly for choice in choices]
        if is_open := len(choices) > 1:
            top.alleles(survey, opening, assemblies)
    if (stated := survey.by_statement(assemblies)) and not survey.unsaid:
        choices = [stated]
    probe = partial(survey.probe, partial(ahead.alleles, survey))
    # Some thousand rows often tell the assembly, and each that is weighed is read twice.
    is_enough = opening.count(b"\n") > _ENOUGH_LINES and not opening.count(b'"') % 2
    firsts = filter(None, (opening, first[len(opening) :]) if is_enough else [first])
    with choosing(choices, chain(firsts, chunks), probe, counter) as (choice, rest):
        assuming = is_open and survey.rests_on_few(choice)
        if not choice.known and (stated := survey.by_statement(assemblies)):
            choice, assuming = stated, True
        elif not choice.known and not survey.unsaid:
            choice = Choice(assemblies[0], "default")
        reader.start(choice.assembly, assuming)
        yield OpenList(choice, reader, map(lines_in, rest))


def _render(context: Context, opened: OpenList, task: Listing | Strings) -> tuple[bytes, Summary]:
    assembly, summary = opened.choice.assembly, Summary()
    listings = [task] if isinstance(task, Listing) else opened.reader.read(task)
    return b"".join([table_text(context, assembly, one, summary) for one in listings]), summary


def _write_table(
    context: Context,
    name: str,
    chunks: Iterator[bytes],
    kind: type[Names],
    output: StrPath,
    jobs: int,
) -> Summary:
    form = OutputFormat.of(output)
    if form.bcf or form.maf or str(output).lower().endswith((".vcf", ".vcf.gz", ".vcf.bgz")):
        raise UsageError(f"{output}: lists are written as a table; use a name that ends in .tsv")
    with (
        open_annotated(output, jobs=jobs) as write,
        open_list(context, name, chunks, kind) as opened,
        open_workers(jobs, forks=True) as workers,
    ):
        summary = Summary(opened.choice)
        write(table_header(context.table_keys, context.provenance(opened.choice)))
        tasks = opened.tasks() if jobs > 1 else opened.listings()
        for text, counts in workers.map(partial(_render, context, opened), tasks):
            summary.add(counts)
            summary.check(name)
            write(text)
        summary.skipped_lines = opened.reader.skipped
        if summary.skipped_lines and not summary.records:
            raise DataError(f"{name}: no line is a variant in a known spelling")
    summary.remarks += context.annotators.remarks(summary.annotated)
    return summary


def as_chunks(variants: Iterable[str]) -> Iterator[bytes]:
    """A line for each, with single spaces between its words."""
    rest = iter(variants)
    while batch := list(islice(rest, BATCH_ROWS)):
        lines = Strings.of(batch)
        if lines.holding(_MAY_BE_SPACE).any():
            lines = Strings.of(map(" ".join, map(str.split, lines)))
        yield bytes(lines.text)


def score_variants(context: Context, variants: Iterable[str], output: StrPath = "-") -> Summary:
    return _write_table(context, "the variants", as_chunks(variants), Names, output, 1)


def _whole_rows(stream: BufferedIOBase, name: str, size: int) -> bytes:
    parts = [read_lines(stream, name, size)]
    quotes = parts[0].count(b'"')
    while quotes % 2 and len(parts) <= _MOST_LINES_IN_CELL:
        parts.append(stream.readline(LONGEST_LINE))
        quotes += parts[-1].count(b'"')
    return b"".join(parts)


def score_file(
    context: Context,
    source: StrPath,
    output: StrPath = "-",
    *,
    ensembl: bool = False,
    jobs: int = 1,
) -> Summary:
    refuse_overwrite(output, source)
    name, kind = display_name(source), EnsemblFile if ensembl else TextFile
    with open_binary(source, progress=True) as stream:
        # A row with every feature takes ten times the memory.
        size = CHUNK_BYTES // 10 if context.features else CHUNK_BYTES
        chunks = iter(partial(_whole_rows, stream, name, size), b"")
        return _write_table(context, name, chunks, kind, output, jobs)


def annotate_variants(
    context: Context, variants: Iterable[str], one_each: bool = True
) -> Iterator[tuple[list[str], Annotations, Assembly]]:
    """Batches of variants as they were named, with their annotations and their assembly. Without
    `one_each`, a name that stands for several variants gets a row for each."""
    kind = OneRowEach if one_each else Names
    with open_list(context, "the variants", as_chunks(variants), kind) as opened:
        assembly = opened.choice.assembly
        for listing in opened.listings():
            yield list(listing.variants), context.annotate(listing, assembly), assembly
