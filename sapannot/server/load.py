"""Keeps light requests quick: heavy work takes turns, and long downloads are few."""

import threading
from collections.abc import Iterable, Iterator
from typing import Any

from flask import Response, current_app, g
from werkzeug.exceptions import ServiceUnavailable

# Each connection has a thread, since a client that stops reading holds on to one.
MOST_CONNECTIONS, MOST_DOWNLOADS = 100, 32
# What still counts as light: changes to score or list, and bytes to compute.
_LIGHT_CHANGES, _LIGHT_BYTES = 20_000, 1 << 20
# However short a segment is, it costs about as much as this many changes.
_LEAST_CHANGES = 1000
# More would be no faster, and each holds its reply in memory.
_LIGHT_AT_ONCE = 3
_RETRY_SECONDS = 10


class Load:
    """Python runs one thread at a time, so a light request waits for each heavy one that runs."""

    def __init__(self) -> None:
        self.heavy = threading.Lock()
        self.light = threading.BoundedSemaphore(_LIGHT_AT_ONCE)
        self.downloads = threading.BoundedSemaphore(MOST_DOWNLOADS)


def _load() -> Load:
    return current_app.extensions["sapannot_load"]


def _wait_for(turn: Any) -> None:
    if g.get("turn") is not turn:
        end_turn()
        turn.acquire()
        g.turn = turn


def start_turn() -> None:
    """Each request starts as a light one. Many at once would each fill the same caches."""
    _wait_for(_load().light)


def announce(changes: int) -> None:
    """Tell of work to come. Once that is much, the request waits among the heavy ones."""
    g.changes = g.get("changes", 0) + max(changes, _LEAST_CHANGES)
    if g.changes > _LIGHT_CHANGES:
        _wait_for(_load().heavy)


def end_turn(error: BaseException | None = None) -> None:
    if turn := g.pop("turn", None):
        turn.release()


def _in_turns(pieces: Iterator[bytes], load: Load) -> Iterator[bytes]:
    """The turn is given up while a piece is sent, which may take for ever."""
    while True:
        with load.heavy:
            piece = next(pieces, None)
        if piece is None:
            return
        yield piece


def computed_reply(pieces: Iterable[bytes], size: int) -> Response:
    """A reply of `size` bytes that are made as they are sent."""
    if size <= _LIGHT_BYTES:
        return Response(pieces)
    load = _load()
    if not load.downloads.acquire(blocking=False):
        message = f"{MOST_DOWNLOADS} long downloads are under way; ask for less, or try later"
        raise ServiceUnavailable(message, retry_after=_RETRY_SECONDS)
    response = Response(_in_turns(iter(pieces), load))
    response.call_on_close(load.downloads.release)
    return response
