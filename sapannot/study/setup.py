"""What a study runs on."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sapannot.learn.labels import Labelled
from sapannot.learn.sampling import portable
from sapannot.learn.selection import Learner
from sapannot.learn.train import fit_features
from sapannot.plugin.base import Column, TrainingSet
from sapannot.plugin.registry import Registry
from sapannot.runners import Workers
from sapannot.scoring.features import Features


class Setup(NamedTuple):
    """`share` is the part of the paper's sample to draw, and `search` the size of each search."""

    labelled: Labelled
    registry: Registry
    workers: Workers
    seed: int
    share: float
    search: Mapping[str, int]

    def column(self, name: str) -> Column:
        """A numeric column, named as `plugin.column`, of a plugin that is not fitted."""
        (column,) = Features(self.registry, self.labelled.batch.pack).select([name])
        return column

    def table(self, patterns: Sequence[str], data: Labelled, training: np.ndarray) -> TrainingSet:
        """Some columns for all of `data`, with their plugins fitted on the `training` rows."""
        table = fit_features(self.registry, patterns, data, training, self.seed)[1]
        return table._replace(columns=portable(table.columns), search=self.search)

    def learner(self, predictor: str) -> Learner:
        return Learner(self.registry, predictor)
