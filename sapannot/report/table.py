"""A ranked list as tab-separated text."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from sapannot.output.fields import Key
from sapannot.output.table import as_text

RESEARCH_ONLY = "For research. The ranks rest on predictions, and are no diagnosis."
_BATCH = 5000


def _escaped(cells: list[str]) -> list[str]:
    safe = as_text(text := "\0".join(cells))
    return cells if safe == text else safe.split("\0")


def as_table(
    columns: Sequence[str], keys: Sequence[Key], rows: Iterable[Sequence[str]], provenance: str
) -> Iterator[bytes]:
    """`keys` tell which columns are numbers, whose minus sign starts no formula."""
    numbers, rest = {key.column for key in keys if key.type != "String"}, iter(rows)
    yield f"##sapannot={provenance}\n##{RESEARCH_ONLY}\n".encode()
    yield "\t".join(columns).encode() + b"\n"
    while batch := list(islice(rest, _BATCH)):
        filled = ([cell or "." for cell in cells] for cells in zip(*batch, strict=True))
        safe = [
            cells if column in numbers else _escaped(cells)
            for column, cells in zip(columns, filled, strict=True)
        ]
        yield "\n".join([*map("\t".join, zip(*safe, strict=True)), ""]).encode()
