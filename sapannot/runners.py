"""One interface to run tasks in this thread, in several, in processes or on a Dask cluster."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import ExitStack, closing, contextmanager
from typing import Any, TypeVar

from sapannot.errors import DataError, UsageError
from sapannot.progress import progress_bar

# Elsewhere a fork is not safe, and threads take its place.
_CAN_FORK = sys.platform == "linux"
Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers:
    """Maps a function over items, in order, with a bounded number of tasks under way."""

    def __init__(self, executor: Any = None, count: int = 1) -> None:
        self._executor, self.count = executor, count

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], title: str = ""
    ) -> Iterator[Result]:
        """The results in the order of the items. A `title` shows a progress bar."""
        total = len(items) if isinstance(items, Sized) else None
        with progress_bar(title, total, wanted=bool(title)) as bar:
            for result in self._results(function, items):
                bar.update(1)
                yield result

    def _results(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        if self._executor is None:
            yield from map(function, items)
            return
        pending: deque[Any] = deque()
        for item in items:
            pending.append(self._executor.submit(function, item))
            if len(pending) > self.count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


class _Forks(Workers):
    """Forks anew for each map. `running` stops the workers of one that was left unfinished."""

    def __init__(self, running: ExitStack, count: int) -> None:
        super().__init__(count=count)
        self._running = running

    def _results(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        from sapannot.forked import forked_map

        return self._running.enter_context(closing(forked_map(function, items, self.count)))


@contextmanager
def open_workers(
    jobs: int = 1, scheduler: str | None = None, processes: bool = False, forks: bool = False
) -> Iterator[Workers]:
    """Workers on a cluster if `scheduler` is given, or else `jobs` threads, processes or forks."""
    if scheduler:
        with _connect(scheduler) as client:
            threads = sum(client.nthreads().values())
            yield Workers(client.get_executor(pure=False), 2 * max(threads, 1))
    elif jobs == 1:
        yield Workers()
    elif forks and _CAN_FORK:
        with ExitStack() as running:
            yield _Forks(running, jobs)
    else:
        executor = _processes(jobs) if processes else _threads(jobs)
        try:
            yield Workers(executor, jobs)
        finally:
            executor.shutdown(cancel_futures=True)


def _threads(jobs: int) -> Any:
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(jobs)


def _processes(jobs: int) -> Any:
    import multiprocessing
    import signal
    from concurrent.futures import ProcessPoolExecutor

    # Ctrl-C ends a worker at once and without a traceback; the parent reports it.
    quiet = (signal.SIGINT, signal.SIG_DFL)
    return ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), signal.signal, quiet)


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError('--scheduler needs Dask: install sapannot as ".[cluster]"') from None
    try:
        return Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DataError(f"no Dask scheduler answers at {scheduler}: {error}") from None
