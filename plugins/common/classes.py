"""Ways to name the class of each row, for lines of evidence."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from sapannot import Substitutions

Classify = Callable[[Substitutions, np.ndarray], np.ndarray]


def flagged(yes: str, no: str = "") -> Classify:
    return lambda _, flag: np.where(flag == 1, yes, no)


def binned(values: np.ndarray, edges: Sequence[float], names: Sequence[str]) -> np.ndarray:
    """An edge is the least value of the next class."""
    return np.array(names)[np.searchsorted(edges, values, "right")]


def ranges(edges: Sequence[float], words: str) -> list[str]:
    """Names for `binned` that give the edges, in place of the braces in `words`."""
    inner = (f"{low:g} to under {high:g}" for low, high in pairwise(edges))
    limits = (f"under {edges[0]:g}", *inner, f"at least {edges[-1]:g}")
    return [words.format(limit) for limit in limits]
