"""The experiments of Dobson et al., on a sample in the proportions of theirs."""

from collections.abc import Mapping, Sequence

import numpy as np
from sapannot_plugins.common import papers

from sapannot.learn.folds import gene_folds
from sapannot.learn.labels import Labelled
from sapannot.learn.sampling import portable
from sapannot.learn.selection import columns_of, rows_of
from sapannot.learn.train import fit_features
from sapannot.scoring.features import Features
from sapannot.study.balance import Attributes, study_balance
from sapannot.study.enrichment import Survey
from sapannot.study.gene_sets import GeneSets, study_gene_sets
from sapannot.study.ranks import study_ranks
from sapannot.study.report import Report, Section, Table
from sapannot.study.sampling import Setup, check_folds, draw

SEARCH = {"population": 10, "generations": 5}
# Neutral and deleterious variants, and their proteins.
_ALL, _WITH_STRUCTURE = (4217, 10419), (609, 3212)
_PROTEINS = ((1256, 893), (295, 299))


def _structured(setup: Setup, features: Features, data: Labelled) -> np.ndarray:
    """The rows of the smaller sample."""
    known = np.flatnonzero(~np.isnan(features.select(["structure.rsa"])[0].compute(data.batch)))
    return known[draw(data.labels[known], _WITH_STRUCTURE, setup, "labels with a structure")]


def _samples(samples: Sequence[Labelled], empty: Sequence[str]) -> Section:
    rows = [
        {
            "sample": title,
            "class": name,
            "variants": int(np.sum(data.labels == label)),
            "paper's variants": counts[label],
            "proteins": len(set(data.batch.protein[data.labels == label])),
            "paper's proteins": proteins[label],
        }
        for title, data, counts, proteins in zip(
            ("all", "structure subsample"), samples, (_ALL, _WITH_STRUCTURE), _PROTEINS, strict=True
        )
        for label, name in ((1, "deleterious"), (0, "neutral"))
    ]
    text = (
        "The labels are subsampled at random to the paper's proportions. Few of the paper's"
        " variants had a structure, so no more than that are drawn from those whose structure is"
        " known or predicted here. Attribute sets 1 and 2 and the single attributes use this"
        " structure subsample."
        + f" This pack knows nothing of {', '.join(empty)}, which is left out."
        * bool(empty)
    )
    return Section("The variants (Table 1)", text, [Table("samples", "The two samples", rows)])


def run(setup: Setup, labelled: Labelled, gene_sets: Mapping[str, GeneSets]) -> Report:
    data = labelled.take(draw(labelled.labels, _ALL, setup, "labels"))
    features, every = Features(setup.registry, data.batch.pack), np.arange(len(data.labels))
    structured, folds = _structured(setup, features, data), gene_folds(features.pack)
    folds = folds[data.batch.protein]
    check_folds(data.labels[structured], folds[structured])
    table = fit_features(setup.registry, papers.DOBSON, data, every, setup.seed)[1]
    table = table._replace(columns=portable(table.columns), search=setup.search)
    names, empty = np.array([c.name for c in table.columns]), np.isnan(table.values).all(0)
    sets = [
        Attributes(rows_of(columns_of(table, np.isin(names, wanted) & ~empty), rows), folds[rows])
        for wanted, rows in (
            (papers.DOBSON, structured),
            (papers.DOBSON_STRUCTURE, structured),
            (papers.DOBSON_CONSERVATION + papers.DOBSON_SEQUENCE, every),
            (papers.DOBSON_SEQUENCE, every),
            (papers.DOBSON_CONSERVATION, every),
        )
    ]
    survey = Survey(features, data, setup.seed)
    parts = [
        ([], [_samples([data, data.take(structured)], names[empty].tolist())]),
        survey.sites(),
        survey.interactions(),
        survey.trends(),
        study_gene_sets(data, gene_sets),
        study_ranks(setup, sets[0]),
        study_balance(setup, sets),
    ]
    source = (
        "Dobson, Munroe, Caulfield and Saqi (2006). Predicting deleterious nsSNPs: an analysis of"
        " sequence and structural attributes."
    )
    findings = [finding for found, _ in parts for finding in found]
    sections = [section for _, written in parts for section in written]
    return Report("Dobson et al., rerun", source, findings, sections)
