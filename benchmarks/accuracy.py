"""What each plugin contributes, and how much folds by protein family cost.

Usage: python benchmarks/accuracy.py plugins TEST LABELS...
       python benchmarks/accuracy.py families CACHE TEST LABELS...

Both train on LABELS in five folds and score each row of TEST while its fold is held out.
`families` fits the encoder's judges anew, from the embeddings in the CACHE of `sapannot build`.
"""

import sys
from pathlib import Path

import numpy as np

import sapannot
from sapannot.learn import evaluate
from sapannot.learn.labels import map_labels
from sapannot.learn.metrics import auroc, balanced_weights
from sapannot.scoring.features import feature_matrix
from sapannot.scoring.model import predict

ADDITIONS = ("structure.predicted_*", "sites", "interaction", "substitution", "motif")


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


def families(context, cache, test, data):
    import torch
    from sapannot_plugins.language import esm, fit, networks

    pack, track = context.pack, context.pack.track("language")
    builder = sapannot.Builder(pack.path, sapannot.Workers(), Path(cache))
    embeddings = esm.Embeddings(builder, track.meta["model"], "cpu")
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


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    context, paths = sapannot.Annotator(), sys.argv[2 + (sys.argv[1] == "families") :]
    tables = map_labels(context, paths[0]), sapannot.read_labels(context.pack, paths[1:])
    print("model\tauroc\tauroc_within_genes")
    families(context, sys.argv[2], *tables) if sys.argv[1] == "families" else plugins(
        context, *tables
    )
