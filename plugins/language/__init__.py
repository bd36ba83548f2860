"""What the ESM-2 protein language model, read together with the homologs, makes of a change."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from sapannot import (
    AMINO_ACIDS,
    Builder,
    Case,
    Column,
    Evidence,
    FeaturePlugin,
    Option,
    Substitutions,
    UsageError,
    hookimpl,
)

from ..common.classes import binned
from ..common.codebook import CENTROIDS
from .track import LEVELS, REVERSION, SHAPES, TRACK

_STANDARD = len(AMINO_ACIDS)
_LEVEL_OF_CODE = np.array([0, *LEVELS], np.float32)
_NEIGHBOURS = (-4, -3, -2, -1, 1, 2, 3, 4)
_TOLERANCE, _TOLERATED = (-1, 1), ("most changes", "some changes", "few changes")


class Language(FeaturePlugin):
    name = "language"
    description = "log-odds of harm from ESM-2 and homologs, by an encoder that never saw the gene"
    options = (
        Option(
            "esm",
            "an ESM-2 model: the pack's, to code proteins that lack it, or any for a new encoder",
            True,
            metavar="MODEL",
        ),
        Option("device", "where ESM-2 runs: cpu, cuda or mps", True, metavar="NAME"),
        Option("esm-precision", "float32 or bfloat16; by default the faster", True, metavar="TYPE"),
        Option("encoder-labels", "fit a new encoder on these labels", True, many=True),
        Option("encoder-scans", "and on mutational scans, with a column `fitness`", True),
        Option("encoder-accessibility", "and on a table of uniprot, pos, aa, rsa", True),
        Option("encoder-secondary", "and on a table of uniprot, dssp8", True),
        Option("adjust-homologs", "protein FASTA, to adjust codes by rates of change", True),
        Option("adjust-labels", "fit that adjustment on these labels", True, many=True),
    )

    def build(self, builder: Builder) -> None:
        given, labels = self.settings, self.settings.get("adjust-labels")
        if labels and "adjust-homologs" not in given:
            raise UsageError("--adjust-labels needs --adjust-homologs")
        if given.keys() == {"adjust-homologs"}:
            raise UsageError("--adjust-homologs needs --adjust-labels or --esm")
        if given.keys() - {"adjust-labels", "adjust-homologs"}:
            self._code(builder)
        if labels:
            from .adjust import adjust_track

            adjust_track(builder, given["adjust-homologs"], labels)

    def _code(self, builder: Builder) -> None:
        try:
            from .build import build_tracks
        except ModuleNotFoundError as error:
            raise UsageError(
                f'--esm needs {error.name}: install sapannot as ".[language]"'
            ) from None
        build_tracks(builder, self.settings)

    @cached_property
    def _shapes(self) -> np.ndarray:
        return self.pack.track(TRACK).tables["shapes"].astype(np.float32).reshape(len(SHAPES), -1)

    def _site(self, batch: Substitutions) -> np.ndarray:
        return _LEVEL_OF_CODE.take(self.pack.track(TRACK).residues["level"][batch.residue])

    def _log_odds(self, batch: Substitutions) -> np.ndarray:
        stored, residue = self.pack.track(TRACK).residues, self.pack.residues[batch.residue]
        first = residue * np.intp(CENTROIDS * _STANDARD) + batch.mutant
        total = batch.shared(self._site)
        for name, table in zip(SHAPES, self._shapes, strict=True):
            total = total + table.take(
                first + stored[name][batch.residue] * np.intp(_STANDARD), mode="clip"
            )
        return np.where(residue == batch.mutant, REVERSION, total)

    def _neighbours(self, batch: Substitutions) -> np.ndarray:
        codes = self.pack.track(TRACK).residues["level"][batch.window(_NEIGHBOURS).T]
        return _LEVEL_OF_CODE.take(codes).sum(0) / np.maximum((codes > 0).sum(0), 1)

    def columns(self) -> Iterator[Column]:
        column = partial(Column, type="float", tracks=(TRACK,))
        yield column(
            "log_odds", description="Log-odds that the change is harmful", compute=self._log_odds
        )
        site = partial(Substitutions.shared, function=self._site)
        yield column("site", description="Their mean over the site's substitutions", compute=site)
        around = partial(Substitutions.per_site, function=self._neighbours)
        yield column(
            "neighbours", description="That mean over four residues on each side", compute=around
        )

    def evidence_lines(self) -> Iterator[Evidence]:
        def tolerated(_: Substitutions, site: np.ndarray) -> np.ndarray:
            return binned(site, _TOLERANCE, [f"{share} tolerated" for share in _TOLERATED])

        def say(case: Case) -> str:
            share = binned(case.values["site"], _TOLERANCE, _TOLERATED)
            return f"A model built on ESM-2 predicts that {share} are tolerated here."

        yield Evidence("site", ("site",), tolerated, say)


@hookimpl
def sapannot_features() -> list[FeaturePlugin]:
    return [Language()]
