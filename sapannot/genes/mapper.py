"""The one mapping between places in the genome and positions in transcripts.

A transcript is a list of blocks, in the order in which the gene is read. A block is an exon, unless
the genome has more or fewer bases there than the transcript: then the exon is cut into several, and
those whose positions are in doubt are not `aligned`.

A `base` is a 0-based position in the spliced transcript. A `distance` counts into the intron from
an exon's last base, or back from its first, and is 0 within the exon.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sapannot.arrays import expand_ranges, offsets_of, ranks

#: How many intronic bases beside each exon are annotated.
FLANK = 20


class Exons(NamedTuple):
    """The coding parts of blocks, as ranges of places, with the codon position of each one's first
    base as the gene is read."""

    transcript: np.ndarray
    start: np.ndarray
    end: np.ndarray
    base: np.ndarray


class Mapper:
    """Arrays by block. The blocks of transcript `t` start at `first_block[t]`.

    The index lists, in the order of the genome, the stretches in which alleles are annotated.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._arrays = arrays
        self.minus = arrays["minus"]
        self.cds_start, self.cds_end = arrays["cds_start"], arrays["cds_end"]
        self.length, self.aligned = arrays["block_length"], arrays["block_aligned"]
        #: The number of the block's exon, from 1.
        self.exon = arrays["block_exon"]

    # These take milliseconds, which a run should not spend on an assembly that it rules out.
    @cached_property
    def first_block(self) -> np.ndarray:
        return offsets_of(self._arrays["block_count"])

    @cached_property
    def start(self) -> np.ndarray:
        """The lowest place of each block."""
        return np.cumsum(self._arrays["block_step"])

    @cached_property
    def _along(self) -> np.ndarray:
        """The first base of each block, and the last one's end, with transcripts end to end."""
        along = np.zeros(len(self.length) + 1, np.int32)
        np.add(self.length, self._arrays["block_skip"], out=along[1:])
        return np.cumsum(along, out=along)

    @cached_property
    def _origin(self) -> np.ndarray:
        return self._along[self.first_block]

    @cached_property
    def _index(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The block, start and end of each entry, and the furthest end up to it."""
        block = np.cumsum(self._arrays["index_step"], dtype=np.intp)
        start = self.start.take(block)
        end = start + (self.length.take(block) + self._arrays["index_right"])
        start -= self._arrays["index_left"]
        return block, start, end, np.maximum.accumulate(end)

    @property
    def indexed(self) -> tuple[np.ndarray, np.ndarray]:
        """The start and the end of each stretch in which alleles are annotated."""
        return self._index[1:3]

    @property
    def indexed_blocks(self) -> np.ndarray:
        return self._index[0]

    def near(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The indexes of the ranges of places that overlap the index."""
        _, starts, _, reach = self._index
        return np.flatnonzero(ranks(reach, start, "right") < ranks(starts, end, "left"))

    def near_points(self, places: np.ndarray, reach: int) -> np.ndarray:
        """The same for ranges that reach equally far to either side of some places."""
        if not len(places) or (places[1:] < places[:-1]).any():
            return self.near(places - reach, places + reach + 1)
        _, starts, _, ends = self._index
        entries = slice(
            ends.searchsorted(places[0] - reach, "right"),
            starts.searchsorted(places[-1] + reach, "right"),
        )
        low, high = (
            places.searchsorted(starts[entries] - reach),
            places.searchsorted(ends[entries] + reach),
        )
        low[1:] = np.maximum(low[1:], high[:-1])
        return expand_ranges(low, high - low)[1]

    def overlaps(self, start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each pair of a range of places and a block whose entry in the index it overlaps."""
        blocks, starts, ends, reach = self._index
        first = ranks(reach, start, "right")
        index, entry = expand_ranges(first, np.maximum(ranks(starts, end, "left") - first, 0))
        keep = ends[entry] > start[index]
        return index[keep], blocks[entry[keep]]

    def transcript_of(self, block: np.ndarray) -> np.ndarray:
        return ranks(self.first_block, block, "right") - 1

    def first_base(self, transcript: np.ndarray | int, block: np.ndarray | slice) -> np.ndarray:
        return self._along[block] - self._origin[transcript]

    def transcript_lengths(self, transcript: Any) -> Any:
        return self._origin[transcript + 1] - self._origin[transcript]

    def transcript_length(self, transcript: int) -> int:
        return int(self.transcript_lengths(transcript))

    def introns(self, transcript: np.ndarray, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The lengths of the introns before and after some blocks; 0 where there is none."""
        start, length, found = self.start[block], self.length[block], []
        for step, end in (
            (-1, self.first_block[transcript]),
            (1, self.first_block[transcript + 1] - 1),
        ):
            other = np.where(block == end, block, block + step)
            after = self.start[other] - start - length
            found.append(np.maximum(after, start - self.start[other] - self.length[other]).clip(0))
        return found[0], found[1]

    def into_block(
        self, transcript: np.ndarray, block: np.ndarray, place: np.ndarray
    ) -> np.ndarray:
        """How far each place lies after its block's first base, as the gene is read."""
        from_left = place - self.start[block]
        return np.where(self.minus[transcript], self.length[block] - 1 - from_left, from_left)

    def block_at(self, transcript: np.ndarray, base: np.ndarray) -> np.ndarray:
        wanted = (self._origin[transcript] + base).astype(np.int32)
        block = ranks(self._along, wanted, "right") - 1
        return block.clip(self.first_block[transcript], self.first_block[transcript + 1] - 1)

    def to_genome(self, transcript: np.ndarray, base: np.ndarray) -> np.ndarray:
        """The place of each base; -1 where the genome lacks it."""
        block = self.block_at(transcript, base)
        along, length = base - self.first_base(transcript, block), self.length[block]
        place = self.start[block] + np.where(self.minus[transcript], length - 1 - along, along)
        return np.where(self.aligned[block] & (along >= 0) & (along < length), place, -1)

    def coding_places(self, transcript: int) -> np.ndarray:
        """The place of each base of a coding sequence, as the gene is read; or -1."""
        bases = np.arange(self.cds_start[transcript], self.cds_end[transcript])
        return self.to_genome(np.full(len(bases), transcript), bases)

    def coding_exons(self, transcripts: np.ndarray) -> Exons:
        """Those of some transcripts, each as the gene is read."""
        counts = self._arrays["block_count"][transcripts]
        owner, block = expand_ranges(self.first_block[transcripts], counts)
        transcript = transcripts[owner]
        first, length = self.first_base(transcript, block), self.length[block]
        low, high = (
            (at[transcript] - first).clip(0, length) for at in (self.cds_start, self.cds_end)
        )
        start = self.start[block] + np.where(self.minus[transcript], length - high, low)
        found = (transcript, start, start + high - low, first + low - self.cds_start[transcript])
        return Exons(*(column[(low < high) & self.aligned[block]] for column in found))
