"""Plugins that keep the contract, and plugins that break it."""

import re

import numpy as np
import pytest
from conftest import ROOT

import sapannot
import sapannot.study
from sapannot import (
    Column,
    Evidence,
    FeaturePlugin,
    PluginError,
    PredictorPlugin,
    Registry,
    UsageError,
    check_feature_plugin,
    check_predictor_plugin,
)
from sapannot.scoring.features import Features

SOURCE = """
from sapannot import *
print("chatter")
class Mine(FeaturePlugin):
    name = "mine"
    def columns(self):
        return [Column("x", "int", "The position", lambda batch: batch.position + 1)]
@hookimpl
def sapannot_features():
    return [Mine()]
"""
BROKEN = {
    "No module named 'absent'": "import absent\n" + SOURCE,
    "SyntaxError": SOURCE + "(",
    "SystemExit": SOURCE + "raise SystemExit(3)",
    "sapannot_feature is no hook": SOURCE.replace("sapannot_features", "sapannot_feature"),
    "no @hookimpl": SOURCE.replace("@hookimpl", ""),
    "not an instance of FeaturePlugin": SOURCE.replace("[Mine()]", "[Mine]"),
    "no method `columns`": SOURCE.replace("def columns", "def column"),
    "`name` must be": SOURCE.replace('"mine"', '"my plugin"'),
    "`options` must be": SOURCE.replace('"mine"', '"mine"; options = Option("a", "b")'),
}


def installed(folder, source, name="mine", module="third_party"):
    """Lays a distribution out as pip would."""
    (folder / f"{module}.py").write_text(source)
    (info := folder / f"{module}-1.dist-info").mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[sapannot]\n{name} = {module}\n")
    return {"PYTHONPATH": folder}


@pytest.mark.parametrize(("number", "cause"), list(enumerate(BROKEN)))
def test_a_broken_plugin_is_named_and_harms_no_other(tmp_path, monkeypatch, number, cause):
    installed(tmp_path, BROKEN[cause], module=f"broken{number}")
    monkeypatch.syspath_prepend(tmp_path)
    registry = Registry()
    assert registry.feature("conservation")
    with pytest.raises(PluginError, match=f"plugin mine .broken{number}.*{cause}"):
        registry.feature("mine")
    with pytest.raises(PluginError, match=f"broken{number}.py.*{cause}"):
        Registry([tmp_path / f"broken{number}.py"])


def test_a_run_goes_on_unless_it_needs_the_broken_plugin(run, tmp_path):
    env = installed(tmp_path, "import absent")
    result = run("score", "BRAF:V600E", env=env)
    assert "p.Val600Glu" in result.stdout
    assert "going on without plugin mine (third_party): ModuleNotFoundError" in result.stderr
    assert "broken: plugin mine" in run("plugins", "physicochemical", env=env).stdout
    assert "plugin mine" in run("plugins", "mine", env=env, status=1).stderr
    assert "mine" not in run("score", "BRAF:V600E", "--disable-plugin", "mine", env=env).stderr


def test_a_wrong_shape_stops_only_the_runs_that_use_the_column(run, tmp_path):
    (file := tmp_path / "mine.py").write_text(SOURCE.replace("batch.position + 1", "[1, 2]"))
    assert "chatter" not in run("score", "BRAF:V600E", "--plugin", file).stdout
    result = run("score", "BRAF:V600E", "--plugin", file, "--with-features", status=1)
    assert "plugin mine, column x: ValueError: gave shape (2,) for 1" in result.stderr


def test_a_clash_is_settled_by_switching_one_module_off(run, tmp_path):
    env = installed(tmp_path, SOURCE.replace("mine", "physicochemical"), "physicochemical")
    message = run("score", "BRAF:V600E", env=env, status=1).stderr
    assert "both sapannot_plugins.physicochemical and third_party" in message
    run("score", "BRAF:V600E", "--disable-plugin", "third_party", env=env)


def test_any_plugin_can_be_switched_off(monkeypatch):
    everything = Registry()
    for name in everything.origins:
        registry = Registry(disabled=[name])
        with pytest.raises(UsageError, match="switched off"):
            (registry.feature if name in everything.features else registry.predictor)(name)
    with pytest.raises(UsageError, match="no plugin 'motifs' to switch off"):
        Registry(disabled=["motifs"])
    monkeypatch.setenv("SAPANNOT_DISABLE", "motif, sites,not_installed")
    assert set(everything.features) - set(Registry().features) == {"motif", "sites"}


