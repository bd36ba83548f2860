"""Reads an input until its variants tell the assembly, and then again from its start."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from typing import IO

from sapannot.chunks import Chunk, LineCounter, bytes_of
from sapannot.consequence import detect
from sapannot.consequence.table import Consequences
from sapannot.errors import AssemblyError, DataError
from sapannot.genes.assembly import Assembly, Choice
from sapannot.genes.references import BY_REFERENCE

# For a chunk: how many records it has, and their consequences on each of some assemblies.
Probe = Callable[[bytes, Sequence[Assembly]], tuple[int, Sequence[Consequences]]]
_HELD_IN_MEMORY = 32 << 20


def _replay(spool: IO[bytes], sizes: list[int]) -> Iterator[bytes]:
    spool.seek(0)
    return map(spool.read, sizes)


def _fitting(wrong: Assembly, chunks: list[Chunk], probe: Probe) -> Assembly | None:
    """The pack's other assembly that some chunks are on, if there is one."""
    others = [Assembly(wrong.pack, name) for name in wrong.pack.assemblies if name != wrong.name]
    evidence = detect.Evidence([wrong, *others], "")
    with suppress(DataError):
        for chunk in chunks if others else ():
            evidence.add(*probe(bytes_of(chunk), [wrong, *others]))
            if (found := evidence.decide(final=False)) in others:
                return found
        return found if others and (found := evidence.decide(final=True)) in others else None
    return None


@contextmanager
def _naming_the_fit(
    assembly: Assembly, chunks: Iterator[Chunk], probe: Probe
) -> Iterator[Iterator[Chunk]]:
    """The same chunks. If they prove not to be on the assembly, the error names one that fits."""
    kept: list[Chunk] = []

    def keeping(chunk: Chunk) -> Chunk:
        # The first and the latest: to keep more would cost a pipe's reader memory.
        kept[1:] = [chunk]
        return chunk

    try:
        yield map(keeping, chunks)
    except AssemblyError as error:
        if other := _fitting(assembly, kept, probe):
            raise AssemblyError(f"{error}; it fits {other.name}") from None
        raise


@contextmanager
def choosing(
    choices: Sequence[Choice], chunks: Iterator[Chunk], probe: Probe, counter: LineCounter
) -> Iterator[tuple[Choice, Iterator[Chunk]]]:
    """The assembly and all the chunks. If several are possible, it reads ahead until it knows."""
    if len(choices) == 1:
        with _naming_the_fit(choices[0].assembly, chunks, probe) as watched:
            yield choices[0], watched
        return
    from tempfile import SpooledTemporaryFile

    assemblies = [choice.assembly for choice in choices]
    named = next((choice.assembly for choice in choices if choice.how == BY_REFERENCE), None)
    evidence, sizes, found = detect.Evidence(assemblies, counter.name, named), [], None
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
            choice = Choice(found, evidence.how(found))
        else:
            choice = Choice.standing_in(assemblies[0])
        yield choice, chain(_replay(spool, sizes), chunks)
