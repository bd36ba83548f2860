"""A trained model as data, and the scorer that runs it on a pack."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from sapannot.consequence.effects import NOTE
from sapannot.errors import DataError, UsageError
from sapannot.files import StrPath
from sapannot.pack.archive import MALFORMED, damaged, digest, read_archive, write_archive
from sapannot.pack.store import Pack
from sapannot.plugin.base import PredictorPlugin, State
from sapannot.plugin.batch import Substitutions
from sapannot.plugin.registry import Registry, blaming
from sapannot.scoring.calibration import Calibration
from sapannot.scoring.features import Features, feature_matrix, has_tracks

# Rows scored at a time: their features and hidden layers stay in the processor's cache.
BLOCK_ROWS = 16384


class Stage(NamedTuple):
    """One fitted predictor. `tracks` gives the origin of each track that it was trained on."""

    columns: list[str]
    tracks: dict[str, str]
    evidence: str | None
    state: State
    calibration: Calibration


class Model(NamedTuple):
    """A residue is scored by the first stage whose tracks it has. `fitted` holds the states of
    feature plugins, `genes` those trained on, `recipe` the training options, and `weights` those
    of the lines of evidence. No score depends on them, so they are no part of the digest.
    `needs` has the options and further tracks that it cannot score without."""

    predictor: str
    stages: list[Stage]
    fitted: dict[str, State]
    genes: np.ndarray
    recipe: dict[str, Any]
    digest: str = ""
    weights: State = MappingProxyType({})
    needs: Mapping[str, list[str]] = MappingProxyType({})

    def require(self, registry: Registry, pack: Pack) -> None:
        """Stop unless it has all that it was trained with, or can do without."""
        options = self.needs.get("options", ())
        if absent := " and ".join(f"--{one}" for one in options if not registry.settings.get(one)):
            raise UsageError(f"the model was trained with {absent}, and needs it to score")
        tracks = {*self.stages[-1].tracks, *self.needs.get("tracks", ())}
        if absent := ", ".join(sorted(tracks - {*pack.track_names})):
            raise DataError(f"the model needs tracks that the pack lacks: {absent}")

    def save(self, path: StrPath) -> None:
        groups: dict[str, Mapping[str, Any]] = {f"fitted.{k}": v for k, v in self.fitted.items()}
        for number, stage in enumerate(self.stages):
            groups[f"state.{number}"] = stage.state
            groups[f"calibration.{number}"] = stage.calibration._asdict()
        arrays = {f"{name}/{k}": v for name, group in groups.items() for k, v in group.items()}
        meta = {
            "predictor": self.predictor,
            "stages": [dict(zip(Stage._fields, stage[:3], strict=False)) for stage in self.stages],
            "fitted": list(self.fitted),
            "recipe": self.recipe,
            "digest": digest(arrays),
            "needs": dict(self.needs),
        }
        weights = {f"weights/{name}": array for name, array in self.weights.items()}
        write_archive(path, "model", meta, {**arrays, **weights, "genes": self.genes})

    @classmethod
    def load(cls, path: StrPath) -> "Model":
        meta, arrays = read_archive(path, "model")
        try:
            return cls._from_stored(meta, arrays)
        except MALFORMED as error:
            raise damaged(path, error) from None

    @classmethod
    def _from_stored(cls, meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> "Model":
        def group(name: str) -> dict[str, np.ndarray]:
            prefix = f"{name}/"
            return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}

        stages = [
            Stage(
                **stage,
                state=group(f"state.{n}"),
                calibration=Calibration(**group(f"calibration.{n}")),
            )
            for n, stage in enumerate(meta["stages"])
        ]
        names = [meta["predictor"], meta["digest"], stages[0].columns[0]]
        for stage in stages:
            names += [*stage.columns, *stage.tracks.keys(), *stage.tracks.values()]
            names += [stage.evidence or ""]
            stage.calibration.check()
        if not all(isinstance(name, str) for name in names):
            raise TypeError("a name is not text")
        fitted: dict[str, State] = {name: group(f"fitted.{name}") for name in meta["fitted"]}
        rest = arrays["genes"], meta["recipe"], meta["digest"], group("weights")
        return cls(meta["predictor"], stages, fitted, *rest, meta.get("needs", {}))


def _checked_by_digest(file: StrPath) -> Model:
    """A user's model may be older than checksums, but its digest covers all that scores."""
    model, arrays = Model.load(file), read_archive(file, "model").arrays
    scoring = {k: v for k, v in arrays.items() if k != "genes" and not k.startswith("weights/")}
    if digest(scoring) != model.digest:
        raise damaged(file, "its digest differs")
    return model


