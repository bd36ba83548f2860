"""Annotates lists of variants, a row of the table for each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import NamedTuple

from sapannot.chunks import (
    CHUNK_BYTES,
    Chunk,
    LineCounter,
    bytes_of,
    gather_lines,
    read_lines,
)
from sapannot.consequence.locate import locate
from sapannot.consequence.table import Consequences
from sapannot.context import Context
from sapannot.errors import DataError, UsageError
from sapannot.files import StrPath, display_name, open_binary, refuse_overwrite
from sapannot.genes.assembly import Assembly, Choice
from sapannot.lists.cells import text_lines
from sapannot.lists.ensembl import EnsemblReader, declared_assembly
from sapannot.lists.listing import Listing
from sapannot.lists.spellings import BARE_NAME, may_be_genomic
from sapannot.lists.variant_list import VariantReader
from sapannot.output.destination import OutputFormat, open_annotated
from sapannot.output.sites import table_fields
from sapannot.output.summary import Summary
from sapannot.output.table import table_header, table_rows
from sapannot.read_ahead import choosing
from sapannot.runners import open_workers
from sapannot.scoring.annotate import Annotations

_Reader = EnsemblReader | VariantReader
_ReaderFor = Callable[[Assembly], _Reader]


def _probe(
    reader: _Reader, chunk: bytes, assemblies: Sequence[Assembly]
) -> tuple[int, Sequence[Consequences]]:
    count, tables = 0, [Consequences.of()] * len(assemblies)
    wanted = isinstance(reader, EnsemblReader) or reader.layout or may_be_genomic(chunk)
    for listing in reader.read(text_lines(chunk) if wanted else []):
        for group in listing.on_genome:
            for at, assembly in enumerate(assemblies):
                found = locate(assembly, group.alleles(assembly))
                tables[at] = tables[at].merged(found._replace(allele=found.allele + count))
            count += len(group.rows)
    return count, tables


class OpenList(NamedTuple):
    """The assembly of some text, its reader, and the lines of each chunk."""

    choice: Choice
    reader: _Reader
    chunks: Iterator[list[str]]

    def listings(self) -> Iterator[Listing]:
        return chain.from_iterable(map(self.reader.read, self.chunks))

    def tasks(self) -> Iterator[Listing | list[str]]:
        """Lines that any worker may read. The top of a file tells how to read the rest, and a bare
        name stands for thousands of rows, so those are read here."""
        for lines in self.chunks:
            if self.reader.in_title or any(map(BARE_NAME.fullmatch, lines)):
                yield from self.reader.read(lines)
            else:
                yield lines


@contextmanager
def open_list(
    context: Context, name: str, chunks: Iterator[bytes], reader_for: _ReaderFor
) -> Iterator[OpenList]:
    counter, first = LineCounter(name), next(chunks, b"")

    def lines_in(chunk: Chunk) -> list[str]:
        with counter.naming_errors():
            lines = text_lines(bytes_of(chunk))
        counter.lines += len(lines)
        return lines

    with counter.naming_errors():
        choices = context.candidates(name, declared=declared_assembly(text_lines(first)))
    probe = partial(_probe, reader_for(choices[0].assembly))
    with choosing(choices, chain([first], chunks), probe, counter) as (choice, rest):
        yield OpenList(choice, reader_for(choice.assembly), map(lines_in, rest))


def _render(
    context: Context, opened: OpenList, task: Listing | list[str]
) -> tuple[list[bytes], Summary]:
    assembly, texts, summary = opened.choice.assembly, [], Summary()
    for listing in [task] if isinstance(task, Listing) else opened.reader.read(task):
        found = context.annotate(listing, assembly)
        summary.records += len(listing)
        summary.count(found, assembly)
        texts.append(table_rows(listing.variants, table_fields(found, assembly, context.features)))
    return texts, summary


def _write_table(
    context: Context,
    name: str,
    chunks: Iterator[bytes],
    reader_for: _ReaderFor,
    output: StrPath,
    jobs: int,
) -> Summary:
    form = OutputFormat.of(output)
    if form.bcf or form.maf or str(output).lower().endswith((".vcf", ".vcf.gz", ".vcf.bgz")):
        raise UsageError(f"{output}: lists are written as a table; use a name that ends in .tsv")
    with (
        open_annotated(output, jobs=jobs) as write,
        open_list(context, name, chunks, reader_for) as opened,
        open_workers(jobs, forks=True) as workers,
    ):
        summary = Summary(opened.choice)
        write(table_header(context.table_keys, context.provenance(opened.choice)))
        for texts, counts in workers.map(partial(_render, context, opened), opened.tasks()):
            summary.add(counts)
            summary.check(name)
            write(*texts)
        summary.skipped_lines = opened.reader.skipped
        if summary.skipped_lines and not summary.records:
            raise DataError(f"{name}: no line is a variant in a known spelling")
    summary.remarks += context.annotators.remarks(summary.annotated)
    return summary


def as_chunks(variants: Iterable[str]) -> Iterator[bytes]:
    lines = (" ".join(variant.splitlines()).strip() for variant in variants)
    return (chunk.encode(errors="replace") for chunk in gather_lines(lines, "\n"))


def score_variants(context: Context, variants: Iterable[str], output: StrPath = "-") -> Summary:
    return _write_table(context, "the variants", as_chunks(variants), VariantReader, output, 1)


def score_file(
    context: Context,
    source: StrPath,
    output: StrPath = "-",
    *,
    ensembl: bool = False,
    jobs: int = 1,
) -> Summary:
    refuse_overwrite(output, source)
    name = display_name(source)
    reader_for = (lambda _: EnsemblReader()) if ensembl else partial(VariantReader, titled=True)
    with open_binary(source, progress=True) as stream:
        # Each line of a list becomes several Python objects, so its chunks stay small.
        chunks = iter(partial(read_lines, stream, name, CHUNK_BYTES), b"")
        return _write_table(context, name, chunks, reader_for, output, jobs)


def annotate_variants(
    context: Context, variants: Iterable[str]
) -> Iterator[tuple[list[str], Annotations, Assembly]]:
    """Batches of variants as they were named, with their annotations and their assembly."""
    with open_list(context, "the variants", as_chunks(variants), VariantReader) as opened:
        assembly = opened.choice.assembly
        for listing in opened.listings():
            yield listing.variants, context.annotate(listing, assembly), assembly
