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


def _encode(pack: Pack, path: Path) -> list[tuple[np.ndarray, np.ndarray]] | str:
    """Residues of the pack with their bytes, (arrays, residues); or why there are none."""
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
            columns = (
                SOURCES.index(("model" if computed else "observed") if own else "homolog"),
                100 * match.identity,
                1 + RSA_STEPS * rsa,
                states[ours],
                own * np.nan_to_num(1 + PLDDT_STEPS * profile.plddt[ours]),
            )
            found.append((residues, np.rint(np.broadcast_arrays(*columns)).astype(np.uint8)))
    return found or NO_MATCH


def build_track(builder: Builder, paths: Sequence[str]) -> None:
    """Each residue keeps the most trusted source, then the highest identity, then the last file."""
    pack, tally = builder.pack, Tally(", ".join(paths), "structures")
    stored = pack.track(FILES).residues if FILES in pack.track_names else {}
    arrays = np.array([stored.get(name, builder.blank()) for name in ARRAYS])
    files = files_in(paths, *COORDINATES, *TABLES)
    for found in builder.workers.map(partial(_encode, pack), files, "structures"):
        if isinstance(found, str):
            tally.left_out[found] += 1
            continue
        tally.used += 1
        # Among the copies of a chain in one file, the first wins.
        for residues, new in reversed(found):
            better = [256, 1] @ new[:2] >= [256, 1] @ arrays[:2, residues]
            arrays[:-1, residues[better]] = new[:-1, better]
            # A model's confidence says something of a residue even beside an observed structure.
            arrays[-1, residues[new[-1] > 0]] = new[-1, new[-1] > 0]
    tally.report()
    builder.add_track(FILES, dict(zip(ARRAYS, arrays, strict=True)))
