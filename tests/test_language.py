"""The language track's build, on a small ESM model with random weights."""

import shutil

import numpy as np
import pytest

import sapannot
from sapannot.pack.builder import write_proteins

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
GENES = ["INS", "HBB", "SOD1", "TTR", "CALM1", "KRAS", "GCH1", "APOA1", "CRYAB", "HPRT1"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("esm")
    tokens = ["<cls>", "<pad>", "<eos>", "<unk>", *sapannot.AMINO_ACIDS, "<mask>"]
    (folder / "vocab.txt").write_text("\n".join(tokens))
    sizes = {
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    config = transformers.EsmConfig(
        vocab_size=len(tokens),
        pad_token_id=1,
        mask_token_id=24,
        position_embedding_type="rotary",
        **sizes,
    )
    torch.manual_seed(0)
    transformers.EsmForMaskedLM(config).save_pretrained(folder)
    return str(folder)


def build(pack, folder, model, labels=None):
    """A pack of a few proteins. With labels by gene, it fits an encoder."""
    proteins = [pack.find(gene) for gene in GENES]
    if labels:
        (folder / "pack").mkdir(exist_ok=True)
        rows = [(pack.accession(p), pack.gene(p), pack.sequence(p)) for p in proteins]
        write_proteins(folder / "pack", rows, [(g, "symbol", at) for at, g in enumerate(GENES)], [])
    builder = sapannot.Builder(folder / "pack", sapannot.Workers(), folder)
    small, track = builder.pack, pack.track("conservation")
    residues = np.concatenate([np.arange(pack.starts[p], pack.starts[p + 1]) for p in proteins])
    builder.add_track(
        "conservation", {k: v[residues] for k, v in track.residues.items()}, track.tables
    )
    from sapannot_plugins.language import build, targets

    settings = {"esm": model}
    with pytest.MonkeyPatch.context() as patch:
        if labels:
            batch = sapannot.Substitutions.saturating(builder.pack, range(len(GENES)))
            exposure = (small.residues % 2).astype(np.float32)
            given = targets.Targets(
                batch, labels(batch).astype(int), None, exposure, builder.blank(np.int8)
            )
            patch.setattr(build, "read_targets", lambda *_: given)
            settings |= dict.fromkeys(
                ["encoder-labels", "encoder-accessibility", "encoder-secondary"], "x"
            )
        build.build_tracks(builder, settings)
    return builder


def log_odds(builder, protein):
    from sapannot_plugins.language import Language

    plugin, batch = Language(), sapannot.Substitutions.saturating(builder.pack, [protein])
    plugin.pack = builder.pack
    return batch, next(plugin.columns()).compute(batch)


def to_proline(batch):
    return batch.mutant == sapannot.AMINO_ACIDS.index("P")


@pytest.fixture(scope="module")
def coded(pack, model, tmp_path_factory):
    return build(pack, tmp_path_factory.mktemp("coded"), model, to_proline).cache


def copy_of(coded, folder):
    shutil.copytree(coded, folder, dirs_exist_ok=True)
    return sapannot.Builder(folder / "pack", sapannot.Workers(), folder)


def test_learns_from_other_genes_only_and_resumes(pack, model, coded, tmp_path):
    first = copy_of(coded, tmp_path)
    batch, before = log_odds(first, 0)
    assert before[to_proline(batch)].mean() > before[~to_proline(batch)].mean() + 2
    cached = {file: file.stat().st_mtime_ns for file in tmp_path.glob("*/*.npy")}
    assert len(cached) == len(GENES)

    # Turning one gene's labels round changes the other folds' codes, but not its own.
    other = int(np.argmax(sapannot.gene_folds(first.pack) != sapannot.gene_folds(first.pack)[0]))
    levels = first.pack.track("language").residues["level"].copy()
    second = build(pack, tmp_path, model, lambda b: to_proline(b) ^ (b.protein == 0))
    changed = second.pack.track("language").residues["level"] != levels
    assert not changed[first.pack.span(0)].any() and changed[first.pack.span(other)].any()
    assert cached == {file: file.stat().st_mtime_ns for file in cached}

    # The stored encoder fills a gap with the same codes.
    track = second.pack.track("language")
    gapped = {
        name: values * (np.arange(len(values)) > 50) for name, values in track.residues.items()
    }
    second.add_track("language", gapped, track.tables, track.meta, track.origin)
    filled = build(pack, tmp_path, model).pack.track("language")
    assert filled.origin == track.origin
    assert all(
        np.array_equal(filled.residues[name], values) for name, values in track.residues.items()
    )


def test_long_proteins_go_in_windows(model, pack):
    from sapannot_plugins.language import esm

    sequence = pack.sequence(pack.find("BRCA1"))[:1100]
    whole, first = (
        esm._embed(model, "cpu", "float32", part) for part in (sequence, sequence[:600])
    )
    assert whole.shape == (1100, 32) and np.array_equal(whole[:500], first[:500])


def test_precisions_and_the_cache_keep_the_embedding(model, pack, tmp_path):
    from sapannot_plugins.language import esm

    protein = pack.find("INS")
    exact = esm._embed(model, "cpu", "float32", pack.sequence(protein))
    read = {}
    for precision in esm.PRECISIONS:
        (tmp_path / precision).mkdir()
        builder = sapannot.Builder(pack.path, sapannot.Workers(), tmp_path / precision)
        embeddings = esm.Embeddings(builder, {"esm": model, "esm-precision": precision})
        embeddings.compute([protein])
        read[precision] = embeddings.read(protein).numpy()
        assert np.array_equal(embeddings.read(protein, slice(5, 9)), read[precision][5:9])
    assert (np.abs(read["float32"] - exact) <= np.ptp(exact, axis=0) / 500).all()
    assert 0 < np.abs(read["bfloat16"] - read["float32"]).max() < 0.1

    (file,) = (tmp_path / precision).glob("*/*.npy")
    assert file.stat().st_size < 1.2 * exact.size
    np.save(file, earlier := exact.astype(np.float16))
    assert np.array_equal(embeddings.read(protein), earlier)
    with pytest.raises(sapannot.UsageError, match="float32 or bfloat16"):
        esm.Embeddings(builder, {"esm": model, "esm-precision": "int8"})


@pytest.mark.skipif(not shutil.which("diamond"), reason="needs DIAMOND")
def test_new_codes_get_the_packs_adjustment(pack, model, coded, tmp_path, capsys):
    from sapannot_plugins.language import adjust
    from sapannot_plugins.language.build import build_tracks

    builder = copy_of(coded, tmp_path)
    track, span = builder.pack.track("language"), builder.pack.span(0)
    codes = {name: values.copy() for name, values in track.residues.items()}
    # An adjustment that is only an intercept, of one unit of log-odds or four steps of the code.
    scales = pack.track("language").tables[adjust.SCALES]
    weights = np.pad(np.ones((5, 1), np.float32), ((0, 0), (scales.shape[1], 0)))
    tables = track.tables | {adjust.SCALES: scales, adjust.WEIGHTS: weights}
    gapped = codes | {"level": codes["level"] * (np.arange(len(codes["level"])) > 50)}
    (tmp_path / "h.fa").write_text(f">h\n{builder.pack.sequence(0)}\n")
    for extra, steps in (({"adjust-homologs": tmp_path / "h.fa"}, 4), ({}, 0)):
        builder.add_track("language", gapped, tables, track.meta, track.origin)
        build_tracks(builder, {"esm": model, **extra})
        moved = builder.pack.track("language").residues["level"] - codes["level"]
        assert (moved[span] == steps).all() and not moved[span.stop :].any()
        assert ("lack the adjustment" in capsys.readouterr().err) == (not extra)


def test_scoring_never_imports_the_heavy_libraries(run):
    result = run("score", "BRAF:V600E", env={"PYTHONPROFILEIMPORTTIME": 1})
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "numpy" in imported and not imported & {
        "torch",
        "sklearn",
        "scipy",
        "Bio",
        "flask",
        "pysam",
    }
