"""The plugins that need no tracks: physicochemical, substitution and table."""

import gzip
import subprocess
import sys

import numpy as np
import pytest
from plugin_helpers import Reader, pack_of
from sapannot_plugins.common.matrices import MATRICES, matrix
from sapannot_plugins.common.properties import BLOSUM62, PAM120
from sapannot_plugins.conservation.alignments import ready_alignments
from sapannot_plugins.table import Table
from sapannot_plugins.table.files import table_columns

import sapannot
from sapannot import AMINO_ACIDS, DataError, Substitutions, check_feature_plugin, shared_file


@pytest.fixture
def small(tmp_path):
    return pack_of(tmp_path / "pack", ONE="MKRAAGW", TWO="MSS")


def test_matrices_are_the_published_ones_in_our_order():
    np.testing.assert_array_equal(BLOSUM62, matrix("blosum62"))
    assert (PAM120.T == PAM120).all()
    tryptophan, cysteine = map(AMINO_ACIDS.index, "WC")
    scores = [matrix(name)[tryptophan, cysteine] for name in MATRICES]
    assert scores == pytest.approx([-8, -5, 3, -0.91, 11])


def test_the_default_model_scores_without_biopython():
    code = "import sys, sapannot; sapannot.Annotator().score('BRAF:V600E'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "sapannot_plugins.physicochemical" in modules and "Bio" not in modules


def test_neighbours_stop_at_the_end_of_the_protein(small):
    values = Reader(small, "physicochemical").at("TWO:M1W")
    assert values["mass_context"] == pytest.approx(105.09)
    assert values["mass_context_mutant"] == pytest.approx(105.09 - 204.23)
    assert (values["pam250"], values["composition_change"]) == (-4, pytest.approx(-0.012))


def test_substitution_rates(small):
    changes = ["RW"] * 300 + ["AG"] * 100 + ["RW"] * 150 + ["AG"] * 650
    wild, mutant = ([AMINO_ACIDS.index(change[at]) for change in changes] for at in (0, 1))
    batch, labels = (
        Substitutions(small, [0] * 1200, [2] * 1200, wild, mutant),
        np.arange(1200) < 400,
    )
    unfitted = Reader(small, "substitution")
    reader = Reader(small, "substitution", unfitted.plugin.fit(batch, labels, 0))
    assert reader.at("ONE:R3W")["log_ratio"] == pytest.approx(-2, abs=0.01)
    assert reader.at("ONE:A4G")["log_ratio"] == pytest.approx(np.log2(650 / 200), abs=0.01)
    assert reader.at("ONE:M1K") == unfitted.at("ONE:R3W") == {}


def with_table(pack, content):
    (path := pack.path.parent / "mine.tsv").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return Reader(pack, "table", table=[str(path)])


RESIDUES = "protein\tpos\twt\tMy score\tnote\n"
RESIDUES += "P_ONE\t2\tK\t0.5\ta b\nONE\t3\tArg\tNA\t\nTWO\t3\tS\t-1e2\t.\n"


@pytest.mark.parametrize(
    "content",
    [
        RESIDUES,
        gzip.compress(RESIDUES.encode(), mtime=0),
        "\ufeffMy data;;;;\r\n" + RESIDUES.replace("\t", ";").replace("\n", "\r\n") + ";;;;\r\n",
        RESIDUES + "ONE\t4\tW\t9\tx\nONE\t8\tA\t9\tx\nP_ONE-2\t4\tA\t9\tx\n",
    ],
)
def test_a_table_by_residue(small, content):
    reader = with_table(small, content)
    assert reader.at("ONE:K2W") == {"My_score": 0.5, "note": "a b"}
    assert reader.at("TWO:S3A") == {"My_score": -100}
    assert reader.at("ONE:R3W") == reader.at("ONE:A4G") == {}
    assert reader.explain("ONE:K2W") == "In your tables, My_score is 0.5, note is a b."
    check_feature_plugin(Table(), small, reader.plugin.settings)


