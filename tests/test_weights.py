"""Counting the weights of evidence, storing them, and showing them."""

import json

import numpy as np
import pytest
from plugin_helpers import pack_of

from sapannot import Registry, Substitutions, shared_file
from sapannot.context import Context
from sapannot.learn.labels import Labelled
from sapannot.learn.weigh import weighed
from sapannot.report.explanation import _change, weighing
from sapannot.scoring.model import Model
from sapannot.scoring.weights import Weight, Weights, weights_for

PLUGINS = """
import numpy as np
from sapannot import *

KINDS = np.array(["first", "second", "", "even", "rare", "one gene"])

class Place(FeaturePlugin):
    name = "place"
    def columns(self):
        return [Column("at", "int", "At", lambda b: np.where(b.position < 6, b.position, np.nan))]
    def evidence_lines(self):
        yield Evidence("kind", ("at",), lambda _, at: KINDS[at.astype(int)], lambda case: "Here.")

class Faulty(Place):
    name = "faulty"
    def evidence_lines(self):
        yield Evidence("kind", (), lambda batch: 1 / 0, str)

@hookimpl
def sapannot_features():
    return [Place(), Faulty()]
"""
# As the docs of version 0.2.0 describe a plugin.
EARLIER = """
from sapannot import *

class Earlier(FeaturePlugin):
    name = "earlier"
    def columns(self):
        return [Column("at", "int", "The position", lambda batch: batch.position + 1)]
    def explain(self, values, wild, mutant):
        yield f"{wild} is number {values['at']:.0f}."

@hookimpl
def sapannot_features():
    return [Earlier()]
"""


@pytest.fixture(scope="module")
def default():
    return Model.load(shared_file("models/default.sap"))


def test_weights_are_shares_among_the_variants_where_a_line_is_known(tmp_path, default):
    pack = pack_of(tmp_path, **{f"G{number}": "A" * 7 for number in range(20)})
    # For each position, the neutral and the harmful variants in each gene.
    counts = [(1, 6), (8, 1), (7, 1), (4, 2), (0, 0), (0, 0), (50, 0)]
    rows = [
        (gene, position, label)
        for gene in range(20)
        for position, pair in enumerate(counts)
        for label, count in enumerate(pair)
        for _ in range(count)
    ]
    rows += [(gene, 4, 1) for gene in range(12)] + [(0, 5, 0)] * 40
    protein, position, labels = np.array(rows).T
    data = Labelled(Substitutions(pack, protein, position, 0 * labels, labels + 1), labels, (), {})
    (tmp_path / "mine.py").write_text(PLUGINS)
    registry, warnings = Registry([tmp_path / "mine.py"], ["motif"]), []
    weighed(registry, default, data, 0, warnings.append).save(tmp_path / "m.sap")
    model = Model.load(tmp_path / "m.sap")
    weights = weights_for(registry, model)
    found = {kind: weight for (line, kind), weight in weights.of.items() if line == "place.kind"}
    assert set(found) == {"first", "second", "even"} and weights.variants == len(rows)
    assert found["first"][:4] == (120, 212, 20, 440)
    assert found["first"].ratio == pytest.approx((120 / 212) / (20 / 440), rel=0.03)
    assert found["second"].low < found["second"].ratio < found["second"].high < 1
    assert [found[kind].telling for kind in ("first", "second", "even")] == [True, True, False]
    assert len(warnings) == 1 and "weights of faulty" in warnings[0]
    assert model.digest == default.digest


def test_a_wide_interval_tells_nothing():
    assert Weight(40, 100, 10, 100, 4, 1.1, 9).telling
    assert not Weight(40, 100, 10, 100, 4, 0.9, 9).telling


def test_no_weights_can_be_stored_too(tmp_path, default):
    default._replace(weights=Weights(12, {}).stored()).save(tmp_path / "m.sap")
    assert weights_for(Registry(), Model.load(tmp_path / "m.sap")) == (12, {})


def test_lines_are_in_order_of_weight_and_idle_ones_are_left_out(pack):
    context, sites = Context(), Substitutions.saturating(pack, [pack.find("TP53")])
    change = _change(context, sites[[sites.names().index("P04637:S15G")]])
    lines = {line["sentence"]: line["weight"] for line in change["lines"]}
    ratios = [weight["ratio"] for weight in lines.values()]
    assert len(ratios) > 4 and ratios == sorted(ratios, reverse=True)
    left_out = {text for one in change["evidence"] for text in one["sentences"]} - set(lines)
    assert "Across all protein families, Ser to Gly is occasional (BLOSUM62 +0)." in left_out
    modified = lines["UniProt notes for this residue: modified residue (Phosphoserine)."]
    assert modified["words"] == "inconclusive" and modified["low"] < 1 < modified["high"]
    for weight in lines.values():
        harmful, neutral = (weight[side] / weight[f"of_{side}"] for side in ("harmful", "neutral"))
        assert weight["ratio"] == pytest.approx(harmful / neutral, rel=0.02)
        if weight["telling"]:
            assert weight["words"].endswith("x harmful" if harmful > neutral else "x neutral")
    assert "of this model" in weighing(context)


def test_an_earlier_model_and_plugin_still_explain(run, tmp_path, default):
    earlier = default._replace(weights={})
    earlier.save(tmp_path / "m.sap")
    (tmp_path / "earlier.py").write_text(EARLIER)
    options = ("--model", tmp_path / "m.sap", "--plugin", tmp_path / "earlier.py")
    found = json.loads(run("explain", "--json", "COL1A1:G1022A", *options).stdout)
    (change,) = found["changes"]
    line = {"plugin": "earlier", "sentence": "Gly is number 1022.", "weight": None}
    assert line in change["lines"]
    (own,) = (one for one in change["evidence"] if one["plugin"] == "earlier")
    assert own["sentences"] == ["Gly is number 1022."] and own["contribution"] is None
    # The weights are borrowed, except for motifs, which the model has fitted itself.
    counted = {line["plugin"]: bool(line["weight"]) for line in change["lines"]}
    assert counted["conservation"] and not counted["motif"]
    assert "of a shipped model" in found["weighing"]
