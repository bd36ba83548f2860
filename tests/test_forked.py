"""Forked workers keep the order, whatever the size of what they pass, and leave nothing behind."""

import os
import signal
import sys
from pickle import PickleBuffer

import pytest

import sapannot
from sapannot import forked

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks are used only on Linux")


def test_values_larger_than_the_shared_memory(monkeypatch):
    monkeypatch.setattr(forked, "_SHARED_BYTES", 4096)
    items = [bytes([n]) * size for n, size in enumerate([10, 3000, 200_000, 5, 9000, 1] * 3)]
    assert list(forked.forked_map(lambda item: 2 * item, items, 3)) == [2 * one for one in items]


def test_text_arrives_as_a_view_unless_it_is_too_large(monkeypatch):
    monkeypatch.setattr(forked, "_SHARED_BYTES", 4096)
    results = forked.forked_map(lambda size: [PickleBuffer(b"x" * size)] * 2, [9, 5000, 900], 2)
    found = [(type(one), bytes(one) + bytes(two)) for one, two in results]
    assert found == [(memoryview, b"x" * 18), (bytes, b"x" * 10_000), (memoryview, b"x" * 1800)]


def test_a_killed_worker_is_an_error():
    with pytest.raises(sapannot.SapannotError, match="a worker process died"):
        list(forked.forked_map(lambda _: os.kill(os.getpid(), signal.SIGKILL), range(9), 2))


def test_closing_stops_the_workers():
    results = forked.forked_map(lambda _: os.getpid(), range(100), 2)
    workers = next(results), next(results)
    results.close()
    for worker in workers:
        with pytest.raises(ProcessLookupError):
            os.kill(worker, 0)
