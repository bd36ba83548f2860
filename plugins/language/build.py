"""Runs the encoder over a pack, and stores the language track and the predicted structure."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sapannot import Builder, DataError, Pack, UsageError, gene_folds, gene_names

from ..common.codebook import fit_codebook, quantise
from ..common.user_files import say
from ..conservation.track import TRACK as CONSERVATION
from .adjust import WEIGHTS, Adjuster
from .esm import Embeddings
from .fit import STRUCTURE_TEST_FOLD, fit_encoder
from .networks import RESIDUES, Encoder
from .targets import read_targets
from .track import FOLDS, LEVELS, SHAPES, TRACK

STRUCTURE = "structure"
_ACCESSIBILITY_STEPS = 14
_SAMPLED_PROTEINS = 1000
_ENCODER_OPTIONS = ("encoder-labels", "encoder-accessibility", "encoder-secondary")
_Tables = dict[str, np.ndarray]


class _Coder:
    """Gives each gene its log-odds from judges that have not seen it."""

    def __init__(self, pack: Pack, embeddings: Embeddings, tables: _Tables) -> None:
        self._pack, self._embeddings = pack, embeddings
        self._encoder = Encoder.from_tables(embeddings.width, tables)
        self._seen = np.isin(gene_names(pack), tables["genes"])
        self._folds = gene_folds(pack, FOLDS)

    def __call__(self, protein: int) -> tuple[np.ndarray, np.ndarray, _Tables]:
        """The level of each site; what each mutant adds, (length, 20); and the structure."""
        reading, sites = self._encoder.read(self._pack, self._embeddings, protein)
        fold = self._folds[protein] if self._seen[protein] else None
        log_odds = self._encoder.judge(sites, fold).numpy()
        changed = self._pack.residues[self._pack.span(protein), None] != np.arange(RESIDUES)
        mean = log_odds.mean(1, where=changed)
        level = np.abs(mean[:, None] - LEVELS).argmin(1)
        structure = {
            "rsa": 1
            + (reading.accessibility[:, 0].sigmoid() * _ACCESSIBILITY_STEPS).round().numpy(),
            "secondary": 1 + reading.secondary.argmax(1).numpy(),
        }
        return level, (log_odds - LEVELS[level, None]) * changed, structure


def _fit_shapes(pack: Pack, embeddings: Embeddings, tables: _Tables) -> np.ndarray:
    """(2, 20, 256, 20): the second table holds what the first leaves over."""
    sample = range(0, len(pack), len(pack) // _SAMPLED_PROTEINS + 1)
    coded = embeddings.threads.map(_Coder(pack, embeddings, tables), sample)
    rest = np.concatenate([rest for _, rest, _ in coded])
    residues, shapes = np.concatenate([pack.residues[pack.span(p)] for p in sample]), []
    for _ in SHAPES:
        shapes.append(fit_codebook(residues, rest).astype(np.float16))
        rest = quantise(shapes[-1], residues, rest)[1]
    return np.array(shapes)


def _new_encoder(builder: Builder, embeddings: Embeddings, settings: Mapping[str, Any]) -> _Tables:
    pack, targets = builder.pack, read_targets(builder.pack, settings)
    labels = np.bincount(targets.labelled.protein, minlength=len(pack))
    embeddings.compute(np.argsort(-labels / pack.lengths, kind="stable").tolist())
    tables = fit_encoder(pack, embeddings, list(range(len(pack))), targets).tables()
    seen = np.concatenate(
        [targets.labelled.protein, targets.scans[0].protein if targets.scans else []]
    )
    tables["genes"] = np.unique(gene_names(pack)[seen.astype(int)])
    return tables | {"shapes": _fit_shapes(pack, embeddings, tables)}


def build_tracks(builder: Builder, settings: Mapping[str, Any]) -> None:
    """With labels, fit a new encoder and code every protein. Without, the pack's own encoder codes
    the proteins that have a residue without a code."""
    pack, refit = builder.pack, any(name.startswith("encoder-") for name in settings)
    if refit and not all(name in settings for name in ("esm", *_ENCODER_OPTIONS)):
        raise UsageError(f"a new encoder needs --esm and --{', --'.join(_ENCODER_OPTIONS)}")
    if CONSERVATION not in pack.track_names:
        raise DataError("the language track needs the conservation track: give --homologs too")
    if refit:
        origins, proteins = dict.fromkeys((TRACK, STRUCTURE)), list(range(len(pack)))
        arrays = {name: builder.blank() for name in ("level", *SHAPES, "rsa", "secondary")}
        embeddings = Embeddings(builder, settings)
        tables = _new_encoder(builder, embeddings, settings)
    else:
        stored = {name: pack.track(name) for name in (TRACK, STRUCTURE)}
        if settings.get("esm") != stored[TRACK].meta["model"]:
            raise UsageError(
                f"the pack's encoder was fitted to --esm {stored[TRACK].meta['model']}; another"
                " model needs a new one, from --encoder-labels"
            )
        origins = {name: track.origin for name, track in stored.items()}
        tables = stored[TRACK].tables
        arrays = {k: v.copy() for track in stored.values() for k, v in track.residues.items()}
        wanting = pack.track(CONSERVATION).known(slice(None)) & (arrays["level"] == 0)
        proteins = np.flatnonzero(np.logical_or.reduceat(wanting, pack.starts[:-1])).tolist()
        embeddings = Embeddings(builder, settings)
        embeddings.compute(proteins)
    coder, shapes = _Coder(pack, embeddings, tables), tables["shapes"].astype(np.float32)
    for protein, (level, rest, codes) in zip(
        proteins, embeddings.threads.map(coder, proteins, "codes"), strict=True
    ):
        span = pack.span(protein)
        codes["level"] = (1 + level) * pack.track(CONSERVATION).known(span)
        for name, table in zip(SHAPES, shapes, strict=True):
            codes[name], rest = quantise(table, pack.residues[span], rest)
        for name, values in codes.items():
            arrays[name][span] = values
    if WEIGHTS in tables and proteins:
        if homologs := settings.get("adjust-homologs"):
            arrays["level"] = Adjuster(builder, arrays, shapes, homologs, proteins).levels(tables)
        else:
            say("without --adjust-homologs, the new codes lack the adjustment that the others have")
    structure = {name: arrays.pop(name) for name in ("rsa", "secondary")}
    meta = {
        "model": settings["esm"],
        "folds": FOLDS,
        "fold_of_gene": "CRC-32 of its name, modulo folds",
    }
    builder.add_track(TRACK, arrays, tables, meta, origins[TRACK])
    steps = np.array([np.nan, *np.linspace(0, 1, _ACCESSIBILITY_STEPS + 1)], np.float32)
    meta = {"unseen_fold": STRUCTURE_TEST_FOLD}
    builder.add_track(STRUCTURE, structure, {"rsa_values": steps}, meta, origins[STRUCTURE])
