"""A VCF as `sapannot vcf` writes it, read back as the values of each allele."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from sapannot.chunks import LineCounter
from sapannot.context import Context
from sapannot.files import StrPath
from sapannot.genes.assembly import Choice
from sapannot.output.fields import Key
from sapannot.output.rows import PYTHON_TYPES
from sapannot.output.summary import Summary
from sapannot.report.batches import HandingAnnotator, Receiver
from sapannot.vcf.chunk_annotator import ChunkAnnotator
from sapannot.vcf.header import Header
from sapannot.vcf.read import open_vcf
from sapannot.vcf.run import choosing_assembly

#: The text of one allele's values by table column. Missing ones are absent.
Values = dict[str, str]


def with_genes(context: Context) -> Context:
    """The same, with the plugins that are for reports, such as those with columns on genes."""
    more = [name for name, plugin in context.plugins.annotations.items() if plugin.in_reports]
    other = copy.copy(context)
    other.options = {**context.options, "annotations": [*context.options["annotations"], *more]}
    for cached in ("annotators", "keys"):
        vars(other).pop(cached, None)
    return other


class Annotated(NamedTuple):
    """`summary` is complete once all `batches` of lines have been read."""

    name: str
    header: Header
    choice: Choice
    summary: Summary
    batches: Iterator[list[bytes]]


@contextmanager
def annotated(
    context: Context, path: StrPath, receiver: Receiver | None = None
) -> Iterator[Annotated]:
    """With a `receiver`, that gets the annotations as the batches are read, and those are empty."""
    with ExitStack() as stack:
        name, header, chunks, _ = stack.enter_context(open_vcf(path))
        counter = LineCounter(name, header.line_count)
        choice, rest = stack.enter_context(choosing_assembly(context, header, chunks, counter))
        annotator = ChunkAnnotator(context, choice.assembly, header, table=False)
        if receiver:
            annotator = HandingAnnotator(context, choice.assembly, header, table=True)
            annotator.receiver = receiver
        summary = Summary(choice)
        results = stack.enter_context(closing(annotator.results(rest, counter)))

        def batches() -> Iterator[list[bytes]]:
            for pieces, counts in results:
                summary.add(counts)
                summary.check(name)
                text = b"".join(pieces)
                yield (text.replace(b"\r\n", b"\n") if b"\r" in text else text).split(b"\n")[:-1]
            summary.remarks += context.annotators.remarks(summary.annotated)

        yield Annotated(name, header, choice, summary, batches())


def failed(filter_column: str) -> bool:
    return filter_column not in ("PASS", ".", "")


def fixed_values(name: str, quality: str, passed: str) -> Values:
    """From a record's ID, QUAL and FILTER."""
    given = {"id": name, "quality": quality, "filter": passed}
    return {column: text for column, text in given.items() if text != "."}


def typed(values: Values, keys: Sequence[Key]) -> dict[str, Any]:
    """As `as_dicts` gives them: numbers as numbers, and None for a missing value."""
    return {
        key.column: PYTHON_TYPES[key.type](values[key.column]) if key.column in values else None
        for key in keys
    }


class InfoReader:
    """Reads some keys of `Number=A` from INFO."""

    def __init__(self, keys: Sequence[Key]) -> None:
        self._columns = {key.info: key.column for key in keys}
        # Neighbouring alleles share most entries: all those of their gene.
        self._entry = lru_cache(1 << 12)(self._decoded)

    def _decoded(self, entry: str) -> tuple[str, str] | None:
        key, _, text = entry.partition("=")
        if key not in self._columns or text in ("", "."):
            return None
        # A value stays one cell of one line.
        return self._columns[key], " ".join(unquote(text).split()) if "%" in text else text

    def __call__(self, info: str, alts: int) -> list[Values]:
        """The values of each ALT."""
        # Our keys stand last, after the file's own.
        entries = info[info.rfind(";", 0, max(info.find("SAP_"), 0)) + 1 :].split(";")
        if alts == 1:
            return [dict(filter(None, map(self._entry, entries)))]
        found: list[Values] = [{} for _ in range(alts)]
        for key, _, texts in (entry.partition("=") for entry in entries):
            for values, text in zip(found, texts.split(","), strict=False):
                values.update(filter(None, [self._entry(f"{key}={text}")]))
        return found
