"""sapannot scores missense variants. Positions in this API are 0-based unless said otherwise."""

from importlib import import_module
from typing import Any

__version__ = "0.1.1"

# The public API by module. Each is imported on first use, so a run pays only for what it needs.
_PUBLIC = {
    "annotator": ("Annotator",),
    "errors": ("DataError", "PluginError", "SapannotError", "UsageError"),
    "files": ("open_text",),
    "formats.cells": ("read_table",),
    "genome.fasta": ("read_fasta",),
    "genome.ranges": ("CodingMap",),
    "learn.folds": ("gene_folds", "gene_names"),
    "learn.labels": ("read_labels",),
    "learn.sampling": ("search_sample",),
    "learn.search": ("genetic_search", "umda"),
    "pack.align": ("align_residues",),
    "pack.builder": ("Builder",),
    "pack.store": ("Pack", "Track", "shared_file"),
    "parallel": ("Workers",),
    "plugin.base": ("Column", "FeaturePlugin", "Option", "PredictorPlugin", "State", "TrainingSet"),
    "plugin.batch": ("Substitutions",),
    "plugin.hookspecs": ("hookimpl",),
    "plugin.registry": ("Registry",),
    "residues": ("AMINO_ACIDS", "decode_residues", "encode_residues"),
    "testing": ("check_feature_plugin", "check_predictor_plugin"),
}
_MODULES = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'sapannot' has no attribute {name!r}")
    return getattr(import_module(f"sapannot.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
