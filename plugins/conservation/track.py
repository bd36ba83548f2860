"""The conservation track: eight bytes for each residue.

depth, orthologs  how many homologs and orthologs cover the site, as 1 + an index into COUNTS
profile           the nearest of 256 profiles that are typical of the site's own residue
closest0 to 4     two bits for each amino acid: how close the closest homolog that has it is
"""

import numpy as np

from sapannot import AMINO_ACIDS, Pack

TRACK = "conservation"
COUNTS = np.rint([*range(13), *np.geomspace(14, 100_000, 50)])
# The least identity for each value of the two bits. The profile speaks for more distant homologs.
IDENTITIES = np.array([0, 0.45, 0.62, 0.8], np.float32)
LEVELS_IN_BYTE = 4
CLOSEST = [f"closest{number}" for number in range(len(AMINO_ACIDS) // LEVELS_IN_BYTE)]
#: For each amino acid: which of those bytes has its level, and in which slot.
BYTE_OF, SLOT_OF = np.divmod(np.arange(len(AMINO_ACIDS)), LEVELS_IN_BYTE)
_SLOT_VALUES = len(IDENTITIES) ** np.arange(LEVELS_IN_BYTE)
COUNT_OF_CODE = np.array([np.nan, *COUNTS], np.float32)
#: (value of a byte, slot).
LEVELS_OF_BYTE = np.arange(256)[:, None] // _SLOT_VALUES % len(IDENTITIES)


def packed_levels(levels: np.ndarray) -> np.ndarray:
    """The bytes of CLOSEST, (sites, 5), from each amino acid's level, (sites, 20)."""
    return levels.reshape(len(levels), -1, LEVELS_IN_BYTE) @ _SLOT_VALUES


def normalised(logs: np.ndarray) -> np.ndarray:
    """Log frequencies that add up to 1, which a mean of logs does not."""
    return logs - np.log(np.exp(logs).sum(-1, keepdims=True))


def read_sites(pack: Pack, sites: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The log profile and the closest identity, each (sites, 20), and the counts of homologs and
    orthologs, (sites, 2)."""
    track, residue = pack.track(TRACK), np.minimum(pack.residues[sites], len(AMINO_ACIDS) - 1)
    stored = {name: values[sites] for name, values in track.residues.items()}
    levels = np.concatenate([LEVELS_OF_BYTE[stored[name]] for name in CLOSEST], axis=1)
    counts = np.nan_to_num(COUNT_OF_CODE[np.stack([stored["depth"], stored["orthologs"]], axis=1)])
    return (
        normalised(track.tables["profiles"][residue, stored["profile"]]),
        IDENTITIES[levels],
        counts,
    )
