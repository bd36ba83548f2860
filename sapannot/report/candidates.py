"""The alleles of a batch that may be listed, each with its verdict and its text."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import compress, repeat
from typing import NamedTuple

import numpy as np

from sapannot.output import text
from sapannot.output.text import Field
from sapannot.report.annotated import Values
from sapannot.report.ranking import JUDGED, Tier, Verdict, is_assessed, judged


class Candidate(NamedTuple):
    """`row` has its text for each column, and `values` only those that were asked for."""

    index_in_batch: int
    verdict: Verdict
    row: tuple[str, ...]
    values: Values


def _given(columns: Sequence[str], texts: Sequence[str]) -> Values:
    return dict(compress(zip(columns, texts, strict=True), texts))


@lru_cache(1 << 14)
def _verdict(columns: tuple[str, ...], texts: tuple[str, ...]) -> Verdict | None:
    return judged(values) if is_assessed(values := _given(columns, texts)) else None


def candidates(
    fields: dict[str, Field], wanted: Sequence[str], everything: bool
) -> tuple[list[Candidate], int]:
    """Most alleles near an exon change no protein. Without `everything`, those are only counted."""
    judging = tuple(column for column in JUDGED if column in fields)
    texts = zip(*(text.column(fields[column]) for column in judging), strict=True)
    verdicts = list(map(_verdict, repeat(judging), texts))
    tiers = np.array([verdict.tier if verdict else 0 for verdict in verdicts])
    silent = (tiers == Tier.no_protein_change) & (not everything)
    if not len(chosen := np.flatnonzero((tiers > 0) & ~silent)):
        return [], int(silent.sum())
    columns = map(text.column, text.taken(list(fields.values()), chosen))
    table, at = dict(zip(fields, columns, strict=True)), chosen.tolist()
    wanted = [column for column in wanted if column in table]
    values = map(_given, repeat(wanted), zip(*map(table.get, wanted), strict=True))
    own, rows = filter(None, map(verdicts.__getitem__, at)), zip(*table.values(), strict=True)
    return list(map(Candidate, at, own, rows, values)), int(silent.sum())
