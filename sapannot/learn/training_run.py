"""The run of `sapannot train`: from files of labels to a saved model and its accuracy."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sapannot.context import Context
from sapannot.files import display_name
from sapannot.learn.evaluate import held_out_verdicts
from sapannot.learn.folds import gene_folds
from sapannot.learn.labels import Labelled, map_labels, merge_labels
from sapannot.learn.metrics import auroc, mcc
from sapannot.learn.sampling import random_folds
from sapannot.learn.search import CHECKPOINT_FILES
from sapannot.learn.train import Recipe, train
from sapannot.learn.weigh import weighed
from sapannot.pack.store import shared_file
from sapannot.plugin.registry import Registry
from sapannot.runners import Workers
from sapannot.scoring.calibration import DELETERIOUS
from sapannot.scoring.model import Scorer

_NAMED = 5


class HeldOut(NamedTuple):
    """A model's accuracy on the folds that it was not fitted on."""

    auroc: float
    mcc: float


def training_labels(
    context: Context, paths: list[str], drop_conflicts: bool, say: Callable[[str], None]
) -> Labelled:
    """Those of some files, or else the embedded ones. It says which lines are left out."""
    tables = [map_labels(context, path) for path in paths or [str(shared_file("humsavar.tsv.gz"))]]
    for path, table in zip(paths, tables, strict=False):
        for cause, lines in table.lines.items():
            more = f" and {len(lines) - _NAMED:,} more" if len(lines) > _NAMED else ""
            named = ", ".join(map(str, lines[:_NAMED]))
            say(f"{display_name(path)}: left out, {cause}: line {named}{more}")
    data = merge_labels(tables, drop_conflicts or not paths)
    say(f"training on {data.report()}")
    return data


def _folds(data: Labelled, recipe: Recipe) -> np.ndarray:
    if recipe.split == "genes":
        return gene_folds(data.batch.pack, recipe.folds)[data.batch.protein]
    rows = np.arange(len(data.labels))
    return random_folds(rows, recipe.folds, np.random.default_rng(recipe.seed))


def train_to_file(
    registry: Registry,
    data: Labelled,
    recipe: Recipe,
    output: str,
    workers: Workers,
    say: Callable[[str], None],
) -> HeldOut:
    """Searches keep their progress beside `output` until the model is saved."""
    folds, checkpoints = _folds(data, recipe), Path(f"{output}.search").absolute()
    if checkpoints.is_dir():
        say(f"resuming the searches in {checkpoints}")
    model, fold_models = train(registry, data, recipe, workers, folds, checkpoints)
    weighed(registry, model, data, recipe.seed, say).save(output)
    for file in checkpoints.glob(CHECKPOINT_FILES):
        file.unlink()
    with suppress(OSError):
        checkpoints.rmdir()
    if recipe.select:
        say(f"selected {', '.join(model.stages[0].columns)}")
    scorers = [Scorer(registry, data.batch.pack, one) for one in fold_models]
    scores = held_out_verdicts(scorers, folds, data.batch).score
    return HeldOut(auroc(data.labels, scores), mcc(data.labels, scores >= DELETERIOUS))
