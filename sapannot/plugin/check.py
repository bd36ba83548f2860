"""Checks an annotation plugin against its contract, for its author's tests."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from sapannot.annotator import Annotator
from sapannot.files import StrPath
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import BASES
from sapannot.genes.dna import letters
from sapannot.genes.places import CONTIG_SHIFT, LAST_POSITION
from sapannot.pack.store import Pack
from sapannot.plugin.annotation import AnnotationPlugin
from sapannot.plugin.registry import Registry, blaming, check_declaration

_SITES = 30


def _sample(assembly: Assembly) -> list[str]:
    """SNVs, indels and a wrong REF around exons, and rows that are not on the genome."""
    random, names = np.random.default_rng(0), ["no_gene:A1C", "no_contig-1-A-C", "1-1-A-C"]
    for start in random.choice(assembly.mapper.indexed[0], _SITES).tolist():
        place = start + int(random.integers(60))
        bases = letters(assembly.dna.at(place + np.arange(3))).upper().replace("N", "A")
        site = f"{assembly.contigs[place >> CONTIG_SHIFT]}-{(place & LAST_POSITION) + 1}"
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
    and should be some that it has data for; random ones are added. A breach raises PluginError.
    """
    with blaming(getattr(plugin, "name", repr(plugin))):
        check_declaration(plugin, AnnotationPlugin)
        registry, stored = (
            Registry(settings=settings),
            pack if isinstance(pack, Pack) else Pack(pack),
        )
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
        names = [*variants, *_sample(genome)]
        parts = slice(None), slice(None, None, -1), slice(1), slice(2, None, 7)
        with ThreadPoolExecutor(2) as threads:
            whole, *others = threads.map(host.score, (names[part] for part in parts))
        if others != [whole[part] for part in parts[1:]]:
            raise ValueError("a row's value depends on chance or on the other rows of its batch")
        host.annotators.remarks({})
    rows = whole[: len(variants)]
    return {column.name: [row[column.name.lower()] for row in rows] for column in columns}
