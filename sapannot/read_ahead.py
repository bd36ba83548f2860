"""Reads an input until its variants tell the assembly, and then again from its start."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import IO

from sapannot.chunks import Chunk, LineCounter, bytes_of
from sapannot.consequence import detect
from sapannot.consequence.table import Consequences
from sapannot.genes.assembly import Assembly, Choice

# For a chunk: how many records it has, and their consequences on each of some assemblies.
Probe = Callable[[bytes, Sequence[Assembly]], tuple[int, Sequence[Consequences]]]
_HELD_IN_MEMORY = 32 << 20


def _replay(spool: IO[bytes], sizes: list[int]) -> Iterator[bytes]:
    spool.seek(0)
    return map(spool.read, sizes)


@contextmanager
def choosing(
    choices: Sequence[Choice], chunks: Iterator[Chunk], probe: Probe, counter: LineCounter
) -> Iterator[tuple[Choice, Iterator[Chunk]]]:
    """The assembly and all the chunks. If several are possible, it reads ahead until it knows."""
    if len(choices) == 1:
        yield choices[0], chunks
        return
    from tempfile import SpooledTemporaryFile

    assemblies = [choice.assembly for choice in choices]
    evidence, sizes, found = detect.Evidence(assemblies, counter.name), [], None
    ahead = LineCounter(counter.name, counter.lines)
    with SpooledTemporaryFile(_HELD_IN_MEMORY) as spool:
        for chunk in map(bytes_of, chunks):
            sizes.append(spool.write(chunk))
            with ahead.naming_errors():
                evidence.add(*probe(chunk, assemblies))
            ahead.lines += chunk.count(b"\n")
            if found := evidence.decide(final=False):
                break
        if found := found or evidence.decide(final=True):
            choice = Choice(found, "REF agreement")
        else:
            choice = Choice.standing_in(assemblies[0])
        yield choice, chain(_replay(spool, sizes), chunks)