def choose_model(registry: Registry, predictor: str | None, file: StrPath | None) -> Model:
    """The model in a file, or else the one that ships with a predictor."""
    if predictor and file:
        raise UsageError("give a predictor or a model, not both")
    if file:
        return _checked_by_digest(file)
    name = predictor or "default"
    if not (file := registry.predictor(name).model):
        raise UsageError(f"{name} ships no model: run `sapannot train --predictor {name}`")
    return Model.load(file)


def shipped_models(registry: Registry) -> Iterator[Model]:
    files = (predictor.model for predictor in registry.predictors.values())
    return (Model.load(file) for file in files if file and file.exists())


def shipped_states(registry: Registry) -> dict[str, State]:
    """What feature plugins fitted for the shipped models, for runs whose model did not fit them."""
    models = reversed(list(shipped_models(registry)))
    return {name: state for model in models for name, state in model.fitted.items()}


def predict(predictor: PredictorPlugin, state: State, values: np.ndarray) -> np.ndarray:
    """A predictor's log-odds, held to its contract."""
    with blaming(predictor.name):
        log_odds = np.asarray(predictor.predict(state, values), np.float64)
        if log_odds.shape != (len(values),) or np.isnan(log_odds).any():
            raise ValueError(f"predict must give one number for each of {len(values)} rows")
    return log_odds.clip(-50, 50)


class Verdicts(NamedTuple):
    """Score and confidence in thousandths, ACMG strength and notes, each (rows,)."""

    score: np.ndarray
    confidence: np.ndarray
    acmg: np.ndarray
    notes: np.ndarray


class Scorer:
    """A model with the plugins and the pack that it needs."""

    def __init__(self, registry: Registry, pack: Pack, model: Model) -> None:
        self.pack, self.model = pack, model
        model.require(registry, pack)
        self.features = Features(registry, pack, model.fitted)
        self.predictor = registry.predictor(model.predictor)
        self.columns = [self.features.select(stage.columns) for stage in model.stages]
        self._evidence = [self.features.select(filter(None, [s.evidence])) for s in model.stages]
        self._notes = [self._stage_notes(number) for number in range(len(model.stages))]

    def _stage_notes(self, number: int) -> int:
        tracks, pack = self.model.stages[number].tracks, self.pack
        same = all(pack.track(t).origin == tracks[t] for t in tracks if t in pack.track_names)
        return (NOTE["reduced_model"] if number else 0) | (0 if same else NOTE["uncalibrated"])

    def stage_numbers(self, batch: Substitutions) -> np.ndarray:
        """The stage that scores each row."""
        numbers = np.full(len(batch), len(self.model.stages) - 1)
        for number in reversed(range(len(self.model.stages) - 1)):
            numbers[has_tracks(batch, self.model.stages[number].tracks)] = number
        return numbers

    def __call__(self, batch: Substitutions) -> Verdicts:
        verdicts = np.zeros((len(Verdicts._fields), len(batch)), np.int32)
        numbers = self.stage_numbers(batch)
        for number, stage in enumerate(self.model.stages):
            chosen = np.flatnonzero(numbers == number)
            for start in range(0, len(chosen), BLOCK_ROWS):
                rows = chosen[start : start + BLOCK_ROWS]
                block, calibration = batch[rows], stage.calibration
                values = feature_matrix(self.columns[number], block)
                score = calibration.score(predict(self.predictor, stage.state, values))
                evidence = [column.compute(block) for column in self._evidence[number]]
                depth = calibration.evidence_class(evidence[0]) if evidence else 0
                verdicts[0, rows], verdicts[1, rows] = score, calibration.confidence[depth, score]
                if self._notes[number]:
                    verdicts[3, rows] = self._notes[number]
                else:
                    verdicts[2, rows] = calibration.acmg[score]
        return Verdicts(*verdicts)
