"""Damaged data is noticed, and a model never scores without its inputs."""

import json
import shutil
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sapannot
from sapannot.learn.labels import map_labels, merge_labels
from sapannot.learn.needs import needs_of
from sapannot.learn.train import Recipe, train
from sapannot.pack.archive import read_archive, write_archive
from sapannot.pack.builder import Builder, write_proteins
from sapannot.pack.checksums import findings, write_manifest
from sapannot.runners import Workers
from sapannot.scoring.model import Model, Scorer

MODEL = sapannot.shared_file("models/oner.sap")
PLUGIN = """
import numpy as np
from sapannot import Column, FeaturePlugin, Option, hookimpl

class Mine(FeaturePlugin):
    name, options = "mine", [Option("scale", "a number")]

    def columns(self):
        if "own" in self.pack.track_names:
            self.pack.track("own")
        scale = float(self.settings.get("scale", np.nan))
        return [Column("x", "float", "", lambda batch: scale * batch.mutant)]

@hookimpl
def sapannot_features():
    return [Mine()]
"""


def overwrite(file, start, content):
    with open(file, "r+b") as opened:
        opened.seek(start)
        opened.write(content)


def split(content):
    end = 16 + int.from_bytes(content[8:16], "little")
    return json.loads(content[16:end]), content[end + -end % 64 :]


def joined(header, arrays):
    text = json.dumps(header).encode()
    return (
        b"SAPANNOT"
        + len(text).to_bytes(8, "little")
        + text
        + bytes(-(16 + len(text)) % 64)
        + arrays
    )


@pytest.fixture
def builder(tmp_path):
    write_proteins(tmp_path, [("P1", "G1", "MA" * 400_000)], [("P1", "accession", 0)], [])
    builder = Builder(tmp_path, Workers(), tmp_path)
    values = np.random.default_rng(0).integers(1, 255, len(builder.blank()), np.uint8)
    builder.add_track("own", {"value": values})
    return builder


@pytest.mark.parametrize("folder", ["pack", "models", "format1"])
def test_the_shipped_checksums_are_current(folder):
    """After changing such a file: sapannot verify --renew share/FOLDER"""
    assert {finding for _, finding in findings(sapannot.shared_file(folder))} == {"intact"}


