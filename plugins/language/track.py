"""The language track: three bytes for each residue, which give log-odds for all its substitutions.

level             1 + an index into LEVELS: the mean of the site's log-odds
shape0, shape1    indexes into two tables for the site's own residue, which add what each mutant has
"""

import numpy as np

TRACK = "language"
LEVELS = np.arange(-7, 9, 0.25, dtype=np.float32)
FOLDS = 5
SHAPES = ("shape0", "shape1")
# For a change back to the stored residue, where the genome has another: as harmless as any.
REVERSION = LEVELS[0]
