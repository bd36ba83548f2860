"""A ranked list as tab-separated text."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from sapannot.output.table import as_text

RESEARCH_ONLY = "For research. The ranks rest on predictions, and are no diagnosis."
_BATCH = 5000


def as_table(
    columns: Sequence[str], rows: Iterable[Sequence[str]], provenance: str
) -> Iterator[bytes]:
    yield "\n".join(
        [f"##sapannot={provenance}", f"##{RESEARCH_ONLY}", "\t".join(columns), ""]
    ).encode()
    rest = iter(rows)
    while batch := list(islice(rest, _BATCH)):
        lines = (as_text("\0".join([cell or "." for cell in row])) for row in batch)
        yield "\n".join([*lines, ""]).replace("\0", "\t").encode()
