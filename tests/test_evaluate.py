"""The measures, the calibration, and `sapannot evaluate`."""

import gzip

import numpy as np
import pytest
from helpers import table
from sklearn import metrics as reference

import sapannot
from sapannot.learn import metrics
from sapannot.learn.calibrate import LIKELIHOOD_RATIOS, _acmg, calibrate


def test_measures_equal_scikit_learns():
    random = np.random.default_rng(0)
    labels, weights = random.integers(2, size=500), random.integers(3, size=500)
    scores = (labels + random.normal(size=500)).round(1)
    expected = reference.roc_auc_score(labels, scores, sample_weight=weights)
    assert metrics.auroc(labels, scores, weights) == pytest.approx(expected)
    expected = reference.matthews_corrcoef(labels, scores > 0.5, sample_weight=weights)
    assert metrics.mcc(labels, scores > 0.5, weights) == pytest.approx(expected)
    expected = reference.recall_score(labels, scores > 0.5, sample_weight=weights)
    assert metrics.share(scores > 0.5, labels == 1, weights) == pytest.approx(expected)
    expected = reference.class_likelihood_ratios(labels, scores > 0.5, sample_weight=weights)[0]
    assert metrics.likelihood_ratio(labels, scores > 0.5, weights) == pytest.approx(expected)


def test_calibration_recovers_a_known_likelihood_ratio():
    """Scores are normal around -1 or +1, so the log of the likelihood ratio is twice the score.
    Where the evidence is thin they are noisier."""
    random, count = np.random.default_rng(0), 60_000
    labels, thin = (random.random(count) < 0.25).astype(int), np.arange(count) % 50 == 0
    raw = 2 * labels - 1 + random.normal(size=count) * np.where(thin, 2, 1)
    fitted = calibrate(raw, labels, np.arange(count) // 20, 10.0 * ~thin, [5], 0, with_acmg=True)
    assert fitted.line == pytest.approx([2, 0], abs=0.15)
    assert fitted.confidence[0, 900] < fitted.confidence[1, 900] - 100
    scores = fitted.score(raw)
    for rows in (thin, ~thin):
        confidence = fitted.confidence[fitted.evidence_class(10.0 * ~thin), scores][rows] / 1000
        assert metrics.calibration_error(labels[rows], scores[rows] >= 500, confidence) < 0.04
    assert (np.diff(fitted.acmg) >= 0).all()
    for strength, ratio in enumerate(LIKELIHOOD_RATIOS[:2], 1):
        high, low = np.argmax(fitted.acmg >= strength), np.argmax(fitted.acmg > -strength)
        assert ratio * 0.95 < high / (1000 - high) < ratio * 1.5
        assert ratio * 0.95 < (1000 - low) / low < ratio * 1.5


@pytest.mark.parametrize(("top_ratio", "strength"), [(70, 3), (25, 2)])
def test_strong_evidence_in_a_tail_with_few_neutral_variants(top_ratio, strength):
    """Four bands of scores, each with its own likelihood ratio. The highest holds 35% of the
    harmful variants, and far fewer than the 3% of the neutral ones that would fill a window."""
    random, count = np.random.default_rng(0), 40_000
    top, edges = 0.35 / top_ratio, np.array([0, 500, 850, 970, 1001])
    shares = ([0.82 - top, 0.13, 0.05, top], [0.1, 0.15, 0.4, 0.35])
    band = np.concatenate([random.choice(4, count, p=one) for one in shares])
    scores, labels = random.integers(edges[band], edges[band + 1]), np.repeat([0, 1], count)
    strengths = _acmg(scores, labels, np.arange(2 * count) % 4000, 0)
    assert strengths[1000] == strength and strengths[900] == 2 and strengths[700] == 0


def test_noise_gives_no_evidence():
    random = np.random.default_rng(1)
    raw, labels = random.normal(size=3000), random.integers(2, size=3000)
    assert not calibrate(raw, labels, np.arange(3000), raw, [], 0, with_acmg=True).acmg.any()


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    """Some of humsavar, with a column that gives the label away in reverse."""
    lines = (
        gzip.decompress(sapannot.shared_file("humsavar.tsv.gz").read_bytes()).decode().splitlines()
    )
    rows = [line.split("\t")[:5] for line in lines[1::20]]
    path = tmp_path_factory.mktemp("labels") / "labels.csv"
    path.write_text(
        "uniprot,Position,wt,mut,Label,cheat\n"
        + "".join(f"{','.join(r)},{r[4] and -int(r[4])}\n" for r in rows)
    )
    return path


def measures(result):
    return {(row["rows"], row["scorer"], row["measure"]): row for row in table(result.stdout)}


def test_evaluate_reports_peers_intervals_and_seen_genes(run, labels):
    result = run("evaluate", labels)
    found = measures(result)
    ours = found["all", "sapannot", "auroc"]
    assert 0.85 < float(ours["low"]) < float(ours["value"]) < float(ours["high"]) < 0.97
    assert found["with cheat", "cheat (low is damaging)", "auroc"]["value"] == "1.0000"
    assert {key[0] for key in found if key[0].startswith("with ")} == {"with cheat"}
    value = {key[2]: row["value"] for key, row in found.items() if key[0] == "all"}
    assert float(value["sensitivity_at_0.2"]) > 0.9 > float(value["sensitivity_at_0.8"])
    assert float(value["specificity_at_0.2"]) < 0.8 < float(value["specificity_at_0.8"])
    assert float(value["likelihood_ratio_BP4_strong"]) < 0.2
    assert float(value["likelihood_ratio_PP3_strong"]) > 10
    assert "flatters" in result.stderr and "the model was trained on" in result.stdout


def test_cross_validation_sees_no_test_gene(run, labels):
    result = run("evaluate", labels, "--cross-validate", labels)
    assert "trained on 0 of its" in result.stdout and "flatters" not in result.stderr
    assert float(measures(result)["all", "sapannot", "mcc"]["value"]) > 0.5


def test_fitness(run, annotator, tmp_path):
    rows = [row for row in annotator.score("INS") if row["score"]]
    (tmp_path / "scan.tsv").write_text(
        "variant\tfitness\n" + "".join(f"{r['variant']}\t{-r['score']}\n" for r in rows)
    )
    assert table(run("evaluate", tmp_path / "scan.tsv").stdout)[0]["value"] == "1.0000"
