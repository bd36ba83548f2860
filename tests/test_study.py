import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import ROOT
from sapannot_plugins.studies.enrichment import Enrichment, odds_ratio
from sapannot_plugins.studies.gene_sets import read_gene_sets
from sapannot_plugins.studies.ranks import cuts, information_gain

from sapannot import Column, DataError, TrainingSet


def study(run, folder, *arguments):
    run("study", *arguments, "--quick", "-o", folder / "report.html")
    page = (folder / "report.html").read_text()
    assert not re.search(r'<script|<link|src=|href="[^#]|\bnan\b|\bNone\b|\binf\b', page)
    plots = [ElementTree.fromstring(svg) for svg in re.findall("<svg.*?</svg>", page, re.S)]
    assert len(plots) >= 4
    for plot in plots:
        # Of an axis's own groups, the ticks come first and the title last.
        titles = [plot.find(f".//*[@id='matplotlib.axis_{n}']")[-1] for n in (1, 2)]
        assert all(t.get("id").startswith("text") and t.findtext("{*}text") for t in titles)
    explained = re.search('<dl id="terms">.*?</dl>', page, re.S)[0]
    for term in ("MCC", "PSIC", "1R", "UMDA"):
        assert (f"<dt>{term}<" in explained) == bool(re.search(rf"\b{term}\b", page))
    return page, json.loads((folder / "report.json").read_text(), parse_constant=pytest.fail)


def test_dobson(run, pack, tmp_path):
    genes = "\t".join(map(pack.gene, range(0, len(pack), 10)))
    (tmp_path / "sets.gmt").write_text(f"<script>x</script>\tGO:0005778\t{genes}\n")
    page, report = study(run, tmp_path, "dobson", "--gene-sets", tmp_path / "sets.gmt")
    tables = report["tables"]
    deleterious, neutral, *structured = (row["variants"] for row in tables["samples"])
    assert deleterious / neutral == pytest.approx(10419 / 4217, 0.01)
    assert structured[0] / structured[1] == pytest.approx(3212 / 609, 0.02)
    counts = re.search(r"all (\S+) variants.*? at (\S+) of.*? at (\S+), .*? at (\S+)\.", page)
    whole, from_files, predicted, unknown = (int(n.replace(",", "")) for n in counts.groups())
    assert whole == from_files + predicted + unknown == deleterious + neutral
    burial = (row["deleterious"] + row["neutral"] for row in tables["trends"][:3])
    assert sum(burial) == from_files + predicted
    assert f"structure subsample&#39;s {sum(structured)} variants" in page
    (row,) = tables["gene_sets sets.gmt"]
    assert "&lt;script&gt;x" in page
    ratio = row["deleterious"] / deleterious / (row["neutral"] / neutral)
    assert row["odds ratio"] == pytest.approx(ratio, 1e-3)
    assert [named["genes"] for named in tables["named_gene_sets"] if named["genes"]] == [
        row["genes"]
    ]
    assert (len(tables["balance"]), len(tables["imbalanced"])) == (15, 10)
    alone = {row["measured"]: row["100%"] for row in tables["balance"][-3:]}
    assert alone["paper"] == 0.43 and alone["their way"] > 0.3 and alone["unseen genes"] > 0.3
    accuracy = {row["attribute"]: row["their way"] for row in tables["one_rule"]}
    assert list(accuracy.values()) == sorted(accuracy.values(), reverse=True)
    assert accuracy["conservation.psic"] > accuracy["sites.functional"]


def test_chen(run, tmp_path):
    page, report = study(run, tmp_path, "chen")
    rows = report["tables"]["methods"]
    assert "univariate marginal distribution algorithm" in page
    assert len(rows) == 12 and len(report["findings"]) == 3
    for row in rows:
        tp, fn, fp, tn = (row[count] for count in ("TP", "FN", "FP", "TN"))
        assert (tp + fn) / (fp + tn) == pytest.approx(1833 / 3167, 0.01)
        scale = np.sqrt(float((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))) or np.inf
        assert row["MCC"] == pytest.approx((tp * tn - fp * fn) / scale, abs=1e-3)
    grid = {row["measured"]: row for row in rows if row["method"] == "grid SVM"}
    assert (
        grid["their way"]["accuracy"] == report["tables"]["searches"][0]["accuracy in the search"]
    )
    assert grid["unseen genes"]["MCC"] > 0.25


