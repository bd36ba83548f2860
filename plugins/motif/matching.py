"""Where users' motifs match, and which matches a substitution destroys."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from sapannot import Builder, Pack, Substitutions, open_text

from ..common.tags import SEPARATOR, Tagger, set_numbers, tags_of
from .names import TRACK
from .patterns import Motif, parse_motifs

# The name and the text of each file. A pack stores them, since a change must be matched anew.
Files = dict[str, str]


def read_files(paths: Iterable[str]) -> Files:
    files = {}
    for path in map(str, paths):
        with open_text(path) as file:
            files[path] = file.read()
    return files


def motifs_in(files: Files) -> list[Motif]:
    return [motif for file, text in files.items() for motif in parse_motifs(file, text)]


def stored_files(pack: Pack) -> Files:
    return pack.track(TRACK).meta["files"] if TRACK in pack.track_names else {}


def _tag(motif: Motif) -> str:
    return motif.name.replace(SEPARATOR, "_")


def _covered(pack: Pack, motif: Motif) -> np.ndarray:
    """The residues in any match."""
    starts, ends = motif.matches(np.append(pack.residues[-1], pack.residues)) - 1
    inside = starts[:, None] + np.arange(motif.longest)
    return inside[inside < ends[:, None]]


def build_track(builder: Builder, paths: Iterable[str]) -> None:
    pack, tagger, files = builder.pack, Tagger(builder, TRACK), read_files(paths)
    motifs = motifs_in(files)
    for protein in range(len(pack)):
        tagger.cover(pack.span(protein))
    covered = builder.workers.map(partial(_covered, pack), motifs, "motifs")
    for motif, residues in zip(motifs, covered, strict=True):
        tagger.add(residues, _tag(motif))
    # Numbers name the files, as their paths are no business of whoever gets the pack.
    texts = dict.fromkeys([*stored_files(pack).values(), *files.values()])
    meta = {"files": {f"stored motifs {n}": text for n, text in enumerate(texts, 1)}}
    tagger.store(lambda tags: {}, meta)


def _effect(motif: Motif, batch: Substitutions) -> tuple[np.ndarray, np.ndarray]:
    """The rows whose site is in a match, and those where the change leaves none from its start."""
    reach = motif.longest
    windows = batch.pack.residues[batch.window(range(-reach, reach + 1))].copy(order="C")
    windows[:, reach] = batch.wild
    starts, ends = motif.matches(windows.ravel())
    row, offset = np.divmod(starts, windows.shape[1])
    covering = (offset <= reach) & (offset + ends - starts > reach)
    matched, index = np.unique(row[covering], return_inverse=True)
    changed = windows[matched]
    changed[:, reach] = batch.mutant[matched]
    kept = np.isin(index * windows.shape[1] + offset[covering], motif.matches(changed.ravel())[0])
    return matched, np.unique(matched[index[~kept]])


def effects(given: Sequence[Motif], stored: Sequence[Motif], batch: Substitutions) -> np.ndarray:
    """The names of the motifs that match at each site, and of those that are lost: (2, rows)."""
    trials = [(motif, np.arange(len(batch))) for motif in given]
    # A stored motif is tried only where the track has it, or where the residue is not the pack's.
    rows_of = defaultdict(list)
    numbers = set_numbers(batch.pack, TRACK, batch.residue)
    for number in np.unique(numbers[numbers > 1]).tolist():
        for tag in tags_of(batch.pack.track(TRACK), number):
            rows_of[tag].append(np.flatnonzero(numbers == number))
    differing = np.flatnonzero(batch.wild != batch.pack.residues[batch.residue])
    trials += [(one, np.concatenate([differing, *rows_of[_tag(one)]])) for one in stored]
    names: dict[tuple[int, int], set[str]] = defaultdict(set)
    for motif, rows in trials:
        for kind, found in enumerate(_effect(motif, batch[rows]) if len(rows) else ()):
            for row in rows[found].tolist():
                names[kind, row].add(_tag(motif))
    texts = np.full((2, len(batch)), "", object)
    for place, tags in names.items():
        texts[place] = SEPARATOR.join(sorted(tags))
    return texts
