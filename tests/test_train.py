import gzip
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from sapannot import Registry, UsageError, gene_folds, read_labels, shared_file
from sapannot.cli import train as command
from sapannot.cli.options import parse
from sapannot.learn.train import Recipe, train
from sapannot.pack.archive import digest
from sapannot.runners import Workers
from sapannot.scoring.model import Model
from sapannot.scoring.weights import Weights

FEW = "conservation.psic,physicochemical.*_change"
SEARCH = ("--predictor", "tree", "--features", FEW, "--select", "genetic", "--folds", 2)
SEARCH += ("--population", 6, "--generations", 3)


@pytest.fixture(scope="module")
def humsavar():
    return gzip.decompress(shared_file("humsavar.tsv.gz").read_bytes()).decode().splitlines(True)


@pytest.fixture(scope="module")
def labels(tmp_path_factory, humsavar):
    path = tmp_path_factory.mktemp("labels") / "labels.tsv"
    path.write_text("".join(humsavar[::200]))
    return path


@pytest.fixture(scope="module")
def searched(run, labels):
    output = labels.with_name("searched.sap")
    assert "selected conservation.psic" in run("train", labels, "-o", output, *SEARCH).stderr
    return output.read_bytes()


def test_a_model_from_a_pipe_with_added_features_scores(run, labels, tmp_path):
    options = ("--predictor", "tree", "--features", "+conservation.entropy", "--undersample", 100)
    text = labels.read_text() + "P04637\t175\tW\tH\t1\n"
    report = run("train", "-", "-o", tmp_path / "m.sap", *options, input=text).stderr
    assert f"standard input: left out, wild_type_mismatch: line {text.count(chr(10))}" in report
    assert "in genes held out" in report
    model = Model.load(tmp_path / "m.sap")
    stage, weights = model.stages[0], Weights.read(model.weights)
    assert f"training on {weights.variants} variants" in report
    assert weights.of["structure.exposure", "exposed, predicted"].high < 1
    assert {"conservation.entropy", "conservation.psic", "physicochemical.wild"} < {*stage.columns}
    neutral, deleterious = stage.state["counts"][0]
    assert neutral == deleterious == round(neutral)
    assert "\tdeleterious\t" in run("score", "--model", tmp_path / "m.sap", "TP53:C176W").stdout


def test_jobs_do_not_change_the_model(run, labels, searched, tmp_path):
    run("train", labels, "-o", tmp_path / "m.sap", *SEARCH, "--jobs", 2)
    assert (tmp_path / "m.sap").read_bytes() == searched


def test_a_cluster_does_not_change_the_model(run, labels, searched, tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, processes=False, **local) as cluster:
        address = cluster.scheduler_address
        run("train", labels, "-o", tmp_path / "m.sap", *SEARCH, "--scheduler", address)
        assert cluster.scheduler.n_tasks > 20
    assert (tmp_path / "m.sap").read_bytes() == searched


def test_an_interrupted_search_resumes(run, labels, searched, tmp_path):
    arguments = ["train", labels, "-o", tmp_path / "m.sap", *SEARCH]
    # The same search, but too long to end before it is stopped.
    longer = [sys.executable, "-m", "sapannot", *map(str, arguments), "--generations", "10000000"]
    with subprocess.Popen(longer, stderr=subprocess.DEVNULL) as process:
        while not any(file.stat().st_size for file in tmp_path.glob("m.sap.search/*")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
    (file,) = tmp_path.glob("m.sap.search/*")
    kept = tmp_path / "kept"
    kept.hardlink_to(file)
    before = kept.read_text().split("\n")
    assert "resuming" in run(*arguments).stderr
    assert (tmp_path / "m.sap").read_bytes() == searched
    assert not (tmp_path / "m.sap.search").exists()
    after = kept.read_text().split("\n")
    assert len(set(after)) == len(after) >= len(before)


@pytest.mark.parametrize(("predictor", "select"), [("tree", "umda"), ("umda-svm", None)])
def test_no_step_sees_the_labels_of_its_own_fold(pack, labels, predictor, select):
    data, search = read_labels(pack, [labels]), {"population": 4, "generations": 1}
    features = ["substitution", "physicochemical.*_change"]
    recipe = Recipe(predictor, features, folds=2, select=select, search=search)
    held = gene_folds(pack, 2)[data.batch.protein] == 0

    def fitted(labels):
        models = train(Registry(), data._replace(labels=labels), recipe, Workers()).fold_models
        return [
            (m.stages[0].columns, digest(m.stages[0].state), digest(m.fitted["substitution"]))
            for m in models
        ]

    plain, flipped = fitted(data.labels), fitted(np.where(held, 1 - data.labels, data.labels))
    assert plain[0] == flipped[0] and plain[1] != flipped[1]


def test_one_gene_needs_a_split_by_variants(run, humsavar, tmp_path):
    text = "".join([humsavar[0], *(line for line in humsavar if line.startswith("P38398"))])
    arguments = ("train", "-", "-o", tmp_path / "m.sap", "--predictor", "oner")
    assert "see --split" in run(*arguments, input=text, status=1).stderr
    assert "in variants held out" in run(*arguments, "--split", "variants", input=text).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--undersample", "101"], "from 0 to 100"),
        (["--undersample", "50", "--reweight"], "not allowed with"),
        (["--generations", "3"], "needs --select"),
        (["-o", "no/such/folder/m.sap"], "does not exist"),
    ],
)
def test_bad_options_are_refused(capsys, tmp_path, options, message):
    with pytest.raises((SystemExit, UsageError)) as refusal:
        command.run(parse("train", command, ["-o", str(tmp_path / "m.sap"), *options]))
    assert message in capsys.readouterr().err + str(refusal.value)
