"""The tuned array steps give what NumPy's or Python's own do."""

import numpy as np
import pytest

from sapannot.arrays import count_while, group_keys, ranks, sort_order
from sapannot.output import text
from sapannot.output.text import Part


def column(random, count):
    """Small or huge numbers, in runs or not, and at times in order."""
    top = random.choice([2, 30, 5000, 1 << 40, 1 << 59])
    values = random.integers(top, size=count).repeat(random.choice([1, 40]))[:count]
    return np.sort(values) if random.random() < 0.3 else values


@pytest.mark.parametrize("count", [0, 1, 7, 5000])
def test_sorting_grouping_and_searching(count):
    random = np.random.default_rng(count)
    for _ in range(40):
        columns = [column(random, count) - 1 for _ in range(3)]
        assert np.array_equal(sort_order(*columns), np.lexsort(columns[::-1]))
        keys = columns[0] + 1
        expected = np.unique(keys, return_index=True, return_inverse=True)[1:]
        assert all(map(np.array_equal, group_keys(keys), expected))
        ordered = np.sort(np.append(keys[::50], columns[1][:9]))
        for side in ("left", "right"):
            assert np.array_equal(ranks(ordered, keys, side), ordered.searchsorted(keys, side))


@pytest.mark.parametrize("count", [0, 3, 5000])
def test_count_while_stops_at_the_first_failure(count):
    limits = np.random.default_rng(0).geometric(0.05, count) - 1
    assert np.array_equal(count_while(lambda rows, step: step != limits[rows], count), limits)


@pytest.mark.parametrize("count", [1, 9, 3000])
def test_merged_parts_read_the_same(count):
    random = np.random.default_rng(count)
    for _ in range(30):
        parts = []
        for _ in range(6):
            labels = ["", *(f"é{n}" * random.integers(2) for n in range(random.choice([0, 2, 99])))]
            # -1 stands for the last label.
            codes = column(random, count) % (len(labels) + 1) - 1
            shares = parts and len(parts[-1].labels) == len(labels) and random.random() < 0.5
            parts.append(Part(labels, parts[-1].codes if shares else codes))
        plainly = ["".join(part.labels[part.codes[row]] for part in parts) for row in range(count)]
        assert text.rows(parts) == plainly
