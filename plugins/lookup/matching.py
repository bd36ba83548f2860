"""Finds a batch's alleles in a source, reading only the regions that hold some."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from sapannot import AlleleBatch, AlleleIndex, DataError, Ranges

from .keys import OddValueError
from .source import Source

CONTIG_SHIFT = 32
# An index points at windows of this size, so a nearer region is reached no faster by seeking.
_READ_THROUGH = 1 << 14
# With fewer places in a region, reading it in bulk does not repay the cost of starting.
_DENSE = 300
_RECORDS_HELD = 2000
# For one of the source's keys: its index, some alleles by their numbers in the index, and values.
_Found = tuple[int, np.ndarray, np.ndarray]


class _Region(NamedTuple):
    """A contig by the source's name and by its place, and the places that are wanted on it."""

    contig: str
    origin: int
    near: Ranges


def _regions(source: Source, batch: AlleleBatch, near: Ranges) -> Iterator[_Region]:
    contigs, (start, end) = source.contigs(batch.assembly), near
    cuts = np.flatnonzero(start[1:] > end[:-1] + _READ_THROUGH) + 1
    for low, high in pairwise([0, *cuts.tolist(), len(start)]):
        if name := contigs.get(number := start.item(low) >> CONTIG_SHIFT):
            yield _Region(name, number << CONTIG_SHIFT, Ranges(start[low:high], end[low:high]))


def _in_bulk(source: Source, wanted: AlleleIndex, region: _Region) -> Iterator[_Found]:
    contig, origin, (start, end) = region
    for alleles in source.bulk_reader.alleles(contig, Ranges(start - origin, end - origin)):
        rows, found = wanted.find(alleles, origin)
        infos, numbers = alleles.infos(rows), alleles.number[rows]
        for index, key in enumerate(source.keys):
            having, texts, text = infos.distinct(key.name)
            yield index, found[having], key.of_texts(texts, text, numbers[having])


def _fetched(source: Source, region: _Region) -> Iterator[tuple[Any, ...]]:
    """For each ALT of the records that touch a wanted place: the place, REF, ALT and values."""
    contig, origin, near = region
    starts, ends, at = near.start.tolist(), [*near.end.tolist(), 1 << 62], 0
    starts.append(ends[-1])
    for record in source.reader(f"{contig}:{starts[0] - origin + 1}-{ends[-2] - origin}"):
        place, ref = origin + record.start, record.REF
        while ends[at] <= place:
            at += 1
        if starts[at] < place + len(ref):
            info = record.INFO
            for number, alt in enumerate(record.ALT):
                yield place, ref, alt, *[key.of(info.get(key.name), number) for key in source.keys]


def _by_records(
    source: Source, wanted: AlleleIndex, regions: Iterable[_Region]
) -> Iterator[_Found]:
    alleles = chain.from_iterable(_fetched(source, region) for region in regions)
    # cyvcf2 warns of each contig that has no records.
    warnings.filterwarnings("ignore", "no intervals found")
    try:
        while some := list(islice(alleles, _RECORDS_HELD)):
            places, refs, alts, *columns = zip(*some, strict=True)
            rows, found = wanted.find_spelled(places, refs, alts)
            for index, (key, values) in enumerate(zip(source.keys, columns, strict=True)):
                yield index, found, key.array(values)[rows]
    except Exception as error:
        if type(error) is not Exception:
            raise
        # That is all that cyvcf2 raises for a record that htslib cannot read.
        raise DataError(f"{source.path}: cut short or corrupt: {error}") from None


def _found(source: Source, wanted: AlleleIndex, regions: Iterable[_Region]) -> Iterator[_Found]:
    left = []
    for region in regions:
        if source.is_text and len(region.near.start) >= _DENSE:
            # What is odd is left to htslib, which either reads it or says why not.
            with suppress(DataError, OddValueError):
                yield from list(_in_bulk(source, wanted, region))
                continue
        left.append(region)
    yield from _by_records(source, wanted, left)


def looked_up(source: Source, batch: AlleleBatch, wanted: AlleleIndex) -> dict[str, np.ndarray]:
    """Where the source has an allele twice, the first record with a value counts."""
    if not wanted.count:
        return {}
    columns = [key.array([None]).repeat(wanted.count) for key in source.keys]
    regions = _regions(source, batch, wanted.near)
    for index, alleles, values in reversed(list(_found(source, wanted, regions))):
        known = np.flatnonzero(values.astype(bool) if values.dtype == object else values == values)
        alleles, first = np.unique(alleles[known], return_index=True)
        columns[index][alleles] = values[known[first]]
    result = {key.column.name: key.array([None]).repeat(len(batch)) for key in source.keys}
    for full, values in zip(result.values(), columns, strict=True):
        full[wanted.rows] = values[wanted.number]
    return result
