"""A record's own columns, for the tables that carry them beside the annotations."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sapannot.errors import UsageError
from sapannot.output import text
from sapannot.output.table import as_text
from sapannot.output.text import Field, Part
from sapannot.vcf.header import Header
from sapannot.vcf.scan import FIXED_COLUMNS, RecordAlleles

_FIXED = {"ID": 2, "QUAL": 5, "FILTER": 6}
_NUMBERS = re.compile(r"-[\d.]+(e[-+]?\d+)?(,-?[\d.]+(e[-+]?\d+)?)*", re.IGNORECASE)


class Cells:
    """One record, split only as far as it is asked for."""

    def __init__(self, line: memoryview) -> None:
        self.columns = str(line, "utf-8", "replace").rstrip("\r").split("\t", FIXED_COLUMNS + 1)
        self._values: dict[tuple[int | None, str], list[str]] = {}

    @cached_property
    def _info(self) -> dict[str, str]:
        entries = (entry.partition("=") for entry in self.columns[FIXED_COLUMNS - 1].split(";"))
        return {key: value if equals else "1" for key, equals, value in entries}

    @cached_property
    def _samples(self) -> list[str]:
        return self.columns[-1].split("\t")

    def values(self, key: str, sample: int | None = None) -> list[str]:
        """Those of a sample's key, or else of an INFO key; none where it is missing."""
        if (sample, key) not in self._values:
            found = self._info
            if sample is not None:
                keys = self.columns[FIXED_COLUMNS].split(":")
                found = dict(zip(keys, self._samples[sample].split(":"), strict=False))
            value = found.get(key, ".").strip()
            self._values[sample, key] = [] if value in (".", "") else value.split(",")
        return self._values[sample, key]


def cells_of(alts: RecordAlleles, rows: np.ndarray) -> Iterator[tuple[Cells, int]]:
    """The record of each of some rows, and the number of its ALT from 0."""
    records, last = alts.source, -1
    for record, number in zip(alts.record[rows].tolist(), alts.number[rows].tolist(), strict=True):
        if record != last:
            cells, last = Cells(records.text[records.starts[record] : records.ends[record]]), record
        yield cells, number


def sample_number(header: Header, name: str) -> int:
    if name not in (names := header.sample_names):
        some = ", ".join(names[:8]) + ", ..." * (len(names) > 8)
        raise UsageError(f"the input has no sample {name!r}, only {some or 'none'}")
    return names.index(name)


class Carried(NamedTuple):
    """A column of the input: a fixed one without a `number`, or a key of INFO or of a sample."""

    name: str
    key: str
    number: str = ""
    sample: int | None = None

    def of(self, cells: Cells, alt: int) -> str:
        if not self.number:
            return cells.columns[_FIXED[self.key]]
        values = cells.values(self.key, self.sample)
        if self.number in ("A", "R"):
            reference = self.number == "R"
            values = values[:reference] + values[reference + alt : reference + alt + 1]
        return ",".join(values)


def carried_columns(
    header: Header, columns: Sequence[str], samples: Sequence[str]
) -> list[Carried]:
    """For names such as FILTER, INFO/DP and FORMAT/GT. Those of FORMAT come last, by sample."""
    found, formats, numbers = [], [], header.numbers
    for name in dict.fromkeys(columns):
        kind, _, key = name.partition("/")
        if name.upper() in _FIXED:
            found.append(Carried(name.lower(), name.upper()))
        elif kind not in ("INFO", "FORMAT") or not key:
            raise UsageError(f"--columns takes ID, QUAL, FILTER, INFO/KEY and FORMAT/KEY: {name!r}")
        elif name not in numbers and any(one.startswith(f"{kind}/") for one in numbers):
            raise UsageError(f"the input's header declares no {name}")
        elif kind == "INFO":
            found.append(Carried(f"info.{key}", key, numbers.get(name, ".")))
        else:
            formats.append(key)
    if formats and not header.samples:
        raise UsageError(f"the input has no samples, and so no FORMAT/{formats[0]}")
    chosen = [(name, sample_number(header, name)) for name in dict.fromkeys(samples)]
    for name, at in chosen or [
        (name, at) for at, name in enumerate(header.sample_names) if formats
    ]:
        for key in formats or ["GT"]:
            found.append(
                Carried(as_text(f"{name}.{key}"), key, numbers.get(f"FORMAT/{key}", "."), at)
            )
    return found


def carried_fields(
    columns: Sequence[Carried], alts: RecordAlleles, rows: np.ndarray
) -> list[Field]:
    codes = np.empty((len(rows), len(columns)), np.int32)
    numbered: list[dict[str, int]] = [{} for _ in columns]
    for row, (cells, alt) in enumerate(cells_of(alts, rows) if columns else ()):
        pairs = zip(columns, numbered, strict=True)
        codes[row] = [seen.setdefault(one.of(cells, alt), len(seen)) for one, seen in pairs]
    # A negative number stays a number; the table would quote it like any text with that sign.
    escaped = (
        [one if _NUMBERS.fullmatch(one) else as_text(one.replace("\0", " ")) for one in seen]
        for seen in numbered
    )
    return [[Part(text.objects(one), at)] for one, at in zip(escaped, codes.T, strict=True)]