def test_ranges_take_no_room_for_each_residue(pack, tmp_path):
    titin, table = pack.lengths[pack.find("TTN")], tmp_path / "t.tsv"
    table.write_text(f"gene,start,end,mut,x\nTTN,1,{titin},W,1\nTTN,2,{titin},A,2\n")
    (column,) = table_columns(pack, [table])
    (values,) = column.compute.args
    batch = sapannot.Substitutions.saturating(pack, [pack.find("TTN")])[:38]
    found = dict(zip(batch.names(), column.compute(batch).tolist(), strict=True))
    assert len(values) < 9
    assert {k[7:]: v for k, v in found.items() if v > 0} == {"M1W": 1, "T2W": 1, "T2A": 2}
    table.write_text(
        "gene,start,end,x\n" + "".join(f"TTN,{n},{n + 4000},1\n" for n in range(1, 4000))
    )
    with pytest.raises(sapannot.DataError, match="over 5,000,000 pieces"):
        table_columns(pack, [table])


def test_tables_by_substitution_and_by_range(small):
    reader = with_table(small, "gene,pos,mut,fit\nONE,2,A,1\nONE,2,Trp,2\nONE,2,W,4\nONE,2,*,9\n")
    assert [reader.at(f"ONE:K2{mutant}").get("fit") for mutant in "AWC"] == [1, 3, None]
    reader = with_table(small, "gene,start,end,3D\nONE,2,3,yes\nONE,7,7,no\n")
    np.testing.assert_array_equal(
        reader.along("ONE", "column_3D"), [np.nan, 1, 1, *[np.nan] * 3, 0]
    )


@pytest.mark.parametrize(
    "rows",
    [
        "variant\tfit\nBRAF:p.Val600Glu\t0.25\n",
        "chrom\tpos\tref\talt\tfit\nchr7\t140753336\tA\tT\t0.25\n",
    ],
)
def test_a_table_of_variants_in_the_command(run, tmp_path, rows):
    (tmp_path / "t.tsv").write_text(rows)
    result = run(
        "score", "BRAF:V600E", "BRAF:V600K", "--with-features", "--table", tmp_path / "t.tsv"
    )
    header, *lines = (line.split("\t") for line in result.stdout.splitlines() if line[:2] != "##")
    assert [line[header.index("table.fit")] for line in lines] == ["0.25", "."]


def test_a_model_stores_what_plugins_fitted_and_needs_its_table(run, tmp_path):
    lines = gzip.decompress(shared_file("humsavar.tsv.gz").read_bytes()).splitlines(keepends=True)
    (labels := tmp_path / "labels.tsv").write_bytes(b"".join(lines[::100]))
    (table := tmp_path / "t.tsv").write_text("gene\tpos\tdepth\nTP53\t175\t3\n")
    model, features = tmp_path / "model.sap", "table,motif.neutral_*,substitution"
    run("train", labels, "--table", table, "--features", features, "--folds", 2, "-o", model)
    command = "score", "TP53:R175H", "--model", model
    header, row = run(*command, "--table", table, "--with-features").stdout.splitlines()[-2:]
    values = dict(zip(header.split("\t"), row.split("\t"), strict=True))
    assert values["table.depth"] == "3"
    assert values["motif.neutral_1"] in ("0", "1")
    assert abs(float(values["substitution.log_ratio"])) < 5
    assert "trained with --table" in run(*command, status=2).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "gene,pos,x\nONE,1,1\nONE,2,2\nONE,3,high\n",
            "line 4: 'high' in the column x is no number",
        ),
        ("gene;pos;x\nONE;1;0,5\n", "line 2: '0,5' in the column x is no number"),
        ("gene,pos,x\nONE,one,1\n", "line 2: 'one' is no position"),
        ("gene,pos,x\nNONE,1,1\n", "no rows to use"),
        ("gene,pos\nONE,1\n", "no values"),
        ("gene,pos,a b,a-b\nONE,1,1,1\n", "already a column a_b"),
        ("name,x\nONE,1\n", "no header row"),
    ],
)
def test_bad_tables_are_named(small, text, message):
    with pytest.raises(DataError, match=f"mine.tsv.*{message}"):
        with_table(small, text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# STOCKHOLM 1.0\nONE MKRAAGW\nother MKR\n//\n", "not a sound Stockholm file"),
        ("# STOCKHOLM 1.0\n//\n", "not an alignment"),
        (">ONE\n>other\n", "no protein of the pack"),
    ],
)
def test_bad_alignments_are_named(small, tmp_path, text, message):
    (tmp_path / "bad.sto").write_text(text)
    with pytest.raises(DataError, match=f"bad.sto.*{message}"):
        list(ready_alignments(small, [str(tmp_path / "bad.sto")]))
