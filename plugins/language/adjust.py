"""Adjusts each site's level by what the judges do not see: rates of change, and exon junctions.

It is a logistic regression on top of the stored log-odds, so it needs no embeddings. As with the
judges, there is one for each fold, and a gene is adjusted by that which never saw its labels.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from sapannot import (
    Assembly,
    Builder,
    DataError,
    Pack,
    Substitutions,
    UsageError,
    gene_folds,
    read_labels,
)

from ..conservation.alignments import search, searched_alignments
from ..structure.track import PREDICTED
from .inputs import Protein, junctions_of, site_inputs, stored_log_odds
from .track import FOLDS, LEVELS, TRACK

#: The track's tables: each input's centre and spread, (2, inputs), and (FOLDS, inputs + 1).
SCALES, WEIGHTS = "adjustment.scales", "adjustment.weights"
_INPUT_LIMIT, _PENALTY, _NEWTON_STEPS = 6, 300, 20


def _standardised(inputs: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """With unknown as the mean, and a column of ones added."""
    values = np.nan_to_num((inputs - scales[0]) / scales[1]).clip(-_INPUT_LIMIT, _INPUT_LIMIT)
    return np.pad(values, ((0, 0), (0, 1)), constant_values=1)


def _regress(
    inputs: np.ndarray, offset: np.ndarray, labels: np.ndarray, protein: np.ndarray
) -> np.ndarray:
    """The weights of a penalised logistic regression, whose log-odds are added to `offset`."""
    # Well-studied genes would otherwise decide what is learnt.
    shares = (np.bincount(protein)[protein] + 20.0) ** -0.6
    shares *= len(labels) / 2 / np.bincount(labels, shares)[labels]

    def loss(weights: np.ndarray) -> float:
        against = (offset + inputs @ weights) * (1 - 2 * labels)
        return shares @ np.logaddexp(0, against) + _PENALTY / 2 * weights @ weights

    weights = np.zeros(inputs.shape[1], np.float32)
    for _ in range(_NEWTON_STEPS):
        chance = 0.5 + np.tanh((offset + inputs @ weights) / 2) / 2
        scaled = inputs * np.sqrt(shares * chance * (1 - chance), dtype=np.float32)[:, None]
        slope = (shares * (chance - labels)).astype(np.float32) @ inputs + _PENALTY * weights
        step = np.linalg.solve(scaled.T @ scaled + _PENALTY * np.eye(len(weights)), slope)
        # A whole step overshoots where the labels disagree much with the offset.
        weights = min(((weights - step / 2**n).astype(np.float32) for n in range(6)), key=loss)
    return weights


def _examples(
    pack: Pack, shapes: np.ndarray, task: tuple[Protein, np.ndarray, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The inputs and the stored log-odds of some substitutions in one protein."""
    protein, position, mutant = task
    level, added = stored_log_odds(pack, shapes, protein)
    return site_inputs(pack, shapes, protein)[position], level[position] + added[position, mutant]


def _adjusted(
    pack: Pack, shapes: np.ndarray, scales: np.ndarray, task: tuple[Protein, np.ndarray]
) -> tuple[int, np.ndarray]:
    """A protein's number and its new codes of levels."""
    protein, weights = task
    shift = _standardised(site_inputs(pack, shapes, protein), scales) @ weights
    codes = protein.codes["level"]
    moved = (codes + np.rint(shift / (LEVELS[1] - LEVELS[0]))).clip(1, len(LEVELS))
    return protein.number, np.where(codes > 0, moved, 0)


class Adjuster:
    """For some `proteins`, in order, whose codes in `arrays` are as the judges gave them."""

    def __init__(
        self,
        builder: Builder,
        arrays: Mapping[str, np.ndarray],
        shapes: np.ndarray,
        homologs: str,
        proteins: Sequence[int],
    ) -> None:
        self._builder, self._arrays, self._proteins = builder, arrays, proteins
        self._shapes = shapes.astype(np.float32)
        self._hits = search(builder, homologs, proteins, close=True)

    def _coded(self) -> Iterator[Protein]:
        pack = self._builder.pack
        assembly = Assembly(pack, pack.assemblies[0]) if pack.assemblies else None
        for number, homologs, _ in searched_alignments(pack, self._hits, self._proteins):
            codes = {name: array[pack.span(number)] for name, array in self._arrays.items()}
            if codes["level"].any():
                yield Protein(number, codes, homologs, junctions_of(assembly, number))

    def fit(self, batch: Substitutions, labels: np.ndarray) -> dict[str, np.ndarray]:
        """The tables, from those substitutions that have a code and the stored wild residue."""
        pack, rows = batch.pack, np.argsort(batch.protein, kind="stable")
        usable = (batch.wild == pack.residues[batch.residue]) & (
            self._arrays["level"][batch.residue] > 0
        )
        batch, labels = batch[rows[usable[rows]]], labels[rows[usable[rows]]]
        if not len(batch):
            raise DataError("--adjust-labels: none of them is at a site that has a language code")
        first = batch.protein.searchsorted(np.arange(len(pack) + 1))
        tasks = (
            (protein, batch.position[own], batch.mutant[own])
            for protein in self._coded()
            if len(own := np.arange(first[protein.number], first[protein.number + 1]))
        )
        found = self._builder.workers.map(
            partial(_examples, pack, self._shapes), tasks, "labelled sites"
        )
        inputs, offset = map(np.concatenate, zip(*found, strict=True))
        known = [np.ma.masked_invalid(column.astype(float)) for column in inputs.T]
        scales = np.array(
            [(one.mean(), one.std() + 1e-3) if one.count() else (0, 1) for one in known], np.float32
        ).T
        inputs, folds = _standardised(inputs, scales), gene_folds(pack, FOLDS)[batch.protein]
        weights = [
            _regress(*(part[folds != fold] for part in (inputs, offset, labels, batch.protein)))
            for fold in range(FOLDS)
        ]
        return {SCALES: np.ascontiguousarray(scales), WEIGHTS: np.array(weights)}

    def levels(self, tables: Mapping[str, np.ndarray]) -> np.ndarray:
        """The track's codes of levels, with those of the proteins adjusted."""
        pack, levels = self._builder.pack, self._arrays["level"].copy()
        folds = gene_folds(pack, FOLDS)
        tasks = ((protein, tables[WEIGHTS][folds[protein.number]]) for protein in self._coded())
        adjust = partial(_adjusted, pack, self._shapes, tables[SCALES])
        for protein, codes in self._builder.workers.map(adjust, tasks, "adjusting"):
            levels[pack.span(protein)] = codes
        return levels


def adjust_track(builder: Builder, homologs: str, label_files: Sequence[str]) -> None:
    """Fit the adjustment, and apply it to every protein of the pack."""
    pack, track = builder.pack, builder.pack.track(TRACK)
    if WEIGHTS in track.tables:
        raise UsageError("the pack's language track is adjusted already; a new encoder undoes that")
    labelled = read_labels(pack, label_files)
    arrays = {**track.residues, **pack.track(PREDICTED).residues}
    adjuster = Adjuster(builder, arrays, track.tables["shapes"], homologs, range(len(pack)))
    tables = adjuster.fit(labelled.batch, labelled.labels)
    # The levels are still log-odds at even priors, so models stay calibrated on the track.
    residues = track.residues | {"level": adjuster.levels(tables)}
    builder.add_track(TRACK, residues, track.tables | tables, track.meta, track.origin)
