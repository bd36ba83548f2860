"""Maps a function over large items in forked processes, through shared memory. Linux only.

Threads would wait for each other, and a pipe costs as much as annotating what goes through it. In
CPU seconds with two jobs, ProcessPoolExecutor takes 1.56 against 1.11 for a compressed cohort, 3.8
against 3.3 for all-coding, and the same for a genome.
"""

import mmap
import os
import pickle
import signal
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from itertools import accumulate, cycle, pairwise
from tempfile import TemporaryFile
from typing import Any, NoReturn

from sapannot.errors import SapannotError

# With a second item waiting, a worker need not idle while its last result is written.
_ITEMS_EACH = 2
# Only the pages that are used take memory.
_SHARED_BYTES = 64 << 20


class _Slot:
    """Holds one value, for two processes that take turns. One that is too large goes to a file.

    Text in a `PickleBuffer` is not copied out again: it arrives as a view of the slot.
    """

    def __init__(self) -> None:
        self._memory, self.file = mmap.mmap(-1, _SHARED_BYTES), TemporaryFile()  # noqa: SIM115

    def put(self, value: Any) -> None:
        texts: list[memoryview] = []

        def is_copied(buffer: pickle.PickleBuffer) -> bool:
            if is_text := isinstance((view := buffer.raw()).obj, bytes):
                texts.append(view)
            return not is_text

        pickled = pickle.dumps(value, pickle.HIGHEST_PROTOCOL, buffer_callback=is_copied)
        parts = [memoryview(pickled), *texts]
        sizes = pickle.dumps(list(map(len, parts)))
        self._memory.seek(0)
        if len(sizes) + sum(map(len, parts)) <= len(self._memory):
            for part in (memoryview(sizes), *parts):
                self._memory.write(part)
            return
        # No pickle starts with 0.
        self._memory[0] = 0
        with open(self.file.fileno(), "wb", closefd=False) as file:
            file.seek(0)
            pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)

    def get(self) -> Any:
        if not self._memory[0]:
            with open(self.file.fileno(), "rb", closefd=False) as file:
                file.seek(0)
                return pickle.load(file)
        self._memory.seek(0)
        sizes, whole = pickle.load(self._memory), memoryview(self._memory)
        bounds = pairwise(accumulate(sizes, initial=self._memory.tell()))
        pickled, *texts = (whole[start:end] for start, end in bounds)
        return pickle.loads(pickled, buffers=texts)


class _Worker:
    """A byte on a pipe tells the other side that the next slot is its own."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._slots = [_Slot() for _ in range(_ITEMS_EACH)]
        self._to_fill, self._to_empty = cycle(self._slots), cycle(self._slots)
        tasks, results = os.pipe(), os.pipe()
        self._process = os.fork()
        self._pipes = (results[0], tasks[1]) if self._process else (tasks[0], results[1])
        for unused in {*tasks, *results} - {*self._pipes}:
            os.close(unused)
        if not self._process:
            self._serve(function)

    def _serve(self, function: Callable[[Any], Any]) -> NoReturn:
        """Until the parent goes or Ctrl-C comes. It must not return into the parent's code."""
        try:
            while True:
                item = self.receive()
                try:
                    result = function(item)
                except Exception as error:
                    result = error
                self.send(result)
        finally:
            os._exit(0)

    def send(self, value: Any) -> None:
        next(self._to_fill).put(value)
        # If the other side has died, `receive` says so.
        with suppress(BrokenPipeError):
            os.write(self._pipes[1], b".")

    def receive(self) -> Any:
        if not os.read(self._pipes[0], 1):
            raise SapannotError("a worker process died; it may have run out of memory")
        if isinstance(value := next(self._to_empty).get(), Exception):
            raise value
        return value

    def kill(self) -> None:
        os.kill(self._process, signal.SIGKILL)

    def close(self) -> None:
        os.waitpid(self._process, 0)
        for pipe in self._pipes:
            os.close(pipe)
        for slot in self._slots:
            slot.file.close()


def forked_map(
    function: Callable[[Any], Any], items: Iterable[Any], jobs: int
) -> Generator[Any, None, None]:
    """The results in order. The function is inherited, so it need not be fit to pickle.

    A result's `PickleBuffer`s hold only until the next result is asked for. Close the iterator to
    stop the workers early.
    """
    workers: list[_Worker] = []
    busy: deque[_Worker] = deque()
    try:
        for item, turn in zip(items, cycle(range(jobs))):
            if len(workers) < jobs:
                workers.append(_Worker(function))
            if len(busy) == jobs * _ITEMS_EACH:
                yield busy.popleft().receive()
            workers[turn].send(item)
            busy.append(workers[turn])
        while busy:
            yield busy.popleft().receive()
    finally:
        for worker in workers:
            worker.kill()
        for worker in workers:
            worker.close()
