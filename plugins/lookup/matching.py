"""Finds a batch's alleles in a source, reading only the regions that hold some."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from sapannot import AlleleBatch, DataError, Ranges

from .source import Source

# An index points at windows of this size, so a nearer region is reached no faster by seeking.
_READ_THROUGH = 1 << 14
# The source may spell an indel this much further right than its own length.
_REPEAT_BASES = 100
_CONTIG_SHIFT = 32


def _wanted(batch: AlleleBatch) -> tuple[dict[tuple[int, str, str], list[int]], Ranges]:
    """The rows of each normalised allele, and the places at which its record may start."""
    single = np.flatnonzero((batch.place >= 0) & (batch.ref < 4))
    place, rows = batch.place[single], defaultdict(list)
    refs, alts = (np.frombuffer(b"ACGT", np.uint8)[c[single]] for c in (batch.ref, batch.alt))
    alleles = zip(place.tolist(), refs.tobytes().decode(), alts.tobytes().decode(), strict=True)
    for row, allele in (*zip(single.tolist(), alleles, strict=True), *batch.longer.items()):
        rows[allele].append(row)
    spans = [
        (at - 1, at + len(ref + alt) + _REPEAT_BASES) for at, ref, alt in batch.longer.values()
    ]
    low, high = np.array(spans, np.int64).reshape(-1, 2).T
    low += (low + 1) % (1 << _CONTIG_SHIFT) == 0
    return dict(rows), Ranges.merging(np.append(place, low), np.append(place + 1, high))


def _regions(source: Source, batch: AlleleBatch, near: Ranges) -> Iterator[tuple[int, str]]:
    """The place of each region's contig, and the region as htslib spells it."""
    contigs = source.contigs(batch.assembly)
    starts, ends = Ranges.merging(near.start, near.end + _READ_THROUGH)
    for start, end in zip(starts.tolist(), (ends - _READ_THROUGH).tolist(), strict=True):
        if name := contigs.get(number := start >> _CONTIG_SHIFT):
            origin = number << _CONTIG_SHIFT
            yield origin, f"{name}:{start - origin + 1}-{end - origin}"


def _matches(source: Source, batch: AlleleBatch) -> Iterator[tuple[list[int], Any, int]]:
    """Some rows, the INFO of their record, and the number of their ALT in it."""
    rows, near = _wanted(batch)
    if not rows:
        return
    starts, reader = set(near.places().tolist()), source.reader
    for origin, region in _regions(source, batch, near):
        for record in reader(region):
            place, ref = origin + record.start, record.REF
            if place in starts or (
                len(ref) > 1 and not starts.isdisjoint(range(place, place + len(ref)))
            ):
                for number, alt in enumerate(record.ALT):
                    found = rows.get((place, ref, alt))
                    if not found and (len(ref) + len(alt) > 2 or alt > "Z"):
                        found = rows.get(batch.normalised(place, ref.upper(), alt.upper()))
                    if found:
                        yield found, record.INFO, number


def looked_up(source: Source, batch: AlleleBatch) -> dict[str, dict[int, Any]]:
    """Where the source has an allele twice, the first record with a value counts."""
    columns = [(key, dict[int, Any]()) for key in source.keys]
    # cyvcf2 warns of each contig that has no records.
    warnings.filterwarnings("ignore", "no intervals found")
    try:
        for rows, info, alt in _matches(source, batch):
            for key, values in columns:
                value = info.get(key.name)
                # Most are one number, for the only ALT.
                if value is not None and not (type(value) is float and key.first == alt == 0):
                    value = key.of(value, alt)
                for row in rows if value is not None else ():
                    values.setdefault(row, value)
    except Exception as error:
        if type(error) is not Exception:
            raise
        # That is all that cyvcf2 raises for a record that htslib cannot read.
        raise DataError(f"{source.path}: cut short or corrupt: {error}") from None
    return {key.column.name: values for key, values in columns}
