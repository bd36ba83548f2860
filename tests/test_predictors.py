import re
import subprocess
import sys

import numpy as np
import pytest
from sapannot_plugins.common import papers
from sapannot_plugins.svm import tuning
from sapannot_plugins.svm.inputs import STEPS, inputs_of
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.svm import SVC

import sapannot
from sapannot import Column, Registry, Substitutions, TrainingSet
from sapannot.scoring.features import Features
from sapannot.scoring.model import Model, Scorer, choose_model

NAMES = ["oner", "tree", "svm", "umda-svm"]


@pytest.fixture(scope="module")
def registry():
    return Registry()


def table(labels, **values):
    columns = [
        Column(name, "category", "", None, categories=tuple("abcd"))
        if name == "kind"
        else Column(name, "float", "", None)
        for name in values
    ]
    matrix, rows = np.array(list(values.values()), np.float32).T, len(labels)
    data = TrainingSet(matrix, np.array(labels, int), np.ones(rows), np.arange(rows), columns)
    return data._replace(search={"population": 10, "generations": 4})


def noisy(rows, seed=0):
    random = np.random.default_rng(seed)
    signal, noise, error = random.normal(size=(3, rows))
    kind = random.integers(4, size=rows).astype(float)
    labels = signal + (kind == 2) + error / 3 > 0
    noise[::3] = kind[::7] = np.nan
    return table(labels, signal=signal, noise=noise, kind=kind, empty=noise * np.nan)


@pytest.mark.parametrize("name", NAMES)
def test_learns_with_unknown_values_and_scores_alike_in_any_batch(registry, name):
    predictor, fresh = registry.predictor(name), noisy(300, seed=1)
    state = predictor.fit(noisy(200))
    log_odds = predictor.predict(state, fresh.values)
    assert np.mean((log_odds > 0) == fresh.labels) > 0.78
    pieces = [predictor.predict(state, part) for part in np.split(fresh.values, [1, 8, 150])]
    assert np.array_equal(np.concatenate(pieces), log_odds)
    assert np.isfinite(predictor.predict(state, np.full((1, 4), np.nan, np.float32)))


def test_one_rule_finds_the_intervals_of_the_best_column(registry):
    value, rule = np.arange(300) % 10, registry.predictor("oner")
    data = table((value >= 3) & (value <= 6), other=np.arange(300) % 7, value=value)
    assert rule.describe(rule.fit(data), data.columns).splitlines() == [
        "value <= 2: neutral (100% of 90)",
        "value > 2 and <= 6: deleterious (100% of 120)",
        "value > 6: neutral (100% of 90)",
    ]


@pytest.mark.parametrize(("run_length", "called"), [(13, False), (14, True)])
def test_one_rule_needs_fourteen_in_a_bucket(registry, run_length, called):
    value = np.repeat([0, 1, 2], [60, run_length, 60])
    data, rule = table(value == 1, value=value), registry.predictor("oner")
    assert (rule.predict(rule.fit(data), np.ones((1, 1), np.float32)) > 0) == called


def test_the_tree_reads_as_rules(registry):
    value, kind = np.arange(400) // 40, np.arange(400) % 4
    data = table((value > 2) & (kind % 2 == 1), value=value, kind=kind)
    tree = registry.predictor("tree")
    assert tree.describe(tree.fit(data), data.columns).splitlines() == [
        "kind is a, c: neutral (100% of 200)",
        "kind is b, d",
        "|  value <= 2: neutral (100% of 60)",
        "|  value > 2: deleterious (100% of 140)",
    ]


def test_the_tree_prunes_splits_on_noise_and_takes_its_odds_from_the_leaf(registry):
    value, noise, error = np.random.default_rng(0).random((3, 2000))
    high = value > 0.5
    data, tree = table(high ^ (error < 0.1), high=high, noise=noise), registry.predictor("tree")
    state = tree.fit(data)
    assert len(state["counts"]) == 3
    neutral, deleterious = np.bincount(data.labels[high])
    odds = np.exp(tree.predict(state, data.values[high]))
    assert odds == pytest.approx((deleterious + 1) / (neutral + 1))


