"""The measured weights of the lines of evidence, as a model stores them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sapannot.plugin.base import State
from sapannot.plugin.registry import Registry
from sapannot.scoring.model import Model, shipped_models

# A class tells something if it is at least this many times as common on one side.
LEAST_RATIO = 1.25
# A line as `plugin.line`, and one of its classes.
Key = tuple[str, str]


class Weight(NamedTuple):
    """A class holds `harmful` of the `of_harmful` variants at which its line is known, and so for
    the neutral ones. `ratio` is the first share over the second, with its 95% interval."""

    harmful: int
    of_harmful: int
    neutral: int
    of_neutral: int
    ratio: float
    low: float
    high: float

    @property
    def telling(self) -> bool:
        return max(self.ratio, 1 / self.ratio) >= LEAST_RATIO and not self.low <= 1 <= self.high


class Weights(NamedTuple):
    """`variants` is the number of labels that were counted."""

    variants: int
    of: Mapping[Key, Weight]

    def stored(self) -> State:
        return {
            "variants": np.array([self.variants]),
            "keys": np.array([[part.encode() for part in key] for key in self.of], "S"),
            "counts": np.array([weight[:4] for weight in self.of.values()], np.int64),
            "ratios": np.array([weight[4:] for weight in self.of.values()], np.float64),
        }

    @classmethod
    def read(cls, stored: State) -> "Weights":
        rows = zip(*(stored[name].tolist() for name in ("keys", "counts", "ratios")), strict=True)
        of = {(line.decode(), kind.decode()): Weight(*n, *r) for (line, kind), n, r in rows}
        return cls(int(stored["variants"][0]), of)


def weights_for(registry: Registry, model: Model) -> Weights:
    """A model's own, or else those of the first shipped model that has any."""
    if model.weights:
        return Weights.read(model.weights)
    for shipped in shipped_models(registry):
        if shipped.weights:
            variants, of = Weights.read(shipped.weights)
            # The classes of a plugin that this model fitted itself are not those that were counted.
            same = {key: of[key] for key in of if key[0].partition(".")[0] not in model.fitted}
            return Weights(variants, same)
    return Weights(0, {})
