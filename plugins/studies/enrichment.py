"""Dobson's Tables 2 and 3, and the trends in the prose: where deleterious variants gather."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import chi2_contingency

from sapannot import gene_names
from sapannot.study import Finding, Labelled, Plot, Row, Section, Setup, Table, Verdict, gene_draws

# The paper's deleterious and neutral variants, and its odds ratio.
_SITES = {
    "act_site": (25, 1, 10.12),
    "binding": (13, 0, None),
    "dna_bind": (352, 20, 7.12),
    "metal": (38, 0, None),
    "mod_res": (34, 3, 4.59),
    "mutagen": (111, 10, 4.49),
    "np_bind": (108, 8, 5.46),
}
_OTHER_SITES = ("site", "lipid", "disulfid", "crosslnk", "transmem", "signal", "propep")
# The paper's odds ratios inside and outside, and its chi-square.
_INTERACTIONS = {"region": (1.29, 0.72, 32.85), "contact": (1.29, 0.97, 3.17)}
_SIGNIFICANT = 0.05


def odds_ratio(neutral: np.ndarray, deleterious: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """As the paper means it: a category's share of the deleterious variants over its share of the
    neutral ones. Infinite if it has no neutral one, and NaN if it is empty."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return deleterious / totals[1] / (neutral / totals[0])


def _spelt(ratio: float) -> str:
    return "\N{INFINITY}" if np.isinf(ratio) else f"{ratio:.2f}"


class Enrichment(NamedTuple):
    """`counts` is (outside and inside, neutral and deleterious), where the category is known."""

    counts: np.ndarray
    ratio: float
    interval: np.ndarray

    @classmethod
    def of(cls, inside: np.ndarray, labels: np.ndarray, draws: np.ndarray) -> "Enrichment":
        members = np.array([(inside == side) & (labels == c) for side in (0, 1) for c in (0, 1)])
        counts = members.sum(1).reshape(2, 2)
        drawn = (members @ draws.T).reshape(2, 2, -1)
        ratios = odds_ratio(drawn[1, 0], drawn[1, 1], drawn.sum(0))
        known = ratios[~np.isnan(ratios)].tolist() or [np.nan]
        interval = np.percentile(known, [2.5, 97.5], method="nearest")
        return cls(counts, float(odds_ratio(counts[1, 0], counts[1, 1], counts.sum(0))), interval)

    def row(self) -> Row:
        neutral, deleterious = self.counts[1].tolist() if self.counts.any() else (None, None)
        low, high = self.interval.tolist()
        figures = {"odds ratio": self.ratio, "95% from": low, "to": high}
        return {"deleterious": deleterious, "neutral": neutral, **figures}

    def chi_square(self) -> tuple[float, float]:
        """With its p, and as in the paper without Yates's correction."""
        if not (self.counts.sum(0).all() and self.counts.sum(1).all()):
            return np.nan, np.nan
        test = chi2_contingency(self.counts, correction=False)
        return float(test.statistic), float(test.pvalue)

    def finding(self, claim: str, paper: str) -> Finding:
        statistic, chance = self.chi_square()
        evidence = f"odds ratio {_spelt(self.ratio)}, chi-square {statistic:.1f}"
        excess = np.nan if np.isnan(statistic) else self.ratio - 1
        their_way = Verdict.of(excess, 0 if chance < _SIGNIFICANT else np.inf, evidence)
        low, high = self.interval
        evidence = f"{_spelt(low)} to {_spelt(high)} over resampled genes"
        # Resampling cannot show how little a handful of variants of one class proves.
        clear = chance < _SIGNIFICANT and (low > 1 or high < 1)
        unseen = Verdict.of(excess, 0 if clear else np.inf, evidence)
        return Finding(claim, paper, their_way, unseen)


def _plot(title: str, name: str, rows: Sequence[Row]) -> Plot:
    rows = [row for row in rows if np.isfinite(row["odds ratio"])]
    series = {"odds ratio": [row["odds ratio"] for row in rows]}
    marks = [row.get("paper's ratio") for row in rows]
    labels = [row[name] for row in rows]
    axis = "odds ratio; above 1 is more often deleterious"
    return Plot(
        "bars", title, name, axis, labels, series, {"paper": marks} if any(marks) else {}, [1]
    )


