import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sapannot import Column, Registry, TrainingSet, genetic_search, search_sample, umda
from sapannot.learn.selection import Learner, select_columns, undersampled
from sapannot.runners import open_workers

searches = pytest.mark.parametrize("search", [umda, genetic_search])


class Closeness:
    """Weighted agreement with a hidden string. It raises after `patience` calls."""

    patience, calls = None, 0

    def __init__(self, seed, length):
        random = np.random.default_rng(seed)
        self.target, self.weights = random.random(length) < 0.5, random.uniform(1, 3, length)

    def __call__(self, bits):
        Closeness.calls += 1
        if Closeness.calls == Closeness.patience:
            raise KeyboardInterrupt
        return self.weights @ (bits == self.target)


def planted(rows=600, seed=0):
    """Columns 0 and 1 decide the label together, and the other eight are noise."""
    values = np.random.default_rng(seed).normal(size=(rows, 10)).astype(np.float32)
    labels = (values[:, 0] + values[:, 1] > 0).astype(int)
    columns = [Column(f"c{at}", "float", "", lambda batch: None) for at in range(10)]
    return TrainingSet(values, labels, np.ones(rows), np.arange(rows) // 3, columns, seed)


@searches
@pytest.mark.parametrize("seed", range(5))
def test_finds_a_hidden_string(search, seed):
    problem = Closeness(seed, 30)
    found = search(problem, 30, seed=seed)
    assert np.array_equal(found.bits, problem.target)
    assert found.fitness == pytest.approx(problem.weights.sum())
    assert len(found.history) == 51 and (np.diff(found.history) >= 0).all()


@searches
def test_finds_the_best_knapsack(search):
    value, weight = np.random.default_rng(1).integers(1, 30, (2, 14))

    def worth(bits):
        return np.where(bits @ weight <= 80, bits @ value, -(bits @ weight))

    every = np.arange(1 << 14)[:, None] >> np.arange(14) & 1
    assert search(worth, 14, population=100).fitness == worth(every).max()


@searches
def test_resumes_without_measuring_anything_twice(search, tmp_path, monkeypatch):
    problem = Closeness(0, 40)
    monkeypatch.setattr(Closeness, "calls", 0)
    whole, needed = search(problem, 40, generations=10), Closeness.calls
    monkeypatch.setattr(Closeness, "patience", needed + 51)
    with pytest.raises(KeyboardInterrupt):
        search(problem, 40, generations=10, checkpoints=tmp_path)
    (file,) = tmp_path.iterdir()
    file.write_text(file.read_text() + '\n{"0a')
    Closeness.calls, Closeness.patience = 0, None
    resumed = search(problem, 40, generations=10, checkpoints=tmp_path)
    assert Closeness.calls == needed - 50
    assert np.array_equal(resumed.bits, whole.bits)
    other = Closeness(1, 40)
    assert np.array_equal(
        search(other, 40, generations=2, checkpoints=tmp_path).history,
        search(other, 40, generations=2).history,
    )


@searches
def test_workers_do_not_change_the_result(search):
    with open_workers(3) as workers:
        shared = search(Closeness(0, 60), 60, generations=5, workers=workers)
    assert np.array_equal(shared.history, search(Closeness(0, 60), 60, generations=5).history)


@pytest.mark.parametrize("method", ["genetic", "umda"])
def test_a_wrapper_drops_planted_noise(method):
    data = planted()._replace(search={"generations": 12})
    mask = select_columns(Learner(Registry(), "tree"), data, method)
    assert np.flatnonzero(mask).tolist() == [0, 1]


def test_umda_svm_drops_planted_noise():
    data = planted(200)._replace(search={"population": 30, "generations": 15})
    data = data._replace(labels=(np.hypot(*data.values.T[:2]) > 1.2).astype(int))
    assert Learner(Registry(), "umda-svm").fit(data)["column"].tolist() == [0, 1]


@given(st.integers(20, 700), st.integers(0, 99))
def test_a_sample_keeps_groups_whole_and_classes_as_heavy(most, seed):
    data = planted(seed=seed)
    data = data._replace(weights=1.0 + 3 * data.labels)
    sample, folds = search_sample(data, most)
    assert len(folds) <= most + 1 and (np.diff(folds) >= 0).all()
    assert len(set(zip(sample.groups, folds, strict=True))) == len(set(sample.groups))
    shares = (np.average(one.labels, weights=one.weights) for one in (sample, data))
    assert next(shares) == pytest.approx(next(shares))


@pytest.mark.parametrize("larger", [0, 1])
@pytest.mark.parametrize(("percent", "left"), [(0, 300), (25, 250), (100, 100)])
def test_undersampling_drops_a_share_of_the_excess(larger, percent, left):
    labels = np.repeat([larger, 1 - larger], [300, 100])
    kept = undersampled(labels, percent, 0)
    assert (kept[:300].sum(), kept[300:].sum()) == (left, 100)
