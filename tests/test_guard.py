"""No output replaces an input, and an interrupted run leaves nothing behind."""

import os
import shutil
import signal
import subprocess
import sys

import pytest
from helpers import BRAF, EXAMPLE, vcf

import sapannot
from sapannot.files import open_output
from sapannot.guard import guarding
from sapannot.lists.run import score_variants
from sapannot.pack.archive import write_archive

MODEL = sapannot.shared_file("models/default.sap")
TABLE = "protein\tpos\tvalue\nP15056\t600\t1\n"
PLUGIN = """
from sapannot import FeaturePlugin, Option, hookimpl

class Mine(FeaturePlugin):
    name, options = "mine", [Option("mine", "a folder")]

    def columns(self):
        return []

@hookimpl
def sapannot_features():
    return [Mine()]
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(MODEL, "m.sap")
    (tmp_path / "data").mkdir()
    for name, text in (("t.tsv", TABLE), ("data/t.tsv", TABLE), ("mine.py", PLUGIN)):
        (tmp_path / name).write_text(text)
    return tmp_path


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*.*") if file.suffix != ".pyc"}


def write(path):
    with open_output(path) as file:
        file.write(b"new")


@pytest.mark.parametrize(
    "arguments",
    [
        "score BRAF:V600E --model m.sap -o m.sap",
        "explain BRAF:V600E --plugin mine.py -o ./mine.py",
        "score BRAF:V600E --plugin mine.py --mine data -o data/t.tsv",
        f"vcf {EXAMPLE} --table t.tsv -o t.tsv",
    ],
)
def test_commands(run, folder, arguments):
    before = contents(folder)
    assert "would replace" in run(*arguments.split(), status=2).stderr
    assert contents(folder) == before


@pytest.mark.parametrize("output", ["m.sap", "t.tsv", "mine.py"])
def test_the_python_interface(folder, output):
    before, plugins = contents(folder), sapannot.Registry(["mine.py"], [], {"table": ["t.tsv"]})
    with pytest.raises(sapannot.SapannotError, match="would replace the input"):
        sapannot.Annotator(model="m.sap", plugins=plugins).annotate_vcf(EXAMPLE, output)
    assert contents(folder) == before


@pytest.mark.parametrize("argument", ["t.tsv", "link.tsv", "t.tsv:AF,AC"])
def test_a_second_output_replaces_itself_but_no_input(folder, argument):
    os.link("t.tsv", "link.tsv")
    with guarding("out.vcf", {"new": [argument], "second": "t.tsv"}):
        with pytest.raises(sapannot.SapannotError, match="would replace the input"):
            write("t.tsv")
        assert (folder / "t.tsv").read_text() == TABLE
    with guarding("out.vcf", {"second": "t.tsv"}):
        write("t.tsv")
    assert (folder / "t.tsv").read_text() == "new"


@pytest.mark.parametrize("output", [None, "data"])
def test_a_folder_of_outputs_is_written_again(folder, output):
    with guarding(output, {"url": "/"}):
        write("data/t.tsv")
    assert (folder / "data" / "t.tsv").read_text() == "new"


def test_stored_data_gives_way_only_to_its_kind(folder):
    for replace in (write, lambda path: write_archive(path, "track", {}, {})):
        with pytest.raises(sapannot.SapannotError, match="sapannot's own data"):
            replace("m.sap")
    write_archive("m.sap", "model", {}, {})
    assert os.path.getsize("m.sap") < 1000


def test_only_the_end_of_a_name_tells_its_format(annotator, folder):
    score_variants(annotator, ["BRAF:V600E"], "exome.vcf.tsv")
    assert "p.Val600Glu" in (folder / "exome.vcf.tsv").read_text()


def test_a_stale_index_goes_only_with_its_file(annotator, folder):
    annotator.annotate_vcf(EXAMPLE, "x.vcf.gz", write_index=True)
    with pytest.raises(sapannot.DataError):
        annotator.annotate_vcf("t.tsv", "x.vcf.gz")
    assert os.path.exists("x.vcf.gz.tbi")
    annotator.annotate_vcf(EXAMPLE, "x.vcf.gz")
    assert [file.name for file in folder.glob("*x.vcf*")] == ["x.vcf.gz"]


@pytest.mark.parametrize(("ignored", "status", "left"), [(False, 129, []), (True, 0, ["o.bcf"])])
def test_a_closed_terminal(tmp_path, ignored, status, left):
    with subprocess.Popen(
        [sys.executable, "-m", "sapannot", "vcf", "-", "-o", tmp_path / "o.bcf"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={**os.environ, "TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(
            signal.SIGHUP, signal.SIG_IGN if ignored else signal.SIG_DFL
        ),
    ) as process:
        process.stdin.write(vcf(*["7 5 A T"] * 20_000, BRAF).encode())
        process.stdin.flush()
        process.send_signal(signal.SIGHUP)
        process.stdin.close()
        assert (bool(process.stderr.read()), process.wait()) == (ignored, status)
    assert os.listdir(tmp_path) == left
