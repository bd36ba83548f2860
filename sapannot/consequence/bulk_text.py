"""Makes many names at once."""

import numpy as np

from sapannot.arrays import offsets_of


def split_texts(pieces: np.ndarray, counts: np.ndarray) -> list[str]:
    """So many pieces of bytes, all of one length and without a space, as one text each."""
    space = b" " * pieces.itemsize
    return (
        np.insert(pieces, offsets_of(counts)[1:], space)
        .tobytes()
        .decode()
        .split(space.decode())[:-1]
    )


def formatted(form: str, rows: np.ndarray, *columns: np.ndarray) -> list[str]:
    """Some rows of the columns. One call for all is twice as fast as one for each."""
    cells: list[object] = [None] * (len(rows) * len(columns))
    for at, column in enumerate(columns):
        cells[at :: len(columns)] = column[rows].tolist()
    return (f"{form}\n" * len(rows) % tuple(cells)).split("\n")[:-1]
