"""Fits the encoder: first the reader, then each fold's judges."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sapannot import Pack, Substitutions, gene_folds

from ..conservation.track import IDENTITIES, read_sites
from .esm import Embeddings
from .networks import COMPONENTS, Encoder, Judge, Sites
from .targets import NO_STATE, Targets
from .track import FOLDS

_CROP, _CROPS, _CROPS_WITH_STRUCTURE = 64, 12, 4
_MOST_READER_STEPS, _READER_EPOCHS = 5000, 10
_BATCH, _SCAN_BATCH, _EPOCHS = 1024, 256, 5
# Noise on the embedding keeps a judge from recognising the genes that it trains on.
_NOISE = 0.9
# Ranks in a scan have a spread of 1, where log-odds have one of about 2.5.
_SCAN_WEIGHT, _SCAN_SCALE = 0.2, 0.4
# The fold whose structures the reader is not shown, so that its predictions can be measured.
STRUCTURE_TEST_FOLD = 0


def _optimise(network: nn.Module, steps: int, rate: float, loss: Callable[[], Tensor]) -> None:
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, max(steps, 20), pct_start=0.15)
    network.train()
    for _ in range(steps):
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()
        schedule.step()
    network.eval()


def _fit_components(encoder: Encoder, embeddings: Embeddings, proteins: Sequence[int]) -> None:
    chosen = proteins[:: len(proteins) // 1000 + 1]
    sample = torch.cat([embeddings.read(protein, slice(None, None, 7)) for protein in chosen])
    encoder.embedding.fit(sample)
    variances, axes = torch.linalg.eigh(encoder.embedding(sample).T.cov())
    count = min(COMPONENTS[0], len(variances))
    encoder.components[:, :count] = axes.flip(1)[:, :count]


def _fit_reader(
    encoder: Encoder, pack: Pack, embeddings: Embeddings, proteins: Sequence[int], targets: Targets
) -> None:
    random, shown = np.random.default_rng(0), gene_folds(pack, FOLDS) != STRUCTURE_TEST_FOLD
    solved = [
        p for p in proteins if shown[p] and not np.isnan(targets.accessibility[pack.span(p)]).all()
    ]

    def loss() -> Tensor:
        drawn = [
            *random.choice(proteins, _CROPS),
            *random.choice(solved or proteins, _CROPS_WITH_STRUCTURE),
        ]
        starts = random.integers(np.maximum(pack.lengths[drawn] - _CROP + 1, 1))
        crops = [
            embeddings.read(p, slice(at, at + _CROP)) for p, at in zip(drawn, starts, strict=True)
        ]
        sizes = list(map(len, crops))
        residue = np.concatenate(
            [at + np.arange(n) for at, n in zip(pack.starts[drawn] + starts, sizes, strict=True)]
        )
        allowed = shown[drawn].repeat(sizes)
        reading = encoder.reader(encoder.embedding(torch.cat(crops)))

        exposure = torch.tensor(np.where(allowed, targets.accessibility[residue], np.nan))
        errors = (reading.accessibility[:, 0].sigmoid() - exposure)[~exposure.isnan()]
        states = torch.tensor(np.where(allowed, targets.secondary[residue], NO_STATE)).long()
        secondary = functional.cross_entropy(
            reading.secondary, states, ignore_index=NO_STATE, reduction="sum"
        )
        profile, closest, counts = map(torch.tensor, read_sites(pack, residue))
        depth, orthologs = counts.log1p().T
        surprise = functional.cross_entropy(reading.profile, profile.exp(), reduction="none")
        # The more orthologs there are, the likelier it is that a tolerated residue has been seen.
        chance = reading.tolerated + orthologs[:, None] / 2 - 4
        return (
            10 * errors.square().sum() / max(len(errors), 1)
            + secondary / (states != NO_STATE).sum().clamp(min=1)
            + 2 * (surprise * (depth / 4).clamp(max=1) ** 2).mean()
            + 20
            * functional.binary_cross_entropy_with_logits(
                chance, (closest >= IDENTITIES[2]).float()
            )
        )

    steps = _READER_EPOCHS * int(pack.lengths[proteins].sum()) // (_CROP * _CROPS)
    _optimise(encoder.reader, min(steps, _MOST_READER_STEPS), 3e-3, loss)


class Examples(NamedTuple):
    """Substitutions with a `target` each. For scans, `group` numbers the assay."""

    sites: Sites
    mutant: Tensor
    target: Tensor
    group: Tensor
    fold: Tensor


def examples(
    encoder: Encoder,
    embeddings: Embeddings,
    batch: Substitutions,
    target: np.ndarray,
    group: np.ndarray,
) -> Examples:
    """Those whose wild residue is the stored one, in the order of the proteins."""
    pack, order = batch.pack, np.argsort(batch.protein, kind="stable")
    order = order[(batch.wild == pack.residues[batch.residue])[order]]

    def read(rows: np.ndarray) -> Sites:
        sites = encoder.read(pack, embeddings, batch.protein[rows[0]], batch.position[rows])[1]
        return sites._replace(pair=sites.pair[np.arange(len(rows)), batch.mutant[rows], None])

    by_protein = np.split(order, np.flatnonzero(np.diff(batch.protein[order])) + 1)
    parts = list(embeddings.threads.map(read, by_protein, "labelled sites"))
    columns = (
        batch.mutant[:, None],
        target.astype(np.float32),
        group,
        gene_folds(pack, FOLDS)[batch.protein],
    )
    sites = Sites._make(map(torch.cat, zip(*parts, strict=True)))
    return Examples(sites, *(torch.tensor(column[order]) for column in columns))


def fit_judge(
    judge: Judge, fold: int, labelled: Examples, scans: Examples | None, within_genes: bool = False
) -> None:
    rows = torch.nonzero(labelled.fold != fold)[:, 0]
    scanned = torch.nonzero(scans.fold != fold)[:, 0] if scans else rows[:0]
    labels, gene = labelled.target, labelled.group
    harmful, count = gene.bincount(labels)[gene].float(), gene.bincount()[gene]
    alike = torch.where(labels > 0, harmful, count - harmful)
    # Well-studied genes would otherwise decide what is learnt. Genes with both labels teach what
    # tells variants apart within a gene.
    mixed = (count - alike + 1).clamp(max=10) ** 0.7 * (alike + 5) ** -0.5
    weights = mixed if within_genes else (count + 20) ** -0.35
    for label in (0, 1):
        weights[labels == label] *= len(rows) / 2 / weights[rows][labels[rows] == label].sum()
    noise = _NOISE * torch.randn(8 * _BATCH, labelled.sites.dense.shape[1])
    batches = [b for _ in range(_EPOCHS) for b in rows[torch.randperm(len(rows))].split(_BATCH)]

    def judged(data: Examples, chosen: Tensor) -> Tensor:
        dense, *rest = (part[chosen] for part in data.sites)
        jitter = noise[torch.randint(len(noise), (len(chosen),))]
        return judge(Sites(dense + jitter, *rest), data.mutant[chosen])[:, 0]

    def loss() -> Tensor:
        chosen = batches.pop()
        total = functional.binary_cross_entropy_with_logits(
            judged(labelled, chosen), labels[chosen], weights[chosen]
        )
        if scans and len(scanned):
            chosen = scanned[torch.randint(len(scanned), (_SCAN_BATCH,))]
            errors = _SCAN_SCALE * judged(scans, chosen) - scans.target[chosen]
            assay = scans.group[chosen]
            # A scan tells only the order within its assay.
            means = torch.zeros(int(assay.max()) + 1).index_add(
                0, assay, errors
            ) / assay.bincount().clamp(min=1)
            total += _SCAN_WEIGHT * (errors - means[assay]).square().mean()
        return total

    _optimise(judge, len(batches), 6e-3, loss)


def fit_encoder(
    pack: Pack, embeddings: Embeddings, proteins: Sequence[int], targets: Targets
) -> Encoder:
    torch.manual_seed(0)
    encoder = Encoder(embeddings.width).eval()
    _fit_components(encoder, embeddings, proteins)
    _fit_reader(encoder, pack, embeddings, proteins, targets)
    labelled = examples(
        encoder, embeddings, targets.labelled, targets.labels, targets.labelled.protein
    )
    scans = examples(encoder, embeddings, *targets.scans) if targets.scans else None
    for scale, part in zip(encoder.scales, labelled.sites, strict=True):
        scale.fit(part)
    labelled = labelled._replace(sites=encoder.scaled(labelled.sites))
    scans = scans and scans._replace(sites=encoder.scaled(scans.sites))
    for number, judge in enumerate(encoder.judges):
        fit_judge(judge, number % FOLDS, labelled, scans, within_genes=number >= FOLDS)
    return encoder
