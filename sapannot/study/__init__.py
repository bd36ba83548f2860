"""The public API for study plugins: what they run on, and the parts of their reports."""

from sapannot.learn.labels import Labelled
from sapannot.learn.metrics import mcc
from sapannot.learn.sampling import gene_draws, random_folds
from sapannot.learn.selection import (
    Learner,
    balanced,
    columns_of,
    rows_of,
    select_columns,
    undersampled,
)
from sapannot.study.report import (
    THEIR_WAY,
    UNSEEN,
    Finding,
    Plot,
    Report,
    Row,
    Section,
    Table,
    Verdict,
)
from sapannot.study.setup import Setup

__all__ = [
    "THEIR_WAY",
    "UNSEEN",
    "Finding",
    "Labelled",
    "Learner",
    "Plot",
    "Report",
    "Row",
    "Section",
    "Setup",
    "Table",
    "Verdict",
    "balanced",
    "columns_of",
    "gene_draws",
    "mcc",
    "random_folds",
    "rows_of",
    "select_columns",
    "undersampled",
]
