"""Records how far older versions of a pack's transcripts were numbered as the stored ones."""

from collections.abc import Iterable, Iterator

import numpy as np

from sapannot.build.gene_models import GeneModel, read_gene_models
from sapannot.errors import DataError
from sapannot.genes.assembly import Assembly, unversioned
from sapannot.genes.places import place_of
from sapannot.genes.versions import UNCHANGED, VERSIONS_FILE
from sapannot.pack.archive import write_archive
from sapannot.pack.store import Pack


def _same_bases(assembly: Assembly, transcript: int, model: GeneModel, contig: int) -> int:
    """How many coding bases from the start lie where they lay."""
    exons = [np.arange(place_of(contig, a), place_of(contig, b)) for a, b in model.coding_exons]
    older = np.concatenate(exons)[:: -1 if model.minus else 1]
    stored = assembly.mapper.coding_places(transcript)
    shared = min(len(older), len(stored))
    moved = np.flatnonzero((older[:shared] != stored[:shared]) & (stored[:shared] >= 0))
    return moved.item(0) if len(moved) else UNCHANGED if len(older) == len(stored) else shared


def _compared(assembly: Assembly, path: str) -> dict[str, int]:
    """By id. Of a transcript that stands in several places, the best counts."""
    found: dict[str, int] = {}
    for model in read_gene_models(path):
        name, contig = unversioned(model.name), assembly.contig_number(model.contig)
        for transcript in assembly.named(name) if contig >= 0 and model.coding_exons else ():
            stored = assembly.refseqs[transcript], assembly.transcripts[transcript]
            # The same version tells nothing of older ones.
            if model.name.encode() not in stored:
                same = _same_bases(assembly, transcript, model, contig)
                found[name] = max(same, found.get(name, 0))
    return found


def build_versions(pack: Pack, sources: Iterable[tuple[str, str]]) -> Iterator[str]:
    """From pairs of an assembly and a file of gene models on it. Yields a report on each."""
    same: dict[str, int] = {}
    for assembly, path in sources:
        if not (found := _compared(Assembly(pack, assembly), path)):
            raise DataError(f"{path}: has no older version of a transcript of the pack")
        same |= {name: min(bases, same.get(name, UNCHANGED)) for name, bases in found.items()}
        moved = sum(bases != UNCHANGED for bases in found.values())
        yield f"{path}: {len(found):,} older transcripts, {moved:,} of them numbered otherwise"
    names = sorted(same)
    arrays = {"id": np.array(names, "S"), "same": np.array([same[n] for n in names], np.int32)}
    write_archive(pack.path / VERSIONS_FILE, "versions", {}, arrays)
