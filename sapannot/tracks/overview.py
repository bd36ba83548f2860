"""Scores pooled over stretches of the genome, and the stored summary for wide views."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sapannot.arrays import run_starts
from sapannot.genes.assembly import Assembly
from sapannot.genes.places import Ranges
from sapannot.genes.settled import data_folder
from sapannot.pack.archive import read_archive, write_archive
from sapannot.runners import Workers
from sapannot.scoring.annotate import MISSING
from sapannot.scoring.model import Scorer
from sapannot.tracks.saturation import Saturation, batches, coding_blocks

# In a stored summary: a block that was not asked for.
_NOT_COMPUTED = -2
# A stored mean is in hundredths, which takes one byte.
_MEAN_STEP = 10


class Pooled(NamedTuple):
    """Stretches, ordered by start. Their mean score is `total / weight`, in thousandths as
    `highest` is. `rows` counts what was pooled, with a score or not."""

    start: np.ndarray
    end: np.ndarray
    highest: np.ndarray
    total: np.ndarray
    weight: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, start: np.ndarray, end: np.ndarray, scores: np.ndarray) -> "Pooled":
        """From scores, (stretches, any), some of which may be MISSING."""
        total, weight = scores.clip(0).sum(1), (scores >= 0).sum(1)
        return cls(start, end, scores.max(1), total, weight, np.ones(len(start), np.int64))

    @classmethod
    def joined(cls, parts: Iterable["Pooled"]) -> "Pooled":
        table = np.concatenate(
            [np.empty((len(cls._fields), 0), np.int64), *map(np.array, parts)], 1
        )
        return cls(*table[:, np.argsort(table[0], kind="stable")])

    @property
    def mean(self) -> np.ndarray:
        mean = np.rint(self.total / np.maximum(self.weight, 1)).astype(np.int64)
        return np.where(self.weight > 0, mean, MISSING)

    def grouped(self, keys: np.ndarray) -> "Pooled":
        """One stretch for each run of equal keys."""
        first = np.flatnonzero(run_starts(keys))
        steps = (np.minimum, np.maximum, np.maximum, np.add, np.add, np.add)
        return Pooled(*(step.reduceat(a, first) for step, a in zip(steps, self, strict=True)))

    def binned(self, start: int, end: int, bins: int) -> "Pooled":
        """At most `bins` stretches. Each belongs to the bin in which it starts."""
        return self.grouped((self.start - start).clip(0) * bins // (end - start))


def pooled_scores(scorer: Scorer, assembly: Assembly, places: np.ndarray) -> Pooled:
    """A stretch for each allele at some places, and for each residue whose codon is unknown."""
    saturation, parts = Saturation(scorer, assembly, places), []
    if snvs := saturation.snvs():
        scores = snvs.found.score_max[snvs.found.main, None]
        parts.append(Pooled.of(snvs.place, snvs.place + 1, scores))
    if residues := saturation.open_residues(every=False):
        parts.append(Pooled.of(residues.start, residues.end, residues.scores))
    return Pooled.joined(parts)


class Overview:
    """The highest and the mean score of each coding block, as stored for a model, if they are."""

    def __init__(self, scorer: Scorer, assembly: Assembly) -> None:
        self._scorer, self._assembly, self._blocks = scorer, assembly, coding_blocks(assembly)
        pack, model = scorer.pack, scorer.model
        self._name = f"summary-{assembly.name}-{model.predictor}.sap"
        tracks = sorted({t for stage in model.stages for t in stage.tracks} & {*pack.track_names})
        settings = sorted(scorer.features.registry.settings.items())
        self._made_of = [
            model.digest,
            assembly.digest,
            *(pack.track(track).origin for track in tracks),
            *(f"{name}={value}" for name, value in settings if value),
        ]
        self._highest = np.full(len(self._blocks.start), _NOT_COMPUTED, np.int16)
        self._mean = np.zeros(len(self._highest), np.uint8)
        #: Whether it was made before codons were settled that are in use now.
        self.other_codons = False
        for file in (pack.path / self._name, data_folder() / self._name):
            if file.is_file():
                self._load(file)

    def _load(self, file: Path) -> None:
        meta, arrays = read_archive(file, "summary")
        if meta["made_of"] == self._made_of:
            given = arrays["highest"] != _NOT_COMPUTED
            self._highest[given] = arrays["highest"][given]
            self._mean[given] = arrays["mean"][given]
            other = meta["codons"] != self._assembly.dna_sources
            self.other_codons = other or (self.other_codons and not given.all())

    def pooled(self, start: int, end: int) -> Pooled | None:
        """The blocks that overlap a range; None unless all of them are stored."""
        chosen = self._blocks.overlapping(start, end)
        low = self._blocks.start[chosen]
        high = self._blocks.end[chosen]
        highest = self._highest[chosen]
        if (highest == _NOT_COMPUTED).any():
            return None
        length = high - low
        stretches = (low, high, highest, length * self._mean[chosen] * _MEAN_STEP, length, length)
        return Pooled(*(column[highest >= 0] for column in stretches))

    def store(self, wanted: Ranges, workers: Workers, folder: Path | None = None) -> Path:
        """Score the blocks that overlap `wanted`, and write them with those already stored."""
        blocks = self._blocks
        if self.other_codons:
            self._highest[:] = _NOT_COMPUTED
        chosen = np.unique(blocks.end.searchsorted(wanted.start, "right"))
        self._highest[chosen] = MISSING
        places = batches(Ranges(blocks.start[chosen], blocks.end[chosen]))
        score = partial(pooled_scores, self._scorer, self._assembly)
        for pooled in workers.map(score, places, self._assembly.name):
            block = blocks.end.searchsorted(pooled.start, "right")
            pooled, block = pooled.grouped(block), block[run_starts(block)]
            self._highest[block] = pooled.highest
            self._mean[block] = np.rint(pooled.mean.clip(0) / _MEAN_STEP)
        file = (folder or data_folder()) / self._name
        file.parent.mkdir(parents=True, exist_ok=True)
        meta = {"made_of": self._made_of, "codons": self._assembly.dna_sources}
        write_archive(file, "summary", meta, {"highest": self._highest, "mean": self._mean})
        return file
