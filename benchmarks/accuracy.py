"""What each plugin contributes, what folds by family cost, and whether interfaces can be predicted.

Usage: python benchmarks/accuracy.py plugins TEST LABELS...
       python benchmarks/accuracy.py families CACHE TEST LABELS...
       python benchmarks/accuracy.py contacts CACHE PDB_RESIDUES

The first two train on LABELS in five folds and score each row of TEST while its fold is held out.
`families` fits the encoder's judges anew, from the embeddings in the CACHE of `sapannot build`.
`contacts` learns the column `interface` of a table of residues in five folds, from the stored
tracks, and then from the embeddings of the shortest proteins, which it adds to the CACHE.
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np

import sapannot
from sapannot.learn import evaluate
from sapannot.learn.labels import Labelled, map_labels
from sapannot.learn.metrics import auroc, balanced_weights
from sapannot.scoring.features import feature_matrix
from sapannot.scoring.model import predict

ADDITIONS = ("structure.predicted_*", "sites", "interaction", "substitution", "motif")
EMBEDDED_RESIDUES = 70_000


def report(name, test, scores):
    protein, labels = test.batch.protein, test.labels
    counts = np.minimum(np.bincount(protein, labels), np.bincount(protein, 1 - labels))
    genes = np.flatnonzero(counts >= evaluate.FEWEST_IN_GENE)
    within = np.mean([auroc(labels[protein == p], scores[protein == p]) for p in genes])
    print(f"{name}\t{auroc(labels, scores):.4f}\t{within:.4f}", flush=True)


def plugins(context, test, data):
    predictor, model = context.scorer.predictor, context.scorer.model
    sets = {"physicochemical": model.stages[2].columns, "conservation": model.stages[1].columns}
    sets |= {"default": model.stages[0].columns}
    sets |= {f"default + {extra}": [*model.stages[0].columns, extra] for extra in ADDITIONS}
    folds = sapannot.gene_folds(context.pack)
    for name, patterns in sets.items():
        scores = np.empty(len(test.labels))
        for fold in range(folds.max() + 1):
            part = data.take(folds[data.batch.protein] != fold)
            rows = folds[test.batch.protein] == fold
            features = type(context.scorer.features)(context.plugins, context.pack)
            used = {pattern.partition(".")[0] for pattern in patterns}
            features.states = {p: features.plugin(p).fit(part.batch, part.labels, 0) for p in used}
            columns = features.select(patterns)
            values, weights = feature_matrix(columns, part.batch), balanced_weights(part.labels)
            state = predictor.fit(
                sapannot.TrainingSet(values, part.labels, weights, part.batch.protein, columns)
            )
            scores[rows] = predict(predictor, state, feature_matrix(columns, test.batch[rows]))
        report(name, test, scores)
        if name == "default":
            for fold in range(folds.max() + 1):
                rows = folds[test.batch.protein] == fold
                report(f"default, fold {fold}", test.take(rows), scores[rows])


def family_folds(context):
    """A protein's family is the Pfam domain that covers most of it; without one it stands alone."""
    pack = context.pack
    (column,) = [c for c in context.every_feature.every_column() if c.name == "sites.pfam"]
    families = sapannot.gene_names(pack).tolist()
    for protein in range(len(pack)):
        at = np.arange(0, pack.lengths[protein], 10)
        domains = column.compute(sapannot.Substitutions(pack, at * 0 + protein, at, at * 0, at * 0))
        names, counts = np.unique([name for name in domains if name], return_counts=True)
        families[protein] = (
            str(names[counts.argmax()]).encode() if len(names) else families[protein]
        )
    return np.random.default_rng(0).integers(5, size=len(pack))[
        np.unique(families, return_inverse=True)[1]
    ]


