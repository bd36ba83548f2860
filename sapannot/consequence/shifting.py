"""Where else in a transcript's sequence an insertion or a deletion gives the same result."""

from collections.abc import Mapping
from typing import NamedTuple

from sapannot.genes.codons import IUPAC
from sapannot.genes.transcript import Transcript

_BASES_AT_A_TIME = 16
# Most insertions copy the bases beside them, but each further unknown base agrees only by chance.
UNKNOWN_BEYOND_UNIT, MOST_UNKNOWN = 6, 300


class Reach(NamedTuple):
    """By how many bases an indel can move one way: for `certain`; as far as is `possible` if
    unknown bases allow it; and to the last known base that `agreed`. `agreeing` counts those beyond
    an unknown one."""

    certain: int = 0
    possible: int = 0
    agreed: int = 0
    agreeing: int = 0


def _bases(transcript: Transcript, given: Mapping[int, str], start: int, end: int) -> str:
    """All that is known of some loci, in IUPAC's letters. `given` has REF's bases by locus."""
    bases = transcript.inferred(start, end)
    for locus in range(start, end) if len(given) > end - start else given:
        if start <= locus < end and locus in given:
            bases = bases[: locus - start] + given[locus] + bases[locus - start + 1 :]
    return bases


def reach(
    transcript: Transcript, given: Mapping[int, str], unit: str, edge: int, forward: bool
) -> Reach:
    """How far the bases after or before the locus `edge` repeat the inserted or deleted `unit`."""
    steps = certain = agreed = agreeing = unknown = 0
    unit, most = (
        unit if forward else unit[::-1],
        min(len(unit) + UNKNOWN_BEYOND_UNIT, MOST_UNKNOWN),
    )
    while True:
        low = edge + steps if forward else edge - steps - _BASES_AT_A_TIME
        bases = _bases(transcript, given, low, low + _BASES_AT_A_TIME)
        for base in bases if forward else reversed(bases):
            wanted = unit[steps % len(unit)]
            steps += 1
            if base == wanted != "N":
                certain, agreed, agreeing = certain + (not unknown), steps, agreeing + bool(unknown)
            elif (wanted == "N" or wanted in IUPAC[base]) and unknown < most:
                unknown += 1
            else:
                return Reach(certain, steps - 1, agreed, agreeing)