@pytest.mark.parametrize("gamma", [2**-5, 2, 2**7])
def test_shared_kernels_give_the_calls_of_a_plain_svc(gamma):
    problem, costs = tuning.Problem.sampled(noisy(200), 200), [2**-3, 1, 2**4, 2**8]
    mask = np.array([True, False, True, True])
    inputs = problem.inputs[:, mask[problem.column]] / STEPS
    for cost, calls in zip(costs, problem.held_out_calls(mask, gamma, costs), strict=True):
        plain, folds = SVC(C=cost, gamma=gamma), PredefinedSplit(problem.folds)
        assert np.array_equal(calls, cross_val_predict(plain, inputs, problem.labels, cv=folds))


def test_the_stored_svm_gives_the_margins_of_a_plain_svc(registry):
    data, svm = noisy(100), registry.predictor("svm")
    state = svm.fit(data)
    (cost, gamma, _), inputs = state["parameters"], inputs_of(state, data.values) / STEPS
    assert {np.log2(cost), np.log2(gamma)} <= set(range(-7, 9))
    plain = SVC(C=cost, gamma=gamma).fit(inputs, data.labels).decision_function(inputs)
    assert svm.predict(state, data.values) == pytest.approx(plain, abs=0.02)


def test_a_chromosome_ends_in_fifteen_bits_each_for_c_and_gamma():
    mask, cost, gamma = tuning.decode(np.array([1, 0] + [0] * 15 + [1] * 15, bool))
    assert (mask.tolist(), cost, gamma) == ([True, False], 2**-7, 2**8)


@pytest.mark.parametrize("name", NAMES)
def test_a_shipped_model_has_only_its_papers_attributes(registry, pack, name):
    model = choose_model(registry, name, None)
    own = Features(registry, pack).select(papers.CHEN if "svm" in name else papers.DOBSON)
    assert model.stages[0].columns == [column.name for column in own]
    assert not model.stages[-1].tracks


@pytest.mark.parametrize("name", NAMES)
def test_a_model_scores_alike_after_saving_and_in_any_batch(registry, pack, name, tmp_path):
    model = choose_model(registry, name, None)
    model.save(tmp_path / "copy.sap")
    batch = Substitutions.saturating(pack, [pack.find("HBB")])[::5]
    scores = Scorer(registry, pack, model)(batch).score
    again = Scorer(registry, pack, Model.load(tmp_path / "copy.sap"))
    assert np.array_equal(again(batch[::-7]).score, scores[::-7])
    assert scores.min() < 500 < scores.max()


@pytest.mark.parametrize("name", NAMES)
def test_a_pack_without_tracks_still_gets_scores(registry, pack, name, tmp_path):
    (tmp_path / "proteins.sap").symlink_to(pack.path / "proteins.sap")
    bare = sapannot.Pack(tmp_path)
    batch = Substitutions.saturating(bare, [pack.find("HBB")])[::20]
    verdicts = Scorer(registry, bare, choose_model(registry, name, None))(batch)
    assert verdicts.notes.all() and not verdicts.acmg.any()
    assert verdicts.score.min() < 500 < verdicts.score.max()


@pytest.mark.parametrize("name", NAMES)
def test_scores_at_once_with_a_class_and_a_confidence_without_scikit_learn(name):
    command = ["-X", "importtime", "-m", "sapannot", "score", "--predictor", name, "TP53:C176W"]
    result = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    header, values = (line.split("\t") for line in result.stdout.splitlines()[-2:])
    row = dict(zip(header, values, strict=True))
    assert row["class"] == "deleterious" and 0.5 < float(row["confidence"]) < 1
    assert not re.search(r"\| +(sklearn|scipy|joblib)\b", result.stderr)
