"""A vector at each site as one byte: the nearest of 256 that are typical of the site's residue."""

import numpy as np

from sapannot import AMINO_ACIDS

CENTROIDS = 256


def fit_codebook(residues: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """(20, CENTROIDS, width), by k-means."""
    from sklearn.cluster import KMeans

    table = []
    for residue in range(len(AMINO_ACIDS)):
        own = vectors[residues == residue] if residue in residues else vectors
        count = min(CENTROIDS, len(np.unique(own, axis=0)))
        centres = KMeans(count, n_init=1, max_iter=30, random_state=0).fit(own).cluster_centers_
        table.append(centres[np.arange(CENTROIDS) % count])
    return np.array(table, np.float32)


def quantise(
    table: np.ndarray, residues: np.ndarray, vectors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The code of each vector, and what its centroid leaves of it."""
    codes, rest = np.zeros(len(vectors), np.uint8), vectors.copy()
    for residue, centres in enumerate(table.astype(np.float32, copy=False)):
        sites = residues == residue
        codes[sites] = ((centres**2).sum(1) - 2 * vectors[sites] @ centres.T).argmin(1)
        rest[sites] -= centres[codes[sites]]
    return codes, rest
