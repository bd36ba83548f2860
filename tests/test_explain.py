import json
import math
from types import SimpleNamespace

import numpy as np
import pytest
from plugin_helpers import pack_of

from sapannot import AMINO_ACIDS, Annotator, Column, Substitutions
from sapannot.scoring.explain import _background, contributions, levels


def explain(run, *arguments):
    return json.loads(run("explain", "--json", *arguments).stdout)


def test_contributions_add_up_to_the_score(run, annotator):
    found = explain(run, "BRAF", "p.Val600Glu")
    (change,), (row,) = found["changes"], annotator.score("BRAF p.Val600Glu")
    assert {key: found[key] for key in row} == row
    shares = {one["plugin"]: one["contribution"] for one in change["evidence"]}
    log_odds = change["baseline"] + sum(filter(None, shares.values()))
    assert 1 / (1 + math.exp(-log_odds)) == pytest.approx(row["score"], abs=0.001)
    used = {name.partition(".")[0] for name in annotator.scorer.model.stages[-1].columns}
    assert all(shares[name] is not None for name in used)


@pytest.mark.parametrize(
    ("variant", "options", "region"),
    [("BRAF:V600E", [], range(590, 611)), ("INS:L3W", ["--predictor", "svm"], range(1, 14))],
)
def test_the_parts_are_steps_between_means_of_scores(run, pack, variant, options, region):
    (change,) = explain(run, variant, *options)["changes"]
    scorer = Annotator(predictor=options[-1] if options else None).scorer
    batch = Substitutions.saturating(pack, [pack.find(variant.partition(":")[0])])
    batch = batch[np.isin(batch.position + 1, region)]
    scores, here = scorer(batch).score / 1000, batch.position + 1 == change["position"]
    log_odds = np.log(scores / (1 - scores))
    own = log_odds[here & (batch.mutant == AMINO_ACIDS.index(change["mutant"]))].item()
    expected = [change["baseline"], log_odds[~here].mean(), log_odds[here].mean(), own]
    parts = change["parts"]
    assert [part["part"] for part in parts] == ["baseline", "region", "site", "residue"]
    assert np.cumsum([part["log_odds"] for part in parts]) == pytest.approx(expected, abs=0.03)
    assert parts[-1]["score"] == change["score"]
    assert f"residues {region[0]} to {region[-1]}," in parts[1]["about"]
    assert f"; {(log_odds[here] > own).sum() or 'none'} of the other 18" in parts[-1]["about"]


def test_the_terminal_shows_the_evidence_in_words(run, annotator):
    text = " ".join(run("explain", "7-140753336-A-T").stdout.split())
    (row,) = annotator.score("BRAF:V600E")
    assert f"p.Val600Glu scores {row['score']:.3f}" in text
    assert f"confidence {row['confidence']:.3f}" in text
    assert "x harmful Across all protein families, Val to Glu is rare (BLOSUM62 -2). [" in text
    assert "all changes at residues 590 to 610, without Val600" in text
    assert '"Protein tyrosine kinase" (PF07714)' in text
    assert "no part of the score" in text and "not used" not in text
    assert "language Shapley value +" in " ".join(
        run("explain", "BRAF:V600E", "--with-features").stdout.split()
    )


def test_an_unknown_codon_explains_each_candidate(run):
    found = explain(run, "11-89284793-G-A", "--assembly", "GRCh38")
    listed = {f"{change['hgvsp']}:{change['score']:.3f}" for change in found["changes"]}
    assert found["score"] is None and listed == set(found["candidates"].split("|"))
    assert found["changes"][0]["score"] == found["score_max"]


@pytest.mark.parametrize(
    ("variant", "status", "words"),
    [
        ("BRAF:V600*", 0, "stop_gained"),
        ("BRAF:A600E", 1, "wild_type_mismatch:Val600"),
        ("BRAF", 2, "not one variant"),
    ],
)
def test_variants_without_a_score(run, variant, status, words):
    result = run("explain", variant, status=status)
    assert words in result.stdout + result.stderr


class StubScorer:
    """Column `n` belongs to plugin `pn`, and is the new residue's code times `n`."""

    def __init__(self, pack, count, predict):
        names = [(f"p{n}.x", n) for n in range(count)]
        self.columns = [
            [Column(name, "float", "", lambda b, n=n: n * b.mutant) for name, n in names]
        ]
        stage = SimpleNamespace(state={}, calibration=SimpleNamespace(line=(0.5, 1.0)))
        self.pack, self.model = pack, SimpleNamespace(stages=[stage])
        self.predictor = SimpleNamespace(name="stub", predict=lambda _, values: predict(values))

    def stage_numbers(self, batch):
        return np.zeros(len(batch), int)


@pytest.mark.parametrize("count", [3, 9])
def test_in_a_sum_each_plugin_gets_its_own_term(pack, count):
    scorer = StubScorer(pack, count, lambda values: values.sum(1) / 100)
    baseline, shares = contributions(scorer, Substitutions(pack, [0], [5], [0], [19]))
    usual = _background(scorer, 0)[:, 1].mean()
    assert list(shares.values()) == pytest.approx(
        [n * (19 - usual) / 200 for n in range(count)], 1e-4
    )
    assert baseline == pytest.approx(1 + usual * sum(range(count)) / 200)


def test_plugins_that_act_only_together_share_the_credit(pack):
    scorer = StubScorer(pack, 3, lambda values: values[:, 1] * values[:, 2] / 100)
    shares = contributions(scorer, Substitutions(pack, [0], [5], [0], [19])).plugins
    assert shares["p0"] == 0 < shares["p1"] == pytest.approx(shares["p2"])


def test_a_protein_of_one_residue_has_no_region(tmp_path):
    alone = pack_of(tmp_path, ONE="A", TWO="CCC")
    scorer = StubScorer(alone, 2, lambda values: values[:, 1])
    found = levels(scorer, Substitutions(alone, [0], [0], [0], [18]))
    assert found == (range(1), None, 0.5 * 10 + 1, 0.5 * 18 + 1, 0)
