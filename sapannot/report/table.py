"""A ranked list as tab-separated text."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from sapannot.output.table import table_rows
from sapannot.output.text import Part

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
        (variants, *others), codes = zip(*batch, strict=True), np.arange(len(batch))
        yield table_rows(variants, [[Part(cells, codes)] for cells in others])
