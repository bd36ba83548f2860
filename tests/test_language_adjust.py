"""The adjustment of the language track by rates of change and exon junctions."""

import shutil

import numpy as np
import pytest
from sapannot_plugins.language import adjust, inputs, rates

import sapannot
from sapannot.learn.labels import Labelled
from sapannot.pack.builder import write_proteins

GENES = ["INS", "HBB", "SOD1", "TTR", "CALM1", "KRAS", "GCH1", "APOA1", "CRYAB", "HPRT1"]
VARIABLE = np.random.default_rng(0).random(300) < 0.15


def test_a_change_that_a_clade_shares_counts_once():
    homologs = ["ACDEFGHIKW", "ACDEFGHVKW", "AC---GHIKW", "YYYYYGHIKL"]
    codes = np.minimum([sapannot.encode_residues(one) for one in homologs], rates.GAP)
    depth, changes, _, expected = rates.count_changes(sapannot.encode_residues("ACDEFGHIKL"), codes)
    assert depth[0].tolist() == [3, 3, 2, 2, 2, 3, 3, 3, 3, 3]
    assert changes[0].tolist() == [0, 0, 0, 0, 0, 0, 0, 1, 0, 1]
    assert changes[-1].tolist() == [1, 1, 1, 1, 1, 0, 0, 1, 0, 1]
    assert expected.sum(1) == pytest.approx(changes.sum(1))


@pytest.mark.parametrize("assembly", ["GRCh38", "GRCh37"])
def test_junctions(pack, assembly):
    """Haemoglobin beta is on the minus strand, and its introns follow c.92 and c.315."""
    junctions = inputs.junctions_of(sapannot.Assembly(pack, assembly), pack.find("HBB"))
    assert junctions.tolist() == [92, 315]
    flags = inputs.junction_inputs(147, junctions)[:5]
    assert [(np.flatnonzero(row) + 1).tolist() for row in flags] == [[], [106], [31], [105], [30]]


def test_the_embedded_weights_fit_the_inputs(pack):
    track, number = pack.track("language"), pack.find("HBB")
    arrays = track.residues | pack.track("structure").residues
    codes = {name: array[pack.span(number)] for name, array in arrays.items()}

    def shift(homologs, junctions):
        protein = inputs.Protein(number, codes, homologs, np.array(junctions))
        values = inputs.site_inputs(pack, track.tables["shapes"], protein)
        scaled = adjust._standardised(values, track.tables[adjust.SCALES])
        return scaled[60] @ track.tables[adjust.WEIGHTS].T

    homologs = np.tile(pack.residues[pack.span(number)], (4, 1))
    homologs[:, 100:110] = np.arange(4)[:, None]
    changed = homologs.copy()
    changed[:, 60] = np.arange(4)
    assert (shift(homologs, [183]) > shift(homologs, [92]) + 0.5).all()
    assert (shift(changed, [92]) < shift(homologs, [92]) - 0.5).all()


def adjusted(pack, folder, flipped=-1):
    """A few proteins, whose homologs differ at the VARIABLE sites, which alone are benign.
    Returns the builder, and the steps that each level has moved."""
    proteins = [pack.find(gene) for gene in GENES]
    (path := folder / "pack").mkdir(parents=True)
    rows = [(pack.accession(p), pack.gene(p), pack.sequence(p)) for p in proteins]
    write_proteins(path, rows, [(gene, "symbol", at) for at, gene in enumerate(GENES)], [])
    builder = sapannot.Builder(path, sapannot.Workers(), folder)
    residues = np.concatenate([np.arange(pack.starts[p], pack.starts[p + 1]) for p in proteins])
    for name in ("conservation", "structure", "language"):
        track = pack.track(name)
        tables = {key: one for key, one in track.tables.items() if "." not in key}
        builder.add_track(name, {k: v[residues] for k, v in track.residues.items()}, tables)
    before = builder.pack.track("language")
    levels, small = before.residues["level"].astype(int), builder.pack
    every = sapannot.Substitutions.saturating(small, range(len(GENES)))
    batch = every[every.mutant == (every.wild == 0)]
    homolog = small.residues.copy()
    homolog[batch.residue] = np.where(VARIABLE[batch.position], batch.mutant, batch.wild)
    sequences = sapannot.decode_residues(homolog).split("*")[:-1]
    (folder / "h.fa").write_text("".join(f">h{n}\n{one}\n" for n, one in enumerate(sequences)))
    labels = VARIABLE[batch.position] == (batch.protein == flipped)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(adjust, "read_labels", lambda *_: Labelled(batch, labels.astype(int)))
        adjust.adjust_track(builder, folder / "h.fa", [])
    after = builder.pack.track("language")
    assert after.origin == before.origin
    return builder, after.residues["level"] - levels


@pytest.mark.skipif(not shutil.which("diamond"), reason="needs DIAMOND")
def test_learns_from_other_folds_only_and_once(pack, tmp_path):
    builder, moved = adjusted(pack, tmp_path / "a")
    small = builder.pack
    own = moved[small.span(2)]
    variable = VARIABLE[: len(own)]
    assert own[variable].mean() < own[~variable].mean() - 4
    with pytest.raises(sapannot.UsageError, match="adjusted already"):
        adjust.adjust_track(builder, tmp_path / "a/h.fa", [])

    again = adjusted(pack, tmp_path / "b", flipped=2)[1]
    folds = sapannot.gene_folds(small)
    same = [np.array_equal(moved[small.span(p)], again[small.span(p)]) for p in range(len(GENES))]
    assert same == (folds == folds[2]).tolist()


@pytest.mark.parametrize("option", ["--adjust-homologs", "--adjust-labels"])
def test_each_option_needs_another(run, tmp_path, option):
    write_proteins(tmp_path, [("P1", "A", "MAK")], [("A", "symbol", 0)], [])
    (tmp_path / "file").write_text(">h\nMAK\n")
    options = ["--pack", tmp_path, "-o", tmp_path, "--cache", tmp_path, option, tmp_path / "file"]
    assert f"{option} needs" in run("build", *options, status=2).stderr
