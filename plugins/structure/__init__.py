"""Accessibility and secondary structure, from Dobson et al.: from structures, or else predicted."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from sapannot import (
    AMINO_ACIDS,
    Builder,
    Column,
    Evidence,
    FeaturePlugin,
    Lane,
    Option,
    Substitutions,
    hookimpl,
)

from ..common.properties import RSA_MEAN, RSA_SPREAD
from .track import DSSP_STATES, FILES, PLDDT_STEPS, PREDICTED, RSA_STEPS, SOURCES

EXPOSURES, _EDGES = ("buried", "intermediate", "exposed"), np.array([0.09, 0.36], np.float32)
STATES = ("helix", "strand", "coil")
_LESS_ONE = np.append(np.nan, np.arange(255)).astype(np.float32)
_STATE_OF_DSSP = np.array([np.nan, 0, 0, 0, 1, 1, 2, 2, 2], np.float32)
_CHARGED = np.array([letter in "KRDEH" for letter in AMINO_ACIDS])


def _stored(track: str, name: str, batch: Substitutions) -> np.ndarray:
    if track not in batch.pack.track_names:
        return np.zeros(len(batch), np.uint8)
    return batch.pack.track(track).residues[name][batch.residue]


def _from_files(name: str, steps: int, batch: Substitutions) -> np.ndarray:
    return _LESS_ONE[_stored(FILES, name, batch)] / steps


def _predicted_rsa(batch: Substitutions) -> np.ndarray:
    if PREDICTED not in batch.pack.track_names:
        return np.full(len(batch), np.nan, np.float32)
    return batch.pack.track(PREDICTED).tables["rsa_values"].take(_stored(PREDICTED, "rsa", batch))


def _predicted_secondary(batch: Substitutions) -> np.ndarray:
    return _LESS_ONE.take(_stored(PREDICTED, "secondary", batch))


def _best(shown: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(shown), predicted, shown).astype(np.float32)


def _best_rsa(batch: Substitutions) -> np.ndarray:
    return _best(_from_files("rsa", RSA_STEPS, batch), _predicted_rsa(batch))


def _rsa(batch: Substitutions) -> np.ndarray:
    return batch.shared(_best_rsa)


def _where_known(batch: Substitutions, values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(_rsa(batch)), np.nan, values)


def _normalised(batch: Substitutions) -> np.ndarray:
    return (_rsa(batch) - RSA_MEAN[batch.wild]) / RSA_SPREAD[batch.wild]


def _exposure(batch: Substitutions) -> np.ndarray:
    return _where_known(batch, _EDGES.searchsorted(_rsa(batch), "right"))


def _buried_charge(batch: Substitutions) -> np.ndarray:
    return _where_known(batch, _CHARGED[batch.wild] & (_rsa(batch) < _EDGES[0]))


def _secondary(batch: Substitutions) -> np.ndarray:
    return _best(_STATE_OF_DSSP[_stored(FILES, "secondary", batch)], _predicted_secondary(batch))


def _source(batch: Substitutions) -> np.ndarray:
    return _where_known(batch, _stored(FILES, "source", batch))


def _identity(batch: Substitutions) -> np.ndarray:
    percent = _stored(FILES, "identity", batch)
    return np.where(percent, percent / 100, np.nan)


class Structure(FeaturePlugin):
    name = "structure"
    description = "accessibility and secondary structure, from structures or else predicted"
    options = (
        Option("structures", "a PDB, mmCIF, DSSP or HSSP file, or a folder", True, True, "PATH"),
    )

    def build(self, builder: Builder) -> None:
        from .build import build_track

        build_track(builder, self.settings["structures"])

    def columns(self) -> Iterator[Column]:
        yield Column("rsa", "float", "Relative solvent accessibility, 0 to 1", _rsa)
        about = "That in standard deviations from the mean of the wild residue's kind"
        yield Column("rsa_normalised", "float", about, _normalised)
        about = "Buried under 9% accessibility, exposed from 36%"
        yield Column("exposure", "category", about, _exposure, categories=EXPOSURES)
        yield Column("buried_charge", "flag", "A buried K, R, D, E or H", _buried_charge)
        yield Column("secondary", "category", "Secondary structure", _secondary, categories=STATES)
        about = "Whether these are predicted, or from a homolog, a model or an observed structure"
        yield Column("source", "category", about, _source, categories=SOURCES)
        yield Column("identity", "float", "Identity of that structure to the protein", _identity)
        dssp, states = partial(_from_files, "secondary", 1), tuple(DSSP_STATES.values())
        yield Column("secondary8", "category", "DSSP's state there", dssp, categories=states)
        plddt = partial(_from_files, "plddt", PLDDT_STEPS)
        yield Column("plddt", "float", "A model's confidence in the residue, 0 to 100", plddt)
        about = "predicted from the sequence, whatever structures there are"
        yield Column(
            "predicted_rsa", "float", f"Accessibility {about}", _predicted_rsa, (PREDICTED,)
        )
        about = f"Secondary structure {about}"
        yield Column(
            "predicted_secondary", "category", about, _predicted_secondary, (PREDICTED,), STATES
        )

    def lanes(self, column: Callable[[str], np.ndarray]) -> Iterator[Lane]:
        secondary, source = column("secondary"), column("source")
        shown = np.where(secondary == "coil", "", secondary)
        for lane in (
            Lane("rsa", "Accessibility", "taller is more exposed to solvent", column("rsa")),
            Lane("secondary", "Secondary structure", "helices are green and strands yellow", shown),
        ):
            lane = lane._replace(colour="#5b8f8a", colours={"strand": "#d4b13f"})
            yield lane.noting(source, "predicted", "predicted", "predicted from sequence")

    def evidence_lines(self) -> Iterable[Evidence]:
        from .evidence import LINES

        return LINES


@hookimpl
def sapannot_features() -> list[FeaturePlugin]:
    return [Structure()]