def test_a_study_from_the_documented_example(run, tmp_path):
    page = (ROOT / "docs/plugins.md").read_text().partition("## Study plugins")[2]
    (tmp_path / "mine.py").write_text(re.search(r"```python\n(.*?)```", page, re.S)[1])
    labels = "variant,label\nTP53:R175H,1\nTP53:R248W,1\nBRAF:V600E,1\nA1BG:H52R,0\n"
    options = ["--plugin", tmp_path / "mine.py", "-o", tmp_path / "r.html"]
    run("study", "arginine", "-", *options, input=labels)
    assert json.loads((tmp_path / "r.json").read_text())["tables"]["shares"] == [
        {"class": "neutral", "from arginine": 0},
        {"class": "deleterious", "from arginine": 0.66667},
    ]
    refused = run("study", "arginine", "--gene-sets", "a.gmt", *options, status=2)
    assert "only the dobson study uses --gene-sets" in refused.stderr


def test_too_few_labels_are_refused(run, tmp_path):
    text = "variant,label\nTP53:R175H,1\nA1BG:H52R,0\n"
    result = run("study", "chen", "-", "-o", tmp_path / "r.html", input=text, status=1)
    assert "too few labels" in result.stderr and not list(tmp_path.iterdir())


def test_the_papers_counts_give_its_odds_ratios_and_chi_square():
    ratios = odds_ratio(np.array([1, 20, 3]), np.array([25, 352, 34]), np.array([4217, 10419]))
    assert ratios.round(2).tolist() == [10.12, 7.12, 4.59]
    inside, labels = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [736, 290, 431, 304], axis=1)
    found = Enrichment.of(inside, labels, np.ones((2, len(labels))))
    assert (round(found.ratio, 2), round(found.chi_square()[0], 2)) == (1.29, 32.85)


def test_information_gain_cuts_signal_and_not_noise():
    values = np.arange(400, dtype=np.float32)
    labels = ((values >= 100) & (values < 300)).astype(int)
    assert cuts(values, labels) == [99, 299]
    assert cuts(np.random.default_rng(0).permutation(values), labels) == []
    data = TrainingSet(values[:, None], labels, None, None, [Column("x", "float", "", None)])
    assert information_gain(data) == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.gmt", "repair\tGO:0006281\tTP53\tBRCA1\tNOSUCH1\r\n\r\n"),
        ("a.csv", "Gene.symbol,GO.ID,GO.name\nTP53,GO:0006281,repair\nP38398,GO:0006281,repair\n"),
        (
            "a.gaf",
            "!gaf-version: 2.2\nUniProtKB\tP04637\tTP53\tinvolved_in\tGO:0006281\tPMID:1\n"
            "UniProtKB\tP38398\tBRCA1\t\tGO:0006281\tPMID:1\n"
            "UniProtKB\tP15056\tBRAF\tNOT|involved_in\tGO:0006281\tPMID:1\n",
        ),
    ],
)
def test_gene_set_formats(pack, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    ((key, proteins),) = read_gene_sets(pack, tmp_path / name).items()
    assert key[0] == "GO:0006281" and sorted(map(pack.gene, proteins)) == ["BRCA1", "TP53"]


@pytest.mark.parametrize(
    ("text", "message"), [("repair TP53\n", "line 1: fewer than 2"), ("a\tb\t7157\n", "no member")]
)
def test_bad_gene_sets_are_refused(pack, tmp_path, text, message):
    (tmp_path / "a.gmt").write_text(text)
    with pytest.raises(DataError, match=message):
        read_gene_sets(pack, tmp_path / "a.gmt")
