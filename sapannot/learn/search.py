"""Two searches for the fittest string of bits."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sapannot import __version__
from sapannot.errors import UsageError
from sapannot.progress import progress_bar
from sapannot.runners import Workers

Fitness = Callable[[np.ndarray], float]
CHECKPOINT_FILES = "search-*.jsonl"
_CROSSOVER, _TOURNAMENT = 0.6, 3


class Found(NamedTuple):
    """The fittest bits, their fitness, and the best fitness of each generation."""

    bits: np.ndarray
    fitness: float
    history: np.ndarray


class _Memory:
    """Measures each string once. A seeded search that is run again asks for the same strings, so
    a file of their fitness is all that it needs to resume."""

    def __init__(self, fitness: Fitness, workers: Workers, checkpoints: Path | None) -> None:
        self._fitness, self._workers, self._file = fitness, workers, None
        self._known: dict[str, float] = {}
        if checkpoints:
            import joblib

            checkpoints.mkdir(parents=True, exist_ok=True)
            problem = joblib.hash((__version__, fitness))
            self._file = checkpoints / CHECKPOINT_FILES.replace("*", problem)
            self._file.touch()
            for line in self._file.read_bytes().splitlines():
                # An interrupted run may have left half a line.
                with suppress(ValueError):
                    self._known.update(json.loads(line))

    def __call__(self, strings: np.ndarray) -> np.ndarray:
        keys = [np.packbits(bits).tobytes().hex() for bits in strings]
        new = {key: bits for key, bits in zip(keys, strings, strict=True) if key not in self._known}
        for key, value in zip(new, self._workers.map(self._fitness, new.values()), strict=True):
            self._known[key] = float(value)
            if self._file:
                with self._file.open("a") as file:
                    file.write("\n" + json.dumps({key: float(value)}))
        return np.array([self._known[key] for key in keys])


def _evolve(
    breed: Callable[[np.ndarray, np.random.Generator], np.ndarray],
    fitness: Fitness,
    length: int,
    *,
    population: int = 20,
    generations: int = 50,
    seed: int = 0,
    start: Sequence[np.ndarray] = (),
    workers: Workers = Workers(),  # noqa: B008
    checkpoints: Path | None = None,
) -> Found:
    """`breed` makes a generation from the one before it, (population, length), fittest first."""
    if population < max(2, len(start)):
        raise UsageError(f"a search needs a population of at least {max(2, len(start))}")
    random, measure = np.random.default_rng(seed), _Memory(fitness, workers, checkpoints)
    strings, history = random.random((population, length)) < 0.5, []
    strings[: len(start)] = np.reshape(start, (-1, length))
    with progress_bar("generations", generations + 1) as bar:
        for generation in range(generations + 1):
            strings = breed(strings, random) if generation else strings
            values = measure(strings)
            order = np.argsort(-values, kind="stable")
            strings = strings[order]
            history.append(values[order[0]])
            bar.update(1)
    return Found(strings[0], float(history[-1]), np.array(history))


def _sample_marginals(ranked: np.ndarray, random: np.random.Generator) -> np.ndarray:
    population, length = ranked.shape
    elite = ranked[: population // 2]
    # Without a margin, a bit on which a small elite happens to agree could never change again.
    margin = 1 / max(length, 2)
    chances = elite.mean(0).clip(margin, 1 - margin)
    return np.concatenate([elite, random.random((population - len(elite), length)) < chances])


def _cross_and_mutate(ranked: np.ndarray, random: np.random.Generator) -> np.ndarray:
    population, length = ranked.shape
    shape = (population - 1, length)
    mothers, fathers = ranked[random.integers(population, size=(_TOURNAMENT, 2, shape[0])).min(0)]
    crossed = (random.random((shape[0], 1)) < _CROSSOVER) & (random.random(shape) < 0.5)
    children = np.where(crossed, fathers, mothers) ^ (random.random(shape) < 1 / max(length, 2))
    return np.concatenate([ranked[:1], children])


def umda(fitness: Fitness, length: int, **options: Any) -> Found:
    """Maximise `fitness` over `length` booleans by the univariate marginal distribution algorithm.

    The fitter half of each generation lives on, and the rest is drawn from its bit frequencies.

    population, generations  20 and 50; the first, random generation is not counted
    seed                     the result depends on it, and not on the workers
    start                    strings to put into the first generation
    workers                  measure each generation; `fitness` must then be picklable
    checkpoints              a folder from which the same search resumes; it must be picklable too
    """
    return _evolve(_sample_marginals, fitness, length, **options)


def genetic_search(fitness: Fitness, length: int, **options: Any) -> Found:
    """Like `umda`, by tournaments, uniform crossover and mutation. The fittest string lives on."""
    return _evolve(_cross_and_mutate, fitness, length, **options)