@pytest.mark.parametrize("name", sorted(set(Registry().features) - {"table"}))
def test_built_in_features_keep_the_contract(pack, name):
    columns = check_feature_plugin(Registry().feature(name), pack, proteins=["TP53"])
    assert any(values.dtype != object and np.isfinite(values).any() for values in columns.values())


def test_the_default_predictor_keeps_the_contract():
    check_predictor_plugin(Registry().predictor("default"))


def feature(compute, kind="float", **members):
    def columns(self):
        return [Column("x", kind, "A column", compute)]

    return type("Mine", (FeaturePlugin,), {"name": "mine", "columns": columns, **members})()


def with_lines(classify, say=lambda case: "Words.", columns=("x",), count=1):
    lines = [Evidence("line", columns, classify, say)] * count
    return feature(lambda b: b.position, evidence_lines=lambda _: lines)


@pytest.mark.parametrize(
    ("plugin", "breach"),
    [
        (feature(lambda b: b.position[1:]), "gave shape"),
        (feature(lambda b: b.position - b.position.mean()), "other rows"),
        (feature(lambda b: np.random.default_rng().random(len(b))), "chance"),
        (feature(lambda b: np.add(b.position, 1, out=b.position)), "read-only"),
        (feature(lambda b: np.where(b.position, 1, np.inf)), "infinite"),
        (feature(lambda b: b.wild, "flag"), "1, 0 or NaN"),
        (feature(lambda b: b.wild / 2, "int"), "whole"),
        (feature(lambda b: [None] * len(b), "text"), "must be str"),
        (feature(lambda b: b.wild, "category"), "no index into its categories"),
        (feature(lambda b: b.wild, explain=lambda *_: "One sentence."), "explain must give"),
        (feature(lambda b: b.wild, explain=lambda _, values, *__: values["y"]), "KeyError"),
        (with_lines(lambda _, x: x > 5), "classify must give a str"),
        (with_lines(lambda _, x: np.where(x > x.mean(), "late", "")), "other rows"),
        (with_lines(lambda _, x: ["any"] * len(x), lambda case: None), "must give a sentence"),
        (with_lines(len, columns=("y",)), "evidence line: KeyError: 'mine.y'"),
        (with_lines(len, count=2), "two lines"),
        (feature(lambda b: b.wild, fit=lambda *_: {"a": {1: 2}}), "cannot hold"),
        (
            feature(lambda b: b.wild, fit=lambda *_: {"a": np.random.default_rng().random(2)}),
            "one seed",
        ),
    ],
)
def test_the_kit_finds_breaches_in_features(pack, plugin, breach):
    with pytest.raises(PluginError, match=f"plugin mine.*{breach}"):
        check_feature_plugin(plugin, pack)


@pytest.mark.parametrize(
    ("predict", "breach"),
    [
        (lambda values: -np.nan_to_num(values[:, 0]), "higher must mean deleterious"),
        (lambda values: values[:, 0], "one number for each"),
        (lambda values: values[:, 0] - values[:, 0].mean(), "other rows"),
    ],
)
def test_the_kit_finds_breaches_in_predictors(predict, breach):
    members = {"name": "mine", "fit": lambda *_: {}, "predict": lambda _, __, rows: predict(rows)}
    with pytest.raises(PluginError, match=f"plugin mine.*{breach}"):
        check_predictor_plugin(type("Mine", (PredictorPlugin,), members)())


def test_every_public_name_and_every_column_is_documented(pack):
    reference = (ROOT / "docs/plugins.md").read_text()
    public = [*sapannot.__all__, *sapannot.study.__all__]
    assert [name for name in public if f"`{name}" not in reference] == []
    text, features = (ROOT / "docs/features.md").read_text(), Features(Registry(), pack)
    sections = {part.split("\n")[0]: part for part in text.split("\n## ")}
    for plugin in features.registry.features:
        # In the docs, N stands for a number and PROPERTY for one of the properties.
        names = re.findall(r"`(\w+)`", sections[plugin])
        documented = "|".join(names).replace("_N", r"_\d+").replace("PROPERTY", "[a-z]+")
        columns = (name.partition(".")[2] for name in features.columns(plugin))
        assert [name for name in columns if not re.fullmatch(documented, name)] == []
