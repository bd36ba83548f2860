"""Regions of an indexed text VCF as arrays, for plugins that want many of its records."""

import os
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from sapannot.arrays import objects, run_starts
from sapannot.errors import DataError, LineError
from sapannot.files import StrPath
from sapannot.genes.codons import NO_BASE
from sapannot.genes.places import Ranges
from sapannot.lists.strings import Strings, filled
from sapannot.vcf.indexed import fetched_chunks, open_tabix
from sapannot.vcf.region import Region
from sapannot.vcf.scan import FIXED_COLUMNS, RecordAlleles, Records

# Small enough for the cache, and to waste little beyond the end of a region.
_CHUNK_BYTES = 2 << 20
_SEMICOLON, _EQUALS = b";="


class Infos:
    """The INFO of some records, laid end to end."""

    def __init__(self, source: Records, records: np.ndarray) -> None:
        infos = Strings(source.bytes, *source.info_bounds(records))
        self._infos = filled(len(records), [(slice(None), [";", infos, ";"])])
        self._bytes = self._infos.data
        self._separators = np.flatnonzero(self._bytes == _SEMICOLON)

    def get(self, key: str) -> tuple[np.ndarray, list[bytes]]:
        """The indexes of those that have a key, and its text in each; a flag's is empty."""
        having, texts, index = self.distinct(key)
        return having, objects(texts).take(index).tolist()

    def distinct(self, key: str) -> tuple[np.ndarray, list[bytes], np.ndarray]:
        """The same, with the distinct texts and the index of each one's among them."""
        name, data, separators = key.encode(), self._bytes, self._separators
        entry = np.flatnonzero(data.take(separators + 1, mode="clip") == name[0])
        start = separators.take(entry)
        after = data.take(start + (len(name) + 1), mode="clip")
        alike = (after == _EQUALS) | (after == _SEMICOLON)
        for at, byte in enumerate(name[1:], 2):
            alike &= data.take(start + at, mode="clip") == byte
        entry = entry.compress(alike)
        start = separators.take(entry)
        owner = self._infos.start.searchsorted(start, "right") - 1
        # Of a repeated key, htslib takes the first.
        first = run_starts(owner)
        end = separators[entry[first] + 1]
        values = self._infos.between(np.minimum(start[first] + len(name) + 2, end), end)
        leaders, index = values.leaders()
        return owner[first], bytes(values[leaders].text).split(b"\n")[:-1], index


class VcfAlleles:
    """A row for each ALT of some records.

    position  0-based, of the record
    number    of the ALT in its record, from 0
    ref, alt  as in an `AlleleBatch`, but 4 for a single base's change that is spelled with padding
    """

    def __init__(self, source: Records, near: Ranges) -> None:
        self._source, position = source, source.positions - 1
        start, alt = source.ref_and_alt_starts()
        records = near.touch(position, position + (width := alt - start - 1))
        start, alt = start[records], alt[records]
        end = source.tabs.following(alt, 1)[0]
        self._alts = RecordAlleles(source, records, position[records], start, alt, end)
        self.position, self.number = position[self._alts.record], self._alts.number
        self.alleles = self._alts.alleles
        padded = (width != 1)[self._alts.record]
        self.ref, self.alt = (np.where(padded, NO_BASE, c) for c in self._alts.alleles[1:3])

    def spelled(self, rows: np.ndarray) -> list[list[str]]:
        """The REFs and the ALTs of some rows in order, as the file has them."""
        return self._alts.sites(rows)[2:]

    def infos(self, rows: np.ndarray) -> Infos:
        return Infos(self._source, self._alts.record[rows])


class RegionReader:
    """A BGZF VCF with an index. Each thread and process needs its own."""

    def __init__(self, path: StrPath) -> None:
        self._path = os.path.abspath(path)
        try:
            self._file = open_tabix(path)
        except (OSError, ValueError) as error:
            raise DataError(f"{path}: not an indexed VCF: {error}") from None

    @cached_property
    def _contigs(self) -> set[str]:
        return set(self._file.contigs)

    def alleles(self, contig: str, near: Ranges) -> Iterator[VcfAlleles]:
        """In batches, those of the records whose REF touches some ranges of 0-based positions. It
        reads all the way from the first range to the last."""
        if contig not in self._contigs or not len(near.start):
            return
        region = Region(contig, near.start.item(0), near.end.item(-1))
        try:
            for chunk in fetched_chunks(self._file, self._path, region, "\n", _CHUNK_BYTES):
                yield VcfAlleles(Records(chunk, FIXED_COLUMNS), near)
        except LineError as error:
            raise DataError(f"{self._path}: on {contig}: {error.cause}") from None
