"""Reads which haplotypes of each sample have an allele, for the few alleles that share a codon."""

import zlib
from collections.abc import Sequence

import numpy as np

from sapannot.arrays import expand_ranges, offsets_of
from sapannot.consequence.joint import Genotypes
from sapannot.consequence.table import NONE
from sapannot.vcf.byte_scan import NEWLINE, RETURN, TAB
from sapannot.vcf.scan import RecordAlleles, Records

_ENDS_GT = np.zeros(256, bool)
_ENDS_GT[[ord(":"), TAB, NEWLINE, RETURN]] = True


def _sample_starts(
    records: Records, record: np.ndarray, start: np.ndarray, samples: int
) -> np.ndarray:
    """Where each sample of some records starts, given the tab before FORMAT: (records, samples)."""
    if samples <= 8:
        return np.array(records.tabs.following(start + 1, samples)).T + 1
    low, high = start.min(), records.ends[record].max()
    tabs = np.flatnonzero(records.bytes[low:high] == TAB) + low
    columns = expand_ranges(tabs.searchsorted(start) + 1, np.full(len(record), samples))[1]
    return tabs[columns].reshape(len(record), samples) + 1


def _read_gt(data: np.ndarray, at: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, ...]:
    """`copies`, `every` and `missing` of the GT values that start at `at`, and whether each is
    phased. A byte of every value is read at a time."""
    copies, every = np.zeros((2, *at.shape), np.uint8)
    missing, unphased = np.zeros((2, *at.shape), bool)
    reading, number, haplotype = (
        ~missing,
        np.full(at.shape, NONE, np.int32),
        np.ones(at.shape, np.uint8),
    )
    # VCF 4.4 may put a mark before the first haplotype too.
    at = at + (((mark := data.take(at, mode="clip")) == ord("/")) | (mark == ord("|")))
    while reading.any():
        byte = data.take(at, mode="clip")
        digit, last = byte - np.uint8(ord("0")), _ENDS_GT[byte]
        ending = reading & (last | (byte == ord("/")) | (byte == ord("|")))
        every |= haplotype * ending
        copies |= haplotype * (ending & (number == wanted))
        missing |= ending & (number == NONE)
        unphased |= reading & (byte == ord("/"))
        haplotype <<= ending
        number = np.where(digit > 9, NONE, np.maximum(number, 0) * 10 + digit)
        reading &= ~last
        at += 1
    return copies, every, missing, ~unphased


def _phase_sets(
    records: Records, found: Genotypes, row: int, keys: list[bytes], starts: np.ndarray, end: int
) -> None:
    """Sets the phase of a row's heterozygous samples from PS, or from GATK's PGT and PID."""
    ends = [*(starts[1:] - 1).tolist(), end]
    for sample in np.flatnonzero(
        (found.copies[row] != 0) & (found.copies[row] != found.every[row])
    ).tolist():
        cell = bytes(records.text[starts[sample] : ends[sample]]).rstrip()
        values = dict(zip(keys, cell.split(b":"), strict=False))
        if found.phase[row, sample] != NONE:
            name = values.get(b"PS", b".")
            name = values.get(b"PID", b".").partition(b"_")[0] if name == b"." else name
        elif values.get(b"PGT") in (b"0|1", b"1|0") and values.get(b"PID", b".") != b".":
            # Such an id starts with the position that PS has where GT is phased too.
            name, found.copies[row, sample] = (
                values[b"PID"].partition(b"_")[0],
                1 + (values[b"PGT"] == b"0|1"),
            )
        else:
            continue
        found.phase[row, sample] = zlib.crc32(name) * (name != b".")


def _genotypes(alts: RecordAlleles, rows: np.ndarray, samples: int) -> Genotypes:
    records, record = alts.source, alts.record[rows]
    tab, data = records.info_bounds(record)[1], records.bytes
    starts = _sample_starts(records, record, tab, samples)
    copies, every, missing, phased = _read_gt(data, starts, alts.number[rows, None] + 1)
    formats = records.strings(tab + 1, starts[:, 0] - 1)
    kinds = {one: one.encode("latin-1").split(b":") for one in set(formats)}
    if absent := {one for one, keys in kinds.items() if keys[0] != b"GT"}:
        without = [one in absent for one in formats]
        copies[without], missing[without] = 0, True
    found = Genotypes(copies, every, missing, np.where(phased, 0, NONE), records.failed(record))
    if with_sets := {one for one, keys in kinds.items() if b"PS" in keys or b"PGT" in keys}:
        for row in (row for row, one in enumerate(formats) if one in with_sets):
            _phase_sets(
                records, found, row, kinds[formats[row]], starts[row], records.ends[record[row]]
            )
    return found


class SampleCalls:
    """The calls of the alleles of some chunks that follow each other, numbered in one sequence."""

    def __init__(self, parts: Sequence[RecordAlleles], samples: int) -> None:
        self._parts, self._samples = parts, samples
        self._first = offsets_of(np.array([len(part.record) for part in parts]))
        before = offsets_of(np.array([len(part.source) for part in parts]))
        self.record = np.concatenate([p.record + n for p, n in zip(parts, before, strict=False)])

    def genotypes(self, alleles: np.ndarray) -> Genotypes:
        split = np.split(alleles, alleles.searchsorted(self._first[1:-1]))
        found = [
            _genotypes(part, rows - first, self._samples)
            for part, rows, first in zip(self._parts, split, self._first, strict=False)
            if len(rows)
        ]
        return Genotypes._make(map(np.concatenate, zip(*found, strict=True)))
