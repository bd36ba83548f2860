"""Annotates lists of variants, a row of the table for each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain

from sapannot.errors import DataError, UsageError
from sapannot.files import StrPath, display_name, open_binary, refuse_overwrite
from sapannot.formats.cells import text_lines
from sapannot.formats.chunks import CHUNK_BYTES, LineCounter, bytes_of, gather_lines, read_lines
from sapannot.formats.ensembl import EnsemblReader, declared_assembly
from sapannot.formats.fields import fields
from sapannot.formats.listing import Listing
from sapannot.formats.output import OutputFormat, open_annotated
from sapannot.formats.spellings import may_be_genomic
from sapannot.formats.table import table_header, table_rows
from sapannot.formats.variant_list import VariantReader
from sapannot.genome.alleles import Hits
from sapannot.genome.assembly import Assembly
from sapannot.genome.locate import locate
from sapannot.parallel import open_workers
from sapannot.runs.context import Choice, Context
from sapannot.runs.read_ahead import choosing
from sapannot.runs.summary import Summary
from sapannot.scoring.annotate import Annotations, annotate

_ReaderFor = Callable[[Assembly], EnsemblReader | VariantReader]


def _probe(
    reader: EnsemblReader | VariantReader, chunk: bytes, assemblies: Sequence[Assembly]
) -> tuple[int, Sequence[Hits]]:
    count, hits = 0, [Hits.of([])] * len(assemblies)
    wanted = isinstance(reader, EnsemblReader) or reader.layout or may_be_genomic(chunk)
    for listing in reader.read(text_lines(chunk) if wanted else []):
        for group in listing.on_genome:
            for at, assembly in enumerate(assemblies):
                found = locate(assembly, group.alleles(assembly))
                hits[at] = hits[at].merged(found._replace(allele=found.allele + count))
            count += len(group.rows)
    return count, hits


@contextmanager
def open_listings(
    context: Context, name: str, chunks: Iterator[bytes], reader_for: _ReaderFor
) -> Iterator[tuple[Choice, Iterator[Listing], Summary]]:
    """The assembly of some text, its variants, and the summary to fill."""
    counter, first = LineCounter(name), next(chunks, b"")
    with counter.naming_errors():
        choices = context.candidates(name, declared=declared_assembly(text_lines(first)))
    probe = partial(_probe, reader_for(choices[0].assembly))
    with choosing(choices, chain([first], chunks), probe, counter) as chosen:
        reader, summary = reader_for(chosen[0].assembly), Summary(chosen[0])

        def listings() -> Iterator[Listing]:
            for chunk in chosen[1]:
                with counter.naming_errors():
                    yield from reader.read(lines := text_lines(bytes_of(chunk)))
                counter.lines += len(lines)
            summary.skipped_lines = reader.skipped

        yield chosen[0], listings(), summary


def _render(context: Context, assembly: Assembly, listing: Listing) -> tuple[bytes, Summary]:
    found, summary = annotate(listing.hits(assembly), context.scorer), Summary()
    summary.records = len(listing)
    summary.count(found, assembly)
    return table_rows(listing.variants, fields(found, assembly, context.features)), summary


def _write_table(
    context: Context,
    name: str,
    chunks: Iterator[bytes],
    reader_for: _ReaderFor,
    output: StrPath,
    jobs: int,
) -> Summary:
    form = OutputFormat.of(output)
    if form.bcf or ".vcf" in str(output).lower()[-8:]:
        raise UsageError(f"{output}: lists are written as a table; use a name that ends in .tsv")
    with (
        open_annotated(output) as write,
        open_listings(context, name, chunks, reader_for) as (choice, listings, summary),
        open_workers(jobs, forks=context.may_fork) as workers,
    ):
        write(table_header(context.keys, context.provenance(choice)))
        for text, counts in workers.map(partial(_render, context, choice.assembly), listings):
            summary.add(counts)
            summary.check(name)
            write(text)
        if summary.skipped_lines and not summary.records:
            raise DataError(f"{name}: no line is a variant in a known spelling")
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
    with open_listings(context, "the variants", as_chunks(variants), VariantReader) as opened:
        choice, listings, _ = opened
        for listing in listings:
            hits = listing.hits(choice.assembly)
            yield listing.variants, annotate(hits, context.scorer), choice.assembly
