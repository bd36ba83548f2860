"""Checks a plugin against its contract, for its author's tests. A breach raises PluginError."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from sapannot.annotator import Annotator
from sapannot.errors import DataError
from sapannot.files import StrPath
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import BASES
from sapannot.genes.dna import letters
from sapannot.genes.places import contig_and_position
from sapannot.learn.metrics import auroc, balanced_weights
from sapannot.pack.archive import digest, read_archive, write_archive
from sapannot.pack.store import Pack
from sapannot.plugin.annotation import AnnotationPlugin
from sapannot.plugin.base import Column, FeaturePlugin, PredictorPlugin, State, TrainingSet
from sapannot.plugin.batch import Substitutions
from sapannot.plugin.lanes import feature_lanes
from sapannot.plugin.registry import Registry, bind, blaming, check_declaration
from sapannot.residues import AMINO_ACIDS
from sapannot.scoring.evidence import case_of, classes, evidence_lines
from sapannot.scoring.features import checked_columns
from sapannot.scoring.model import predict

_PROTEINS, _ROWS, _EXPLAINED, _CLASSES, _SITES = 40, 600, 100, 20, 30


def _require(holds: Any, breach: str) -> None:
    if not holds:
        raise ValueError(breach)


def _same(first: np.ndarray, second: np.ndarray) -> bool:
    if first.dtype == object:
        return first.tolist() == second.tolist()
    return np.allclose(first, second, rtol=1e-4, atol=1e-5, equal_nan=True)


def _stored(fitted: State, again: State) -> State:
    """A state as a model file gives it back: read-only arrays."""
    try:
        _require(digest(fitted) == digest(again), "two fits with one seed give different states")
    except DataError as error:
        raise ValueError(f"fit gave a state that a model cannot hold: {error}") from None
    with TemporaryDirectory() as folder:
        write_archive(Path(folder, "state"), "model", {}, fitted)
        return read_archive(Path(folder, "state"), "model").arrays


def _sample(pack: Pack, proteins: Sequence[str]) -> Substitutions:
    """Substitutions in order, with both ends of each protein, and repeated sites."""
    random, named = np.random.default_rng(0), [pack.find(name) for name in proteins]
    if None in named:
        raise DataError(f"the pack has no protein {proteins[named.index(None)]}")
    chosen = [*named, *random.choice(len(pack), min(_PROTEINS, len(pack)), replace=False)]
    parts = [Substitutions.saturating(pack, [protein]) for protein in chosen]  # type: ignore[list-item]
    rows = []
    for number, part in enumerate(filter(len, parts)):
        count = _ROWS if number < len(named) else _ROWS // _PROTEINS
        some = part[np.unique([0, 1, len(part) - 1, *random.choice(len(part), count)])]
        rows.append([some.protein, some.position, some.wild, some.mutant])
    protein, position, wild, mutant = np.concatenate(rows, axis=1)
    # A genome may hold another residue than the pack does, and then the change may be the reverse.
    wild[2::50], mutant[2::50] = mutant[2::50].copy(), wild[2::50].copy()
    return Substitutions(pack, protein, position, wild, mutant)


def _fresh(batch: Substitutions, rows: Any = slice(None)) -> Substitutions:
    """Some rows with nothing computed yet, in arrays that cannot be changed."""
    part = batch[np.arange(len(batch))[rows]]
    for array in (part.protein, part.position, part.wild, part.mutant, part.residue):
        array.flags.writeable = False
    return part


def _check_values(column: Column, values: np.ndarray) -> None:
    _require(column.description, "it has no description")
    if column.type == "text":
        _require(all(isinstance(value, str) for value in values), 'text must be str, or ""')
        return
    known = values[~np.isnan(values)]
    _require(np.isfinite(known).all(), "it gave an infinite value; unknown is NaN")
    _require(column.type == "float" or (known % 1 == 0).all(), f"a {column.type} must be whole")
    _require(column.type != "flag" or np.isin(known, (0, 1)).all(), "a flag must be 1, 0 or NaN")
    _require(bool(column.categories) == (column.type == "category"), "categories go with that type")


def _check_evidence(
    plugin: FeaturePlugin, columns: Mapping[str, Column], batch: Substitutions
) -> None:
    whole = _fresh(batch)
    for name, line in evidence_lines(plugin).items():
        rows, kinds = classes(plugin.name, columns, line, whole)
        for first in np.unique(kinds, return_index=True)[1][:_CLASSES]:
            alone = _fresh(batch, rows[[first]])
            same = classes(plugin.name, columns, line, alone)[1].tolist() == [kinds[first]]
            _require(same, f"a row's class in {name} depends on the other rows of its batch")
            if kinds[first]:
                said = line.say(case_of(columns, alone))
                _require(said and isinstance(said, str), f"`say` of {name} must give a sentence")


def _check_columns(plugin: FeaturePlugin, batch: Substitutions) -> dict[str, np.ndarray]:
    columns = checked_columns(plugin)
    _require(columns, "it has no columns; do they need `settings`?")
    whole, shuffled = _fresh(batch), np.random.default_rng(0).permutation(len(batch))
    with ThreadPoolExecutor(2) as threads:
        computed = list(threads.map(lambda column: column.compute(whole), columns.values()))
    parts = [(rows, _fresh(batch, rows)) for rows in (shuffled, slice(1), slice(3, None, 7))]
    for column, values in zip(columns.values(), computed, strict=True):
        with blaming(f"{plugin.name}, column {column.name.partition('.')[2]}"):
            _check_values(column, values)
            for rows, part in parts:
                breach = "a row's value depends on chance or on the other rows of its batch"
                _require(_same(column.compute(part), values[rows]), breach)
    _check_evidence(plugin, columns, batch)
    feature_lanes(plugin, columns, whole)
    explains = type(plugin).explain is not FeaturePlugin.explain
    for row in range(0, len(batch), len(batch) // _EXPLAINED + 1) if explains else ():
        case = case_of(columns, _fresh(batch, [row]))
        plain = plugin.explain(case.values, case.wild, case.mutant)
        valid = not isinstance(plain, str) and all(isinstance(one, str) for one in plain)
        _require(valid, "explain must give several str, as a list or with yield")
    return dict(zip(columns, computed, strict=True))


def check_feature_plugin(
    plugin: FeaturePlugin,
    pack: Pack | StrPath | None = None,
    settings: Mapping[str, Any] | None = None,
    proteins: Sequence[str] = (),
) -> dict[str, np.ndarray]:
    """Run a feature plugin as the host does, unfitted and then fitted, and return its columns.

    `settings` are the values of its options. The sample is from random proteins of the pack, and
    from `proteins`, which should name some that the plugin has data for.
    """
    batch = _sample(pack if isinstance(pack, Pack) else Pack(pack), proteins)
    with blaming(getattr(plugin, "name", repr(plugin))):
        check_declaration(plugin, FeaturePlugin)
        values = _check_columns(bind(plugin, batch.pack, settings or {}), batch)
        if type(plugin).fit is FeaturePlugin.fit:
            return values
        labels = (batch.mutant < len(AMINO_ACIDS) // 2).astype(np.intp)
        fresh = [bind(plugin, batch.pack, settings or {}) for _ in range(3)]
        # The host never computes with the copy that it fitted.
        fresh[0].state = _stored(*(one.fit(_fresh(batch), labels, 0) for one in fresh[1:]))
        return _check_columns(fresh[0], batch)


def _training_set(rows: int, seed: int) -> TrainingSet:
    """One column tells the label. The others are noise, with gaps, or always unknown."""
    random = np.random.default_rng(seed)
    labels = (random.random(rows) < 0.4).astype(np.intp)
    gappy = np.where(random.random(rows) < 0.2, np.nan, random.integers(0, 2, rows))
    made: list[tuple[Any, ...]] = [
        ("signal", "float", (), 3 * labels + random.normal(size=rows)),
        ("kind", "category", ("a", "b", "c"), random.integers(0, 3, rows)),
        ("gappy", "flag", (), gappy),
        ("constant", "int", (), np.ones(rows)),
        ("unknown", "float", (), np.full(rows, np.nan)),
    ]
    columns = [Column(f"test.{n}", kind, n, len, categories=names) for n, kind, names, _ in made]
    values = np.array([column for *_, column in made], np.float32).T
    values.flags.writeable = False
    groups, search = np.arange(rows) // 10, {"population": 6, "generations": 2}
    return TrainingSet(values, labels, balanced_weights(labels), groups, columns, search=search)


def check_predictor_plugin(plugin: PredictorPlugin) -> None:
    """Fit a predictor on an easy, made-up problem, store it, and predict rows that it never saw."""
    training, unseen = _training_set(300, 0), _training_set(200, 1)
    with blaming(getattr(plugin, "name", repr(plugin))):
        check_declaration(plugin, PredictorPlugin)
        state = _stored(plugin.fit(training), plugin.fit(training))
        log_odds = predict(plugin, state, unseen.values)
        _require(auroc(unseen.labels, log_odds) > 0.8, "higher must mean deleterious, and did not")
        for rows in (slice(1), slice(None, None, -3)):
            breach = "a row's prediction depends on chance or on the other rows"
            _require(_same(predict(plugin, state, unseen.values[rows]), log_odds[rows]), breach)
        predict(plugin, state, np.full_like(unseen.values, np.nan))
        _require(
            isinstance(plugin.describe(state, training.columns), str), "describe must give str"
        )


def _sample_variants(assembly: Assembly) -> list[str]:
    """SNVs, indels and a wrong REF around exons, and rows that are not on the genome."""
    random, names = np.random.default_rng(0), ["no_gene:A1C", "no_contig-1-A-C", "1-1-A-C"]
    for start in random.choice(assembly.mapper.indexed[0], _SITES).tolist():
        place = start + int(random.integers(60))
        bases = letters(assembly.dna.at(place + np.arange(3))).upper().replace("N", "A")
        contig, position = contig_and_position(place)
        site = f"{assembly.contigs[contig]}-{position + 1}"
        ref, others = bases[0], BASES.replace(bases[0], "")
        changes = (ref, others[0]), (bases, ref), (ref, f"{ref}CAT"), (others[1], others[2])
        names += [f"{site}-{old}-{new}" for old, new in changes]
    return [*names, f"{assembly.pack.accession(0)}:{assembly.pack.sequence(0)[1]}2W"]


def check_annotation_plugin(
    plugin: AnnotationPlugin,
    pack: Pack | StrPath | None = None,
    settings: Mapping[str, Any] | None = None,
    variants: Sequence[str] = (),
    assembly: str | None = None,
) -> dict[str, list[Any]]:
    """Run an annotation plugin as the host does, and return its columns for `variants`.

    `settings` are the values of its options. `variants` are in any spelling of `sapannot score`,
    and should be some that it has data for; random ones are added.
    """
    with blaming(getattr(plugin, "name", repr(plugin))):
        check_declaration(plugin, AnnotationPlugin)
        registry = Registry(settings=settings)
        stored = pack if isinstance(pack, Pack) else Pack(pack)
        registry.annotations.clear()
        registry.annotations[plugin.name] = plugin
        name = assembly or stored.assemblies[0]
        host = Annotator(
            assembly=name, pack=stored.path, plugins=registry, annotations=[plugin.name]
        )
        if not (columns := host.annotators.columns) or not all(c.description for c in columns):
            raise ValueError(
                "it must have columns, each with a description; do they need `settings`?"
            )
        genome = host.assembly(host.given_assembly or name)
        host.annotators.places(genome)
        host.annotators.lanes(genome, 0, np.arange(stored.lengths[0]))
        names = [*variants, *_sample_variants(genome)]
        parts = slice(None), slice(None, None, -1), slice(1), slice(2, None, 7)
        with ThreadPoolExecutor(2) as threads:
            whole, *others = threads.map(host.score, (names[part] for part in parts))
        if others != [whole[part] for part in parts[1:]]:
            raise ValueError("a row's value depends on chance or on the other rows of its batch")
        host.annotators.remarks({})
    rows = whole[: len(variants)]
    return {column.name: [row[column.name.lower()] for row in rows] for column in columns}
