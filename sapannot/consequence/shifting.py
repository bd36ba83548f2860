"""Where else in a transcript's sequence an insertion or a deletion gives the same result."""

from collections.abc import Mapping
from typing import NamedTuple

from sapannot.genes.codons import IUPAC
from sapannot.genes.mapper import FLANK
from sapannot.genes.transcript import Transcript

_BASES_AT_A_TIME = 28


class Reach(NamedTuple):
    """By how many bases an indel can move one way: for certain, and if unknown bases allow it.
    `agreeing` counts the known bases that lie between the two."""

    certain: int
    possible: int
    agreeing: int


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
    steps = certain = agreeing = unknown = 0
    unit = unit if forward else unit[::-1]
    while True:
        low = edge + steps if forward else edge - steps - _BASES_AT_A_TIME
        bases = _bases(transcript, given, low, low + _BASES_AT_A_TIME)
        for base in bases if forward else reversed(bases):
            wanted = unit[steps % len(unit)]
            if base == wanted != "N":
                certain, agreeing = (certain, agreeing + 1) if unknown else (certain + 1, 0)
            elif (wanted == "N" or wanted in IUPAC[base]) and unknown < FLANK + len(unit):
                unknown += 1
            else:
                return Reach(certain, steps, agreeing)
            steps += 1
