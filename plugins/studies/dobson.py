"""The experiments of Dobson et al., on a sample in the proportions of theirs."""

from collections.abc import Mapping, Sequence

import numpy as np

from sapannot import gene_folds
from sapannot.study import Labelled, Report, Section, Setup, Table, columns_of, rows_of

from ..common import papers
from .balance import Attributes, study_balance
from .enrichment import Survey
from .gene_sets import GeneSets, study_gene_sets
from .ranks import study_ranks
from .sampling import check_folds, draw
from .words import TERMS

# Neutral and deleterious variants, and their proteins.
_ALL, _WITH_STRUCTURE = (4217, 10419), (609, 3212)
_PROTEINS = ((1256, 893), (295, 299))


def _structured(setup: Setup, data: Labelled) -> np.ndarray:
    """The rows of the smaller sample."""
    known = np.flatnonzero(~np.isnan(setup.column("structure.rsa").compute(data.batch)))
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


def run(setup: Setup, gene_sets: Mapping[str, GeneSets]) -> Report:
    data = setup.labelled.take(draw(setup.labelled.labels, _ALL, setup, "labels"))
    every, structured = np.arange(len(data.labels)), _structured(setup, data)
    folds = gene_folds(data.batch.pack)[data.batch.protein]
    check_folds(data.labels[structured], folds[structured])
    table = setup.table(papers.DOBSON, data, every)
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
    survey = Survey(setup, data)
    parts = [
        ([], [_samples([data, data.take(structured)], names[empty].tolist())]),
        survey.sites(),
        survey.interactions(),
        survey.trends(),
        study_gene_sets(data, gene_sets),
        study_ranks(setup, sets[0]),
        study_balance(setup, sets),
    ]
    citation = (
        "Dobson, Munroe, Caulfield and Saqi (2006). Predicting deleterious nsSNPs: an analysis of"
        " sequence and structural attributes."
    )
    findings = [finding for found, _ in parts for finding in found]
    sections = [section for _, written in parts for section in written]
    return Report("Dobson et al., rerun", citation, findings, sections, TERMS)
