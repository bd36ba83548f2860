"""What the encoder is fitted to, read from the user's tables."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from sapannot import DataError, Pack, Substitutions, encode_residues, read_labels, read_table

NO_STATE = -1
# DSSP's eight states as helix, strand and coil.
_THREE_STATES = np.full(256, 2, np.int8)
_THREE_STATES[list(b"HGI")], _THREE_STATES[list(b"EB")] = 0, 1


class Targets(NamedTuple):
    """`scans` are substitutions, their rank of harm with a spread of 1, and their assay's number.
    The last two are per residue, with NaN or NO_STATE where they are unknown."""

    labelled: Substitutions
    labels: np.ndarray
    scans: tuple[Substitutions, np.ndarray, np.ndarray] | None
    accessibility: np.ndarray
    secondary: np.ndarray


def _scans(pack: Pack, path: str) -> tuple[Substitutions, np.ndarray, np.ndarray]:
    from scipy.stats import rankdata

    data = read_labels(pack, [path], "fitness")
    names = [
        row.get("assay") or str(p) for row, p in zip(data.rows, data.batch.protein, strict=True)
    ]
    assay = np.unique(names, return_inverse=True)[1]
    harm = -np.array([float(row["fitness"]) for row in data.rows])
    for number in range(assay.max() + 1):
        harm[assay == number] = rankdata(harm[assay == number]) / (assay == number).sum()
    return data.batch, (harm - 0.5) * 12**0.5, assay


def read_accessibility(pack: Pack, path: str) -> np.ndarray:
    values, proteins = np.full(len(pack.residues), np.nan, np.float32), {}
    for number, row in read_table(path, ("uniprot", "pos", "aa", "rsa")):
        if row["uniprot"] not in proteins:
            proteins[row["uniprot"]] = pack.find(row["uniprot"])
        try:
            protein = proteins[row["uniprot"]]
            position = int(row["pos"]) - 1
            value = float(row["rsa"])
        except ValueError as error:
            raise DataError(f"{path}, line {number}: {error}") from None
        if protein is not None and 0 <= position < pack.lengths[protein]:
            residue = pack.starts[protein] + position
            if [pack.residues[residue]] == encode_residues(row["aa"]).tolist():
                values[residue] = min(value, 1)
    return values


def read_secondary(pack: Pack, path: str) -> np.ndarray:
    states = np.full(len(pack.residues), NO_STATE, np.int8)
    for _, row in read_table(path, ("uniprot", "dssp8")):
        protein, letters = pack.find(row["uniprot"]), row["dssp8"].encode()
        if protein is not None and len(letters) == pack.lengths[protein]:
            states[pack.span(protein)] = _THREE_STATES[np.frombuffer(letters, np.uint8)]
    return states


def read_targets(pack: Pack, settings: Mapping[str, Any]) -> Targets:
    labelled, scans = read_labels(pack, settings["encoder-labels"]), settings.get("encoder-scans")
    return Targets(
        labelled.batch,
        labelled.labels,
        _scans(pack, scans) if scans else None,
        read_accessibility(pack, settings["encoder-accessibility"]),
        read_secondary(pack, settings["encoder-secondary"]),
    )
