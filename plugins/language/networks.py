"""The encoder: from a protein's embeddings and homologs to log-odds for each substitution.

The reader learns, without disease labels, to predict structure and what homologs have. Judges learn
from disease labels, each without one fold of the genes.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sapannot import AMINO_ACIDS, Pack

from ..common import properties
from ..conservation.track import read_sites
from .esm import Embeddings, has_bfloat16
from .track import FOLDS

RESIDUES = len(AMINO_ACIDS)
JUDGES_PER_FOLD = 2
# Principal components kept of the site's embedding, of its window's mean and of its protein's.
COMPONENTS = (128, 32, 16)
_NEIGHBOURS = (-4, -3, -2, -1, 1, 3, 4)
_READ_WIDTH, _JUDGE_WIDTH, _PAIR_WIDTH = 128, 96, 32
_CONTEXT, _PAIR = 39, 10
_KINDS = ("P", "G", "C", "DE", "KR", "FWYH", "VIT")
_SCALES = (properties.VOLUME, properties.HYDROPHOBICITY, properties.ISOELECTRIC_POINT)
_TRAITS = torch.tensor(
    np.stack([*_SCALES, *(np.isin(list(AMINO_ACIDS), list(k)) for k in _KINDS)], 1)
)
_TRAITS = (_TRAITS - _TRAITS.mean(0)) / _TRAITS.std(0)
_PAIR_TRAITS = torch.tensor(
    np.stack([properties.BLOSUM62, *(v - v[:, None] for v in _SCALES[:2])], 2)
)


def half_precision() -> Any:
    """Several times faster where the processor has bfloat16, and far slower where it has not."""
    return torch.autocast("cpu", torch.bfloat16, has_bfloat16("cpu"))


def padded(rows: Tensor) -> Tensor:
    """With rows of zeros added, since each new shape costs the matrix library a millisecond."""
    return functional.pad(rows, (0, 0) * (rows.dim() - 1) + (0, -len(rows) % 64))


def _window_mean(values: Tensor, reach: int) -> Tensor:
    """The mean of each column over the rows within reach, (rows, columns)."""
    sums, at = functional.pad(values.cumsum(0), (0, 0, 1, 0)), torch.arange(len(values))
    low, high = (at - reach).clamp(min=0), (at + reach + 1).clamp(max=len(values))
    return (sums[high] - sums[low]) / (high - low)[:, None]


class Standardise(nn.Module):
    centre: Tensor
    spread: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))

    def fit(self, sample: Tensor) -> None:
        rows = sample.flatten(0, -2)
        self.centre, self.spread = rows.mean(0), rows.std(0) + 1e-3

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.centre) / self.spread


class Reading(NamedTuple):
    """What the reader makes of each site, all as log-odds but `hidden`. `tolerated` is whether
    close homologs have each residue."""

    hidden: Tensor
    accessibility: Tensor
    secondary: Tensor
    profile: Tensor
    tolerated: Tensor


class Reader(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.site, self.told = nn.Linear(width, 256), nn.Linear(256, 48)
        self.own = nn.Linear(256, _READ_WIDTH)
        self.heard = nn.Linear(48 * len(_NEIGHBOURS), _READ_WIDTH)
        self.out = nn.Linear(_READ_WIDTH, 4 + 2 * RESIDUES)

    def forward(self, embedding: Tensor) -> Reading:
        count, x = len(embedding), padded(embedding)
        with half_precision():
            site = functional.gelu(self.site(x))
            told = functional.pad(self.told(site)[:count], (0, 0, 4, 4 + len(x) - count))
            around = torch.cat([told[4 + at : 4 + at + len(x)] for at in _NEIGHBOURS], 1)
            hidden = functional.gelu(self.own(site) + self.heard(around))
            out = self.out(hidden)
        return Reading(
            hidden[:count].float(), *out[:count].float().split([1, 3, RESIDUES, RESIDUES], 1)
        )


class Sites(NamedTuple):
    """A judge's inputs: `dense` (sites, width), `context` (sites, width), and `pair` (sites,
    mutants, width) for the mutants in question."""

    dense: Tensor
    context: Tensor
    pair: Tensor


class Judge(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.site = nn.Linear(sum(COMPONENTS) + _READ_WIDTH + _CONTEXT, _JUDGE_WIDTH)
        self.wants = nn.Linear(_JUDGE_WIDTH + _CONTEXT, 2 * _PAIR_WIDTH)
        self.offers = nn.Linear(_TRAITS.shape[1], 2 * _PAIR_WIDTH)
        self.pair, self.mix = nn.Linear(_PAIR, _PAIR_WIDTH), nn.Linear(_PAIR_WIDTH, _PAIR_WIDTH)
        self.out = nn.Linear(_PAIR_WIDTH, 1)

    def forward(self, sites: Sites, mutant: Tensor) -> Tensor:
        """The log-odds of harm, (sites, mutants)."""
        with half_precision():
            site = functional.gelu(self.site(torch.cat(sites[:2], 1)))
            site = torch.cat([functional.dropout(site, 0.2, self.training), sites.context], 1)
            base, wants = self.wants(site)[:, None].chunk(2, 2)
            offers, bias = self.offers(_TRAITS)[mutant].chunk(2, 2)
            x = functional.gelu(base + wants * offers + bias + self.pair(sites.pair))
            return self.out(x + functional.gelu(self.mix(x)))[..., 0].float()


class Encoder(nn.Module):
    components: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.embedding, self.reader = Standardise(width), Reader(width)
        self.register_buffer("components", torch.zeros(width, COMPONENTS[0]))
        widths = (sum(COMPONENTS) + _READ_WIDTH, _CONTEXT, _PAIR)
        self.scales: Any = nn.ModuleList(map(Standardise, widths))
        self.judges: Any = nn.ModuleList(Judge() for _ in range(FOLDS * JUDGES_PER_FOLD))

    def tables(self) -> dict[str, np.ndarray]:
        return {f"encoder.{name}": one.half().numpy() for name, one in self.state_dict().items()}

    @classmethod
    def from_tables(cls, width: int, tables: dict[str, np.ndarray]) -> "Encoder":
        encoder = cls(width).eval()
        names = encoder.state_dict()
        encoder.load_state_dict({name: torch.tensor(tables[f"encoder.{name}"]) for name in names})
        return encoder

    def scaled(self, sites: Sites) -> Sites:
        return Sites._make(scale(part) for scale, part in zip(self.scales, sites, strict=True))

    @torch.no_grad()
    def read(
        self, pack: Pack, embeddings: Embeddings, protein: int, rows: Any = slice(None)
    ) -> tuple[Reading, Sites]:
        """The reading of a whole protein, and the unscaled inputs at some of its sites."""
        raw = embeddings.read(protein)
        embedding, span = self.embedding(raw), pack.span(protein)
        reading = self.reader(embedding)
        wild = torch.tensor(pack.residues[span]).long().clamp(max=19)
        with half_precision():
            reduced = (padded(embedding) @ self.components)[: len(raw)].float()
            language = embeddings.log_probabilities(padded(raw[rows]))[: len(wild[rows])]
        profile, closest, counts = map(torch.tensor, read_sites(pack, span))
        window = _window_mean(reduced[:, : COMPONENTS[1]], 5)
        whole = reduced[:, : COMPONENTS[2]].mean(0).expand(len(raw), -1)
        dense = torch.cat([part[rows] for part in (reduced, window, whole, reading.hidden)], 1)

        entropy = -(profile.exp() * profile).sum(1, keepdim=True)
        along = torch.cat([entropy, reading.accessibility, reading.tolerated.mean(1, True)], 1)
        windows = [_window_mean(along, reach) for reach in (0, 2, 8, 30, len(raw))]
        seen = [closest.amax(1, True), (closest > 0).sum(1, True), counts.log1p()]
        length = torch.full((len(raw), 1), len(raw)).log()
        context = [
            part[rows] for part in (*windows, *seen, length, reading.secondary, _TRAITS[wild])
        ]
        pair, wild = [closest[rows], reading.tolerated[rows]], wild[rows]
        for number, logs in enumerate(
            (language, reading.profile[rows].log_softmax(1), profile[rows])
        ):
            own = logs.gather(1, wild[:, None])
            context += [own, (logs.exp() * logs).sum(1, keepdim=True)]
            pair += [logs, logs - own] if number < 2 else [logs]
        pairs = torch.cat([torch.stack(pair, 2), _PAIR_TRAITS[wild]], 2)
        return reading, Sites(dense, torch.cat(context, 1), pairs)

    @torch.no_grad()
    def judge(self, sites: Sites, fold: int | None) -> Tensor:
        """Log-odds for all 20 residues, by the judges that never saw a fold; for None, by one
        judge of each."""
        judges = self.judges[::JUDGES_PER_FOLD] if fold is None else self.judges[fold::FOLDS]
        scaled, mutants = Sites._make(map(padded, self.scaled(sites))), torch.arange(RESIDUES)[None]
        return torch.stack([judge(scaled, mutants) for judge in judges]).mean(0)[: len(sites.dense)]
