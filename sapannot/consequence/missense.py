"""The consequences that are for certain one missense change, in the terms of stored residues."""

import numpy as np

from sapannot.consequence.effects import NOTE, REF_IN_DOUBT, Effect
from sapannot.consequence.table import Consequences
from sapannot.pack.store import Pack

_UNSURE = REF_IN_DOUBT | NOTE["multiple_residues"] | NOTE["transcript_differs"]


def missense_changes(pack: Pack, found: Consequences) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Their rows, their indexes into `pack.residues`, and the new amino acids. A residue that an
    isoform shares is that of the protein that it shares it with."""
    sure = (found.change_count == 1) & (found.protein >= 0) & (found.notes & _UNSURE == 0)
    rows = np.flatnonzero(sure)
    rows = rows[found.changes[0].take(found.first_change[rows]) == Effect.missense_variant]
    position, mutant = (found.changes[at].take(found.first_change[rows]) for at in (1, 3))
    protein, position = pack.shared(found.protein[rows], position)
    return rows, pack.starts[protein] + position, mutant
