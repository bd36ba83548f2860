"""Motifs around training variants, from Chen et al., and the motifs that users give."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np

from sapannot import (
    Builder,
    Column,
    Evidence,
    FeaturePlugin,
    Option,
    State,
    Substitutions,
    hookimpl,
)

from ..common.tags import listed, set_numbers
from .names import COUNTS, REACH, TRACK

_FILES = "a MEME motif file, prosite.dat, or a list of PROSITE patterns"


def _unknown(batch: Substitutions) -> np.ndarray:
    return np.full(len(batch), np.nan)


def _no_matches(batch: Substitutions) -> np.ndarray:
    return np.full((2, len(batch)), "", object)


class Motif(FeaturePlugin):
    name = "motif"
    description = "motifs found around training variants, and those that --motifs gives"
    options = (Option("motifs", _FILES, many=True), Option("motifs", _FILES, build=True, many=True))

    def fit(self, batch: Substitutions, labels: np.ndarray, seed: int) -> State:
        from .fitted import fit_motifs

        return fit_motifs(batch, labels)

    def build(self, builder: Builder) -> None:
        from .matching import build_track

        build_track(builder, self.settings["motifs"])

    @cached_property
    def _consensus(self) -> dict[str, str]:
        names, consensus = (map(str, self.state.get(key, ())) for key in ("names", "consensus"))
        return dict(zip(names, consensus, strict=True))

    def _fitted_columns(self) -> Iterator[Column]:
        from .fitted import pair_tables, presence

        found = list(self._consensus)
        if found:
            present = partial(presence, pair_tables(self.state), self.state["thresholds"])

        def flag(number: int, batch: Substitutions) -> np.ndarray:
            return batch.per_site(present)[:, number]

        for kind, count in COUNTS.items():
            for name in (f"{kind}_{number}" for number in range(1, count + 1)):
                motif = self._consensus.get(name, "A motif")
                about = f"{motif}, found around {kind} variants, lies within {REACH} residues"
                compute = partial(flag, found.index(name)) if name in found else _unknown
                yield Column(name, "flag", about, compute)

    def _given_columns(self) -> Iterator[Column]:
        paths = self.settings.get("motifs", ())
        names: Callable[[Substitutions], np.ndarray] = _no_matches
        if paths or TRACK in self.pack.track_names:
            from .matching import effects, motifs_in, read_files, stored_files

            given, stored = map(motifs_in, (read_files(paths), stored_files(self.pack)))
            names = partial(effects, given, stored)

        def text(kind: int, batch: Substitutions) -> np.ndarray:
            return batch.shared(names)[kind]

        def flag(kind: int, batch: Substitutions) -> np.ndarray:
            known = bool(paths) | (set_numbers(batch.pack, TRACK, batch.residue) > 0)
            return np.where(known, text(kind, batch) != "", np.nan)

        yield Column("match", "flag", "The site is in a match of a given motif", partial(flag, 0))
        yield Column("matches", "text", "The motifs that match there", partial(text, 0))
        yield Column("destroyed", "flag", "The change destroys such a match", partial(flag, 1))
        yield Column("lost", "text", "The motifs whose match it destroys", partial(text, 1))

    def columns(self) -> list[Column]:
        return [*self._fitted_columns(), *self._given_columns()]

    def evidence_lines(self) -> Iterator[Evidence]:
        from .evidence import motif_lines

        return motif_lines(self._consensus)

    def explain(self, values: Mapping[str, Any], wild: str, mutant: str) -> Iterator[str]:
        if values.get("lost"):
            yield f"The change destroys a match of {listed(values['lost'])}."
        elif values.get("matches"):
            yield f"The site is in a match of {listed(values['matches'])}, which {mutant} keeps."


@hookimpl
def sapannot_features() -> list[FeaturePlugin]:
    return [Motif()]