@pytest.mark.parametrize("older", [False, True])
@pytest.mark.parametrize("start", [0.01, 0.5])
def test_a_half_zeroed_track(builder, tmp_path, older, start):
    file = tmp_path / "tracks" / "own.sap"
    if older:
        header, arrays = split(file.read_bytes()[:-24])
        del header["checksums"]
        file.write_bytes(joined(header, arrays))
        write_manifest(tmp_path, anew=True)
    assert sapannot.Pack(tmp_path).track("own").known(slice(None)).all()
    overwrite(file, int(start * (size := file.stat().st_size)), bytes(size // 2))
    # Building on must not make the damage lawful.
    builder.add_track("more", {"value": builder.blank()})
    with pytest.raises(sapannot.DataError, match=r"own\.sap: .*`sapannot verify`"):
        sapannot.Pack(tmp_path).track("own")


def test_verify_finds_one_byte_and_a_missing_file(run, builder, tmp_path):
    overwrite(tmp_path / "tracks" / "own.sap", 20_000, b"\0")
    (tmp_path / "names.sap").unlink()
    lines = run("verify", tmp_path, status=1).stdout.replace(f"{tmp_path}/", "").splitlines()
    assert lines == ["missing\tnames.sap", "intact\tproteins.sap", "damaged\ttracks/own.sap"]


def test_the_id_changes_with_a_track(builder):
    ids = [builder.pack.content_id]
    for value in (1, 2, 1):
        builder.add_track("own", {"value": builder.blank() + value})
        ids.append(builder.pack.content_id)
    assert len(set(ids)) == 3 and ids[1] == ids[3]


@pytest.mark.parametrize("older", [False, True])
def test_a_garbled_model(tmp_path, older):
    file = tmp_path / "m.sap"
    shutil.copy(MODEL, file) if older else Model.load(MODEL).save(file)
    overwrite(file, file.stat().st_size - len(split(file.read_bytes())[1]), b"garbled")
    with pytest.raises(sapannot.DataError, match=r"m\.sap: cut short or corrupt"):
        sapannot.Annotator(model=file).score("BRAF:V600E")


def test_a_garbled_set_up_file(tmp_path, monkeypatch):
    monkeypatch.setenv("SAPANNOT_DATA", str(tmp_path))
    write_archive(tmp_path / f"genome-GRCh38-{'0' * 12}.sap", "dna", {"contigs": 5}, {})
    with pytest.raises(sapannot.DataError, match=r"genome-GRCh38.* corrupt"):
        sapannot.Annotator(assembly="GRCh38").score("7-140753336-A-T")


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


ODD = [
    None,
    -1,
    0,
    3,
    2**70,
    1.5,
    "",
    "O",
    "<f8",
    "|S0",
    "(,",
    "a.b",
    [],
    [[]],
    [-1],
    [1],
    {},
    {"a": 1},
]


@settings(max_examples=60)
@given(st.data())
def test_any_header_gives_a_score_or_a_message(tmp_path_factory, pack, data):
    header, arrays = split(MODEL.read_bytes())
    *path, last = data.draw(st.sampled_from(list(places(header))[1:]))
    holder = header
    for key in path:
        holder = holder[key]
    holder[last] = data.draw(st.sampled_from(ODD))
    if data.draw(st.booleans()):
        del holder[last]
    (file := tmp_path_factory.getbasetemp() / "odd.sap").unlink(missing_ok=True)
    file.write_bytes(joined(header, arrays))
    score = None
    with suppress(sapannot.SapannotError):
        score = sapannot.Annotator(model=file, plugins=REGISTRY).score("BRAF:V600E")[0]["score"]
    assert score is None or 0 <= score <= 1


REGISTRY = sapannot.Registry()


@pytest.mark.parametrize("text", [b"[" * 100_000, b"[]", b"\xff", b'{"format": "2"}'])
def test_headers_that_are_no_description(tmp_path, text):
    (tmp_path / "m.sap").write_bytes(b"SAPANNOT" + len(text).to_bytes(8, "little") + text)
    with pytest.raises(sapannot.DataError, match="corrupt"):
        read_archive(tmp_path / "m.sap", "model")


def test_a_model_needs_the_options_that_it_was_trained_with(annotator, pack, tmp_path):
    (plugin := tmp_path / "mine.py").write_text(PLUGIN)
    rows = [
        f"{pack.accession(protein)}\t{at + 1}\t{pack.sequence(protein)[at]}\t{mutant}\t{label}\n"
        for protein in range(60)
        for at, mutant, label in ((3, "W", 1), (4, "A", 0))
    ]
    (tmp_path / "labels.tsv").write_text("".join(["protein\tpos\twt\tmut\tlabel\n", *rows]))
    data = merge_labels([map_labels(annotator, str(tmp_path / "labels.tsv"))], True)
    plugins = sapannot.Registry([plugin], [], {"scale": "2"})
    train(plugins, data, Recipe("oner", ["mine"], 2), Workers()).model.save(tmp_path / "m.sap")
    model = Model.load(tmp_path / "m.sap")
    assert Scorer(plugins, pack, model)(data.batch).score.std() > 0
    with pytest.raises(sapannot.SapannotError, match="trained with --scale"):
        Scorer(sapannot.Registry([plugin]), pack, model)


def test_a_model_needs_the_tracks_that_its_plugins_read(builder, pack, tmp_path):
    (plugin := tmp_path / "mine.py").write_text(PLUGIN)
    plugins, batch = (
        sapannot.Registry([plugin]),
        sapannot.Substitutions(builder.pack, [0], [1], [0], [1]),
    )
    needs = needs_of(plugins, ["mine.x"], {}, batch)
    model = Model.load(MODEL)
    model = model._replace(stages=[model.stages[0]._replace(tracks={})], needs=needs)
    model.require(plugins, builder.pack)
    with pytest.raises(sapannot.DataError, match="the pack lacks: own"):
        model.require(plugins, pack)
