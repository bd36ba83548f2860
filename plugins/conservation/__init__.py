"""How well a site is conserved among homologs, and whether the new residue occurs there."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from sapannot import (
    AMINO_ACIDS,
    Builder,
    Column,
    Evidence,
    FeaturePlugin,
    Lane,
    Option,
    Substitutions,
    hookimpl,
)

from ..common.codebook import CENTROIDS
from ..common.properties import BACKGROUND, BLOSUM62
from .track import (
    BYTE_OF,
    CLOSEST,
    COUNT_OF_CODE,
    IDENTITIES,
    LEVELS_IN_BYTE,
    LEVELS_OF_BYTE,
    SLOT_OF,
    TRACK,
    normalised,
)

_STANDARD = len(AMINO_ACIDS)
# Selenocysteine, an unknown residue and the stop.
_OTHER_CODES = 3
# The homologs that the background is worth in PSIC, which is then 0 at a site without any.
_PRIOR = 2
_REACH = 10
# For each of the five bytes, each of its values and each amino acid: the best BLOSUM62 score
# against the residues that the byte has seen.
_BEST_SEEN = np.where(
    LEVELS_OF_BYTE[None, :, :, None] > 0, BLOSUM62.reshape(-1, 1, LEVELS_IN_BYTE, _STANDARD), -9
).max(2)


class Conservation(FeaturePlugin):
    name = "conservation"
    description = "the residues that homologs have at the site"
    options = (
        Option("homologs", "protein FASTA to search with DIAMOND", build=True),
        Option("more-homologs", "the same, only for residues that lack conservation", build=True),
        Option(
            "alignments", "an A3M, Stockholm or aligned FASTA file, or a folder", True, True, "PATH"
        ),
    )

    def build(self, builder: Builder) -> None:
        from .alignments import ready_alignments, search, searched_alignments
        from .build import build_track

        if homologs := self.settings.get("homologs"):
            every = range(len(builder.pack))
            hits = search(builder, homologs, every)
            build_track(builder, searched_alignments(builder.pack, hits, every))
        if (homologs := self.settings.get("more-homologs")) and (some := builder.lacking(TRACK)):
            hits = search(builder, homologs, some)
            build_track(builder, searched_alignments(builder.pack, hits, some), filling=True)
        if paths := self.settings.get("alignments"):
            build_track(builder, ready_alignments(builder.pack, paths))

    @cached_property
    def _stored(self) -> dict[str, np.ndarray]:
        return self.pack.track(TRACK).residues

    @cached_property
    def _profiles(self) -> np.ndarray:
        """Log frequencies, (20 * 256, 20)."""
        return normalised(self.pack.track(TRACK).tables["profiles"].reshape(-1, _STANDARD))

    @cached_property
    def _entropies(self) -> np.ndarray:
        """In whole thousandths of a bit, so that sums are exact; 0 for other residues."""
        bits = -(np.exp(self._profiles) * self._profiles).sum(1) / np.log(2)
        return np.append(np.rint(1000 * bits), np.zeros(CENTROIDS * _OTHER_CODES)).astype(np.int32)

    def _profile_of(self, residue: np.ndarray) -> np.ndarray:
        """The row of `_profiles`, in which each amino acid has its own CENTROIDS."""
        return self.pack.residues[residue] * np.intp(CENTROIDS) + self._stored["profile"][residue]

    def _profile(self, batch: Substitutions) -> np.ndarray:
        # A genome may have a standard residue where the stored protein has another kind.
        return np.minimum(self._profile_of(batch.residue), len(self._profiles) - 1)

    def _log_wild(self, batch: Substitutions) -> np.ndarray:
        return self._profiles.take(batch.per_site(self._profile) * _STANDARD + batch.wild)

    def _log_mutant(self, batch: Substitutions) -> np.ndarray:
        return self._profiles.take(batch.per_site(self._profile) * _STANDARD + batch.mutant)

    def _entropy_sums(self, batch: Substitutions) -> tuple[np.ndarray, np.ndarray]:
        """The entropy around each site, and whether it is known: each (window, rows)."""
        around = batch.window(range(-_REACH, _REACH + 1)).T
        entropies = self._entropies.take(self._profile_of(around)) * (
            self._stored["depth"][around] > 0
        )
        return entropies, entropies > 0

    def _mean_entropy(self, offsets: tuple[int, ...], batch: Substitutions) -> np.ndarray:
        rows = [offset + _REACH for offset in offsets]
        total, count = (part[rows].sum(0) for part in batch.shared(self._entropy_sums))
        return total / np.where(count, 1000.0 * count, np.nan)

    def _closest(self, batch: Substitutions) -> np.ndarray:
        """The bytes of levels, (rows, 5)."""
        return np.stack([self._stored[name][batch.residue] for name in CLOSEST], axis=1)

    def _closest_mutant(self, batch: Substitutions) -> np.ndarray:
        byte = batch.per_site(self._closest).take(
            np.arange(len(batch)) * len(CLOSEST) + BYTE_OF.take(batch.mutant)
        )
        level = LEVELS_OF_BYTE.take(byte * np.intp(LEVELS_IN_BYTE) + SLOT_OF.take(batch.mutant))
        return np.where(self.pack.residues[batch.residue] == batch.mutant, 1, IDENTITIES[level])

    def _closest_differing(self, batch: Substitutions) -> np.ndarray:
        return IDENTITIES[np.maximum.reduce(LEVELS_OF_BYTE.max(1)[batch.shared(self._closest).T])]

    def _best_seen(self, batch: Substitutions) -> np.ndarray:
        best = BLOSUM62.take(batch.wild * _STANDARD + batch.mutant)
        for table, byte in zip(_BEST_SEEN, batch.per_site(self._closest).T, strict=True):
            best = np.maximum(best, table.take(byte * np.intp(_STANDARD) + batch.mutant))
        return best

    def columns(self) -> Iterator[Column]:
        def wild(batch: Substitutions) -> np.ndarray:
            return batch.shared(self._log_wild)

        def mutant(batch: Substitutions) -> np.ndarray:
            return batch.shared(self._log_mutant)

        def psic(batch: Substitutions) -> np.ndarray:
            pairs = ((wild(batch), batch.wild), (mutant(batch), batch.mutant))
            before, after = (
                homologs(batch) * np.exp(log) / BACKGROUND[r] + _PRIOR for log, r in pairs
            )
            return np.log(before / after)

        def count(name: str, batch: Substitutions) -> np.ndarray:
            return COUNT_OF_CODE.take(self._stored[name][batch.residue])

        def window(*offsets: int) -> Any:
            return partial(Substitutions.per_site, function=partial(self._mean_entropy, offsets))

        homologs, orthologs = partial(count, "depth"), partial(count, "orthologs")
        column = partial(Column, tracks=(TRACK,))
        yield column(
            "psic", "float", "PSIC score of the wild residue minus that of the new one", psic
        )
        for name, about, compute in (
            ("frequency_wild", "Profile frequency of the wild residue", lambda b: np.exp(wild(b))),
            (
                "frequency_mutant",
                "Profile frequency of the new residue",
                lambda b: np.exp(mutant(b)),
            ),
            (
                "frequency_difference",
                "Wild minus new frequency",
                lambda b: np.exp(wild(b)) - np.exp(mutant(b)),
            ),
            (
                "frequency_difference_normalised",
                "That difference over their sum",
                lambda b: np.tanh((wild(b) - mutant(b)) / 2),
            ),
            ("log_frequency_wild", "Log of the wild residue's frequency", wild),
            ("log_frequency_mutant", "Log of the new residue's frequency", mutant),
            (
                "entropy",
                "Entropy of the profile in bits; low is conserved",
                lambda b: self._entropies[b.per_site(self._profile)] / 1000,
            ),
            ("entropy_5", "Mean entropy of 5 residues around the site", window(*range(-2, 3))),
            (
                "entropy_21",
                "Mean entropy of 21 residues around the site",
                window(*range(-_REACH, _REACH + 1)),
            ),
            (
                "closest_mutant",
                "Least identity of the closest homolog with the new residue; 0 if under 0.45",
                self._closest_mutant,
            ),
            (
                "closest_differing",
                "The same for the closest that differs at the site",
                lambda b: b.per_site(self._closest_differing),
            ),
            (
                "best_blosum62",
                "Best BLOSUM62 score of the new residue with any in those homologs",
                self._best_seen,
            ),
            ("log_homologs", "Log of 1 + homologs", lambda b: np.log1p(homologs(b))),
            ("log_orthologs", "Log of 1 + orthologs", lambda b: np.log1p(orthologs(b))),
        ):
            yield column(name, "float", about, compute)
        for offset in (-4, -3, -2, -1, 1, 2, 3, 4):
            side = "before" if offset < 0 else "after"
            yield column(
                f"entropy_{side}_{abs(offset)}",
                "float",
                f"Entropy {abs(offset)} {side} the site",
                window(offset),
            )
        yield column(
            "homologs", "int", "Homologs that cover the site, rounded down above 12", homologs
        )
        yield column(
            "orthologs", "int", "Those of them that are closest to this human protein", orthologs
        )

    def lanes(self, column: Callable[[str], np.ndarray]) -> Iterator[Lane]:
        # Without homologs the entropy is that of a prior, which tells nothing of the site.
        height = np.where(
            column("homologs") > 0, 1 - column("entropy") / np.log2(_STANDARD), np.nan
        )
        about = "taller is more conserved among homologs, and blank is unknown"
        yield Lane("entropy", "Conservation", about, height, "#3f4a5a")

    def evidence_lines(self) -> Iterable[Evidence]:
        from .evidence import LINES

        return LINES


@hookimpl
def sapannot_features() -> list[FeaturePlugin]:
    return [Conservation()]
