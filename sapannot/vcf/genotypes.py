"""Notes the records in one codon that a sample carries together, also across chunks."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from sapannot.arrays import expand_ranges
from sapannot.chunks import Chunk, text_of
from sapannot.consequence.alleles import Hits
from sapannot.consequence.effects import NOTE
from sapannot.vcf.byte_scan import NEWLINE, TAB
from sapannot.vcf.scan import RecordAlleles, Records

# Records count as neighbours up to this far apart: a codon has nine single-base changes.
REACH = 8


class Located(NamedTuple):
    records: Records
    alts: RecordAlleles
    hits: Hits
    line_count: int


def _carriers(chunk: Located, hit: np.ndarray, samples: int) -> np.ndarray:
    """Whether each sample's GT has the allele of each of some hits: (hits, samples)."""
    records, alt = chunk.records, chunk.hits.allele[hit]
    record, wanted = chunk.alts.record[alt], chunk.alts.number[alt, None] + 1
    data, start = records.bytes, records.info_bounds(record)[1]
    has_genotype = (data.take(start + 1, mode="clip") == ord("G")) & (
        data.take(start + 2, mode="clip") == ord("T")
    )
    if samples == 1:
        at = records.tabs.following(start + 1, 1)[0][:, None] + 1
    else:
        low, high = start.min(), records.ends[record].max()
        tabs = np.flatnonzero(data[low:high] == TAB) + low
        columns = expand_ranges(tabs.searchsorted(start) + 1, np.full(len(hit), samples))[1]
        at = tabs[columns].reshape(len(hit), samples) + 1
    carries, reading = np.zeros(at.shape, bool), np.repeat(has_genotype[:, None], samples, 1)
    number = np.zeros(at.shape, np.int16)
    while reading.any():
        byte = data.take(at, mode="clip")
        digit = byte - np.uint8(ord("0"))
        carries |= reading & (digit > 9) & (number == wanted)
        number = np.where(digit > 9, 0, number * 10 + digit)
        reading &= (byte != ord(":")) & (byte != TAB) & (byte != NEWLINE)
        at += 1
    return carries


class _Entries(NamedTuple):
    """Substitutions by their chunk, hit, record in the file, codon and position in it."""

    chunk: np.ndarray
    hit: np.ndarray
    record: np.ndarray
    codon: np.ndarray
    base: np.ndarray


def _entries(chunk: Located, number: int, records_before: int) -> np.ndarray:
    hits = chunk.hits
    hit = np.flatnonzero(hits.by_outcome([bool(outcome.changes) for outcome in hits.outcomes]))
    record = chunk.alts.record[hits.allele[hit]] + records_before
    codon = hits.transcript[hit] << 32 | hits.base[hit] // 3
    return np.stack([np.full(len(hit), number), hit, record, codon, hits.base[hit]])


def _pairs(entries: _Entries) -> tuple[np.ndarray, np.ndarray]:
    """The neighbouring entries at different bases of one codon."""
    order = np.argsort(entries.codon, kind="stable")
    codon, record, base = entries.codon[order], entries.record[order], entries.base[order]
    first, pairs = np.arange(len(order)), [np.empty((2, 0), np.intp)]
    for gap in range(1, len(order)):
        first = first[first + gap < len(order)]
        first = first[
            (codon[first + gap] == codon[first]) & (record[first + gap] <= record[first] + REACH)
        ]
        if not len(first):
            break
        apart = first[(base[first + gap] != base[first]) & (record[first + gap] != record[first])]
        pairs.append(np.stack([order[apart], order[apart + gap]]))
    one, other = np.concatenate(pairs, axis=1)
    return one, other


def _mark(chunks: dict[int, Located], entries: _Entries, samples: int) -> None:
    one, other = _pairs(entries)
    paired = np.zeros(len(entries.hit), bool)
    paired[one] = paired[other] = True
    carriers = np.zeros((len(paired), (samples + 7) // 8), np.uint8)
    for number, chunk in chunks.items():
        if len(rows := np.flatnonzero(paired & (entries.chunk == number))):
            carriers[rows] = np.packbits(_carriers(chunk, entries.hit[rows], samples), axis=1)
    together = (carriers[one] & carriers[other]).any(1)
    paired[:] = False
    paired[one[together]] = paired[other[together]] = True
    for number, chunk in chunks.items():
        chunk.hits.notes[entries.hit[paired & (entries.chunk == number)]] |= NOTE["shared_codon"]


def _edge(chunk: Chunk, last: bool) -> list[bytes]:
    """The first or the last REACH lines that are not blank."""
    text, size = text_of(chunk), 1 << 12
    while True:
        *lines, _ = bytes(text[-size:] if last else text[:size]).split(b"\n")
        whole = size >= len(text)
        lines = [line + b"\n" for line in lines[last and not whole :] if line.strip()]
        if whole or len(lines) >= REACH:
            return lines[-REACH:] if last else lines[:REACH]
        size *= 4


def with_neighbours(chunks: Iterable[Chunk]) -> Iterator[tuple[bytes, Chunk, bytes]]:
    """Each chunk between the records before and after it that may share a codon with its own."""
    before: list[bytes] = []
    ahead: deque[tuple[Chunk, list[bytes]]] = deque()
    for chunk in chain(chunks, [b""]):
        first = _edge(chunk, last=False)
        for _, after in ahead:
            after += first
        while ahead and (len(ahead[0][1]) >= REACH or not chunk):
            ready, after = ahead.popleft()
            yield b"".join(before), ready, b"".join(after[:REACH])
            before = [*before, *_edge(ready, last=True)][-REACH:]
        ahead.append((chunk, []))


def mark_shared_codons(chunks: Iterable[Located], samples: int) -> Iterator[Located]:
    """The same chunks, each held back until no later record can share a codon with its own."""
    if not samples:
        yield from chunks
        return
    held: dict[int, Located] = {}
    waiting, records = np.empty((len(_Entries._fields), 0), np.int64), 0
    for number, chunk in enumerate(chunks):
        held[number] = chunk
        waiting = np.concatenate([waiting, _entries(chunk, number, records)], axis=1)
        records += len(chunk.records)
        _mark(held, _Entries(*waiting), samples)
        waiting = waiting[:, _Entries(*waiting).record >= records - REACH]
        for ready in [n for n in held if n < _Entries(*waiting).chunk.min(initial=number + 1)]:
            yield held.pop(ready)
    yield from held.values()
