"""What the released version stored still opens, and what it named rightly keeps its name."""

import tarfile
from pathlib import Path

import pytest
from helpers import table

import sapannot

DATA = Path(__file__).parent / "data"
SAME = ("gene", "protein", "hgvsc", "hgvsp", "effect", "score", "confidence", "acmg")


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format1")
    with tarfile.open(DATA / "format1.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def check(run, stored, name, *options, home):
    before = table((stored / name).read_text())
    variants = "".join(f"{row['variant']}\n" for row in before)
    options = ["--model", stored / "model.sap", *options]
    after = table(
        run("score", "-i", "-", *options, input=variants, env={"SAPANNOT_DATA": home}).stdout
    )
    assert len(before) > 250
    return [[row[key] for key in SAME] for row in after] == [
        [row[key] for key in SAME] for row in before
    ]


@pytest.mark.parametrize("home", ["data", "nothing"])
def test_a_pack_and_a_model(run, stored, home):
    assert check(run, stored, "pack.tsv", "--pack", stored / "pack", home=stored / home)


def test_an_old_pack_names_indels_and_takes_new_tracks(run, stored, tiny_genes, tmp_path):
    run(
        "build",
        "--pack",
        stored / "pack",
        "-o",
        tmp_path / "new",
        "--alignments",
        tiny_genes.alignment,
    )
    (row,) = sapannot.Annotator(pack=tmp_path / "new").score("1-103-GG-G")
    assert (row["hgvsc"], row["hgvsp"][:7], row["exon"]) == ("c.4del", "p.Ala2A", None)


def test_a_set_up_file_of_the_embedded_pack(run, stored):
    assert check(run, stored, "setup.tsv", "--assembly", "GRCh38", home=stored / "data")
    assert not check(run, stored, "setup.tsv", "--assembly", "GRCh38", home=stored / "nothing")


@pytest.mark.parametrize("assembly", ["GRCh38", "GRCh37"])
def test_names_stay(assembly):
    before = [
        row
        for row in table((DATA / "released_names.tsv").read_text())
        if row["assembly"] == assembly
    ]
    after = sapannot.Annotator(assembly=assembly).score(row["variant"] for row in before)
    keys = ("gene", "hgvsc", "hgvsp", "effect")
    moved = [
        old["gene"]
        for old, new in zip(before, after, strict=True)
        if any(old[k] != new[k] for k in keys)
    ]
    # MANE has since moved the start or an exon of these.
    assert len(before) > 200 and moved == {"GRCh38": [], "GRCh37": []}[assembly]
