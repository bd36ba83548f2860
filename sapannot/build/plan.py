"""Makes a pack: the steps of `sapannot build`, in order."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

from sapannot.build.carry import carry_tracks
from sapannot.build.catalogue import Catalogue
from sapannot.build.constraint import build_constraint
from sapannot.build.genes import Settings, Source, build_genes
from sapannot.build.known import build_known
from sapannot.build.versions import build_versions
from sapannot.errors import UsageError
from sapannot.pack.builder import Builder
from sapannot.pack.checksums import MANIFEST, write_manifest
from sapannot.pack.store import Pack
from sapannot.plugin.registry import Registry, bind, blaming
from sapannot.runners import Workers


class Plan(NamedTuple):
    """What to change of the pack `base`; None is the embedded one. `genomes` replace its genes, and
    the settings of `plugins` add tracks. The other fields are the options of those names."""

    base: str | None
    plugins: Registry
    cache: Path
    genomes: Sequence[Source]
    settings: Settings
    proteins: str | None
    mane: str | None
    hgnc: str | None
    no_tracks: bool
    known_clinvar: Sequence[str]
    known_uniprot: Sequence[str]
    constraint: str | None
    older_genes: Sequence[tuple[str, str]]


@contextmanager
def _new_folder(output: Path) -> Iterator[Path]:
    """A folder that gets the name `output` only if the block succeeds."""
    if output.exists() and any(output.iterdir()):
        raise UsageError(f"{output} is not empty; to add tracks to it, give it as --pack too")
    folder = output.absolute().with_name(f".{output.absolute().name}.{os.getpid()}")
    folder.mkdir(parents=True)
    try:
        yield folder
        folder.replace(output)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _copy(pack: Pack, folder: Path) -> None:
    for file in [*pack.path.glob("**/*.sap"), *pack.path.glob(MANIFEST)]:
        copy = folder / file.relative_to(pack.path)
        copy.parent.mkdir(exist_ok=True, parents=True)
        shutil.copyfile(file, copy)


def _steps(plan: Plan, folder: Path, workers: Workers) -> Iterator[object]:
    """Changes the pack in `folder`, and yields what each step has to report."""
    if plan.genomes:
        base = Pack(plan.base)
        catalogue = Catalogue(base, plan.proteins, plan.mane, plan.hgnc)
        yield from build_genes(plan.genomes, catalogue, plan.settings, base, folder)
    if plan.known_clinvar or plan.known_uniprot:
        yield from build_known(Pack(folder), plan.known_clinvar, plan.known_uniprot)
    if plan.constraint:
        yield build_constraint(Pack(folder), plan.constraint)
    if plan.older_genes:
        yield from build_versions(Pack(folder), plan.older_genes)
    builder, registry = Builder(folder, workers, plan.cache.absolute()), plan.plugins
    if plan.genomes and not plan.no_tracks:
        share = carry_tracks(Pack(plan.base), builder)
        yield f"tracks were carried over to {share:.1%} of the residues"
    for name in sorted(registry.features):
        plugin = bind(registry.features[name], builder.pack, registry.settings)
        if plugin.settings:
            plan.cache.mkdir(parents=True, exist_ok=True)
            with blaming(name):
                plugin.build(builder)
    write_manifest(folder)


def build_pack(plan: Plan, output: Path, workers: Workers, say: Callable[[object], None]) -> Pack:
    """`output` is a new folder, or that of the plan's base if its genes stay."""
    in_place = plan.base and not plan.genomes and output.resolve() == Path(plan.base).resolve()
    with nullcontext(output) if in_place else _new_folder(output) as folder:
        if not (in_place or plan.genomes):
            _copy(Pack(plan.base), folder)
        for report in _steps(plan, folder, workers):
            say(report)
    return Pack(output)