def families(context, folder, test, data):
    import torch
    from sapannot_plugins.language import esm, fit, networks

    pack, track = context.pack, context.pack.track("language")
    builder = sapannot.Builder(pack.path, sapannot.Workers(), Path(folder))
    embeddings = esm.Embeddings(builder, {"esm": track.meta["model"]})
    encoder = networks.Encoder.from_tables(embeddings.width, track.tables)
    both = np.concatenate(
        [[t.batch.protein, t.batch.position, t.batch.wild, t.batch.mutant] for t in (data, test)], 1
    )
    labels = np.concatenate([data.labels, test.labels])
    found = fit.examples(
        encoder, embeddings, sapannot.Substitutions(pack, *both), labels, np.arange(len(labels))
    )
    row = found.group.numpy()
    sites, training = encoder.scaled(found.sites), row < len(data.labels)
    for name, folds in (("genes", sapannot.gene_folds(pack)), ("families", family_folds(context))):
        columns = (
            found.mutant,
            found.target,
            torch.tensor(both[0, row]),
            torch.tensor(folds[both[0, row]]),
        )
        chosen = fit.Examples(
            networks.Sites(*(part[training] for part in sites)), *(c[training] for c in columns)
        )
        scores = np.empty(len(labels))
        for fold in range(5):
            torch.manual_seed(0)
            fit.fit_judge(judge := networks.Judge(), fold, chosen, None)
            held = ~training & (folds[both[0, row]] == fold)
            with torch.no_grad():
                scores[row[held]] = judge(
                    networks.Sites(*(part[held] for part in sites)), found.mutant[held]
                )[:, 0]
        report(f"one judge, folds by {name}", test, scores[len(data.labels) :])


def read_contacts(pack, path):
    """The protein, position and flag of each residue that fits the pack, in order."""
    find, rows = cache(pack.find), []
    for _, row in sapannot.read_table(path, ("uniprot", "pos", "aa", "interface")):
        protein, at = find(row["uniprot"]), int(row["pos"]) - 1
        if protein is not None and at < pack.lengths[protein] and row["interface"] in ("0", "1"):
            rows.append((protein, at, int(row["interface"]), *sapannot.encode_residues(row["aa"])))
    protein, at, flag, residue = np.array(sorted(rows)).T
    return np.array([protein, at, flag])[:, pack.residues[pack.starts[protein] + at] == residue]


def contacts(pack, folder, path):
    from sapannot_plugins.language import esm, inputs
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import PredefinedSplit, cross_val_predict
    from sklearn.preprocessing import scale

    protein, at, flag = read_contacts(pack, path)
    sites = Labelled(sapannot.Substitutions(pack, protein, at, at * 0, at * 0), flag)
    track, proteins = pack.track("language"), np.unique(protein)
    arrays = track.residues | pack.track("structure").residues

    def tracks(number):
        codes = {name: array[pack.span(number)] for name, array in arrays.items()}
        one = inputs.Protein(number, codes, None, None)
        return inputs.track_inputs(pack, track.tables["shapes"], one).T.astype(np.float32)

    def held_out(learner, read, chosen, prepare=np.asarray):
        values = prepare(np.concatenate([read(p)[at[protein == p]] for p in chosen], dtype=float))
        rows = np.isin(protein, chosen)
        folds = PredefinedSplit(sapannot.gene_folds(pack)[protein[rows]])
        return cross_val_predict(learner, values, flag[rows], cv=folds, method="decision_function")

    exposure = arrays["rsa"][sites.batch.residue]
    report(f"accessibility, {len(flag):,} residues of {len(proteins)} proteins", sites, exposure)
    settings = {"min_samples_leaf": 400, "max_features": 0.3, "max_bins": 31, "random_state": 0}
    boosted = held_out(HistGradientBoostingClassifier(**settings), tracks, proteins)
    report("tracks", sites, boosted)

    short = proteins[np.bincount(protein)[proteins] > 0.6 * pack.lengths[proteins]]
    short = short[np.argsort(pack.lengths[short], kind="stable")]
    short = np.sort(short[pack.lengths[short].cumsum() < EMBEDDED_RESIDUES])
    builder = sapannot.Builder(pack.path, sapannot.Workers(), Path(folder))
    embeddings = esm.Embeddings(builder, {"esm": track.meta["model"]})
    embeddings.compute(short.tolist())
    rows = np.isin(protein, short)
    embedded = held_out(LogisticRegression(C=3e-4), embeddings.read, short, scale)
    for name, scores in (
        ("accessibility", exposure[rows]),
        ("tracks", boosted[rows]),
        ("embeddings", embedded),
        ("both", embedded + boosted[rows]),
    ):
        report(f"{name}, {len(short)} short proteins", sites.take(rows), scores)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    context, (mode, *paths) = sapannot.Annotator(), sys.argv[1:]
    folder = None if mode == "plugins" else paths.pop(0)
    print("model\tauroc\tauroc_within_genes")
    if mode == "contacts":
        contacts(context.pack, folder, *paths)
    else:
        tables = map_labels(context, paths[0]), sapannot.read_labels(context.pack, paths[1:])
        families(context, folder, *tables) if mode == "families" else plugins(context, *tables)
