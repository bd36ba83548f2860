"""Builds the track of users' structures."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from sapannot import Builder, Pack

from ..common.properties import LARGEST_AREA
from ..common.user_files import Tally, files_in
from .chains import NO_MATCH, SAME_PROTEIN, match_chain
from .files import COORDINATES, TABLES, read_profiles
from .track import ARRAYS, DSSP_STATES, FILES, PLDDT_STEPS, RSA_STEPS, SOURCES

_STATE_CODES = {letter: code for code, letter in enumerate(DSSP_STATES, 1)}


def _encode(pack: Pack, path: Path) -> list[tuple[np.ndarray, dict[str, np.ndarray]]] | str:
    """Residues of the pack with their bytes in each of ARRAYS; or why there are none."""
    profiles, computed = read_profiles(path)
    if not profiles:
        return "without the structure of a protein"
    found = []
    for profile in profiles:
        # Polyproline helices, which only DSSP 4 marks, count as loops.
        states = np.array(
            [_STATE_CODES.get(state, _STATE_CODES["-"]) for state in profile.secondary]
        )
        for match in match_chain(pack, profile.sequence):
            _, ours, theirs = np.intersect1d(
                profile.positions, match.positions, return_indices=True
            )
            residues, own = match.residues[theirs], match.identity >= SAME_PROTEIN
            rsa = np.minimum(profile.area[ours] / LARGEST_AREA[pack.residues[residues]], 1)
            kind = ("model" if computed else "observed") if own else "homolog"
            values = {
                "source": np.full(len(residues), SOURCES.index(kind)),
                "identity": np.full(len(residues), 100 * match.identity),
                "rsa": 1 + RSA_STEPS * rsa,
                "secondary": states[ours],
                "plddt": own * np.nan_to_num(1 + PLDDT_STEPS * profile.plddt[ours]),
            }
            found.append((residues, {k: np.rint(v).astype(np.uint8) for k, v in values.items()}))
    return found or NO_MATCH


def build_track(builder: Builder, paths: Sequence[str]) -> None:
    """Each residue keeps the most trusted source, then the highest identity, then the last file."""
    pack, tally = builder.pack, Tally(", ".join(paths), "structures")
    stored = pack.track(FILES).residues if FILES in pack.track_names else {}
    arrays = {name: np.array(stored.get(name, builder.blank())) for name in ARRAYS}
    files = files_in(paths, *COORDINATES, *TABLES)
    for found in builder.workers.map(partial(_encode, pack), files, "structures"):
        if isinstance(found, str):
            tally.left_out[found] += 1
            continue
        tally.used += 1
        # Among the copies of a chain in one file, the first wins.
        for residues, new in reversed(found):
            source, identity = arrays["source"][residues], arrays["identity"][residues]
            better = np.where(
                new["source"] == source, new["identity"] >= identity, new["source"] > source
            )
            for name, values in new.items():
                # A model's confidence tells of a residue even beside an observed structure.
                taken = values > 0 if name == "plddt" else better
                arrays[name][residues[taken]] = values[taken]
    tally.report()
    builder.add_track(FILES, arrays)