class Survey:
    """Counts a sample's variants by the values of columns."""

    def __init__(self, setup: Setup, data: Labelled) -> None:
        self._setup, self._data = setup, data
        genes = gene_names(data.batch.pack)[data.batch.protein]
        self._draws = gene_draws(genes, setup.seed).astype(float)

    def _inside(self, name: str, *categories: str) -> np.ndarray:
        """1, 0 or NaN: a flag's value, or whether a column has one of some categories."""
        column = self._setup.column(name)
        values = column.compute(self._data.batch)
        if not categories:
            return values
        codes = [column.categories.index(category) for category in categories]
        return np.where(np.isnan(values), np.nan, np.isin(values, codes))

    def _of(self, inside: np.ndarray) -> Enrichment:
        return Enrichment.of(inside, self._data.labels, self._draws)

    def sites(self) -> tuple[list[Finding], list[Section]]:
        flags = {name: self._inside(f"sites.{name}") for name in (*_SITES, *_OTHER_SITES)}
        heads = ("paper's deleterious", "paper's neutral", "paper's ratio")
        rows = [
            {"site": name.upper(), **self._of(inside).row()}
            | dict(zip(heads, _SITES.get(name, (None,) * 3), strict=True))
            for name, inside in flags.items()
            if name in _SITES or not np.isnan(inside).all()
        ]
        known = [name for name in _SITES if not np.isnan(flags[name]).all()]
        pooled = self._of(np.fmax.reduce([flags[name] for name in _SITES]))
        claim = f"Deleterious variants gather at UniProt's sites ({', '.join(known).upper()})."
        text = (
            "The paper's odds ratio is a category's share of the deleterious variants over its"
            " share of the neutral ones. Each is counted among the variants for which the pack"
            " knows the answer. Nothing is fitted here, so intervals from resampling genes take the"
            " place of unseen genes."
            + " Rows without counts need a pack with whole feature tables, from"
            " sapannot build --uniprot." * (len(known) < len(_SITES))
        )
        tables = [Table("sites", "By site", rows)]
        plots = [_plot("Odds ratio by site", "site", rows)]
        section = Section("Functional sites (Table 2)", text, tables, plots)
        return [pooled.finding(claim, "odds ratios 4.5 to 10.1")], [section]

    def interactions(self) -> tuple[list[Finding], list[Section]]:
        """Positions are counted here, not variants."""
        sites = np.column_stack([self._data.batch.residue, self._data.labels])
        once = np.zeros(len(sites), bool)
        once[np.unique(sites, axis=0, return_index=True)[1]] = True
        rows, found = [], []
        for name, (*ratios, paper) in _INTERACTIONS.items():
            inside = np.where(once, self._inside(f"interaction.{name}"), np.nan)
            found.append(self._of(inside))
            statistic, chance = found[-1].chi_square()
            rows += [
                {"positions": f"in a {name}", **found[-1].row(), "chi-square": statistic}
                | {"p": chance, "paper's ratio": ratios[0], "paper's chi-square": paper},
                {"positions": f"in no {name}", **self._of(1 - inside).row(), "chi-square": None}
                | {"p": None, "paper's ratio": ratios[1], "paper's chi-square": None},
            ]
        exons = np.nansum(self._inside("interaction.extent", "exon")) > 0
        text = (
            "Positions with a variant, in the proteins whose interactions are known. Regions stand"
            " for BIND, and atomic contacts for MMDBBIND, where the paper found no significant"
            " difference."
            + " This pack's regions are exon-wide: whole exons that hold an interface residue."
            * bool(exons)
            + " Contacts need sapannot build --complexes." * (not found[1].counts.any())
        )
        claim = f"They gather in interacting regions{' (exon-wide here)' * bool(exons)}."
        section = Section("Interactions (Table 3)", text, [Table("interactions", "By kind", rows)])
        return [found[0].finding(claim, "odds ratio 1.29, chi-square 32.85")], [section]

    def trends(self) -> tuple[list[Finding], list[Section]]:
        categories = {
            "buried": ("structure.exposure", "buried"),
            "intermediate": ("structure.exposure", "intermediate"),
            "exposed": ("structure.exposure", "exposed"),
            "in a helix": ("structure.secondary", "helix"),
            "in a strand": ("structure.secondary", "strand"),
            "in a coil": ("structure.secondary", "coil"),
            "from W, Y or C": ("physicochemical.wild", *"WYC"),
            "to W, Y or C": ("physicochemical.mutant", *"WYC"),
        }
        found = {name: self._of(self._inside(*asked)) for name, asked in categories.items()}
        rows = [{"variants": name, **one.row()} for name, one in found.items()]
        findings = [
            found[name].finding(f"They are more often {name}.", "stated without figures")
            for name in ("buried", "in a strand", "from W, Y or C", "to W, Y or C")
        ]
        predicted = self._inside("structure.source", "predicted")
        text = (
            f"These counts are of all {len(predicted):,} variants, not of the structure subsample."
            f" Burial and secondary structure come from a structure file at"
            f" {np.sum(predicted == 0):,} of them, are predicted from sequence at"
            f" {np.sum(predicted == 1):,}, and are unknown at {np.isnan(predicted).sum():,}."
        )
        tables = [Table("trends", "By kind", rows)]
        plots = [_plot("Odds ratio by kind", "variants", rows)]
        return findings, [Section("Residues and structure", text, tables, plots)]
