"""The tracks of scores: on each assembly, and on proteins. A range too wide is summarised."""

import time
import timeit
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from sapannot.errors import UsageError
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import NO_BASE
from sapannot.genes.places import contig_and_position, place_of
from sapannot.output.fields import substitution_names
from sapannot.pipeline import Changes, annotate
from sapannot.plugin.annotators import Annotators
from sapannot.plugin.batch import Substitutions
from sapannot.scoring.model import Scorer
from sapannot.server import das_features
from sapannot.server.das_features import DasTable, Kind
from sapannot.tracks.overview import Overview, Pooled, pooled_scores
from sapannot.tracks.saturation import (
    STANDARD,
    Saturation,
    batches,
    coding_blocks,
    substitution_scores,
)

# The limits of one request. A coding base counts as 3 changes, and a residue of a protein as 19.
MOST_LISTED, MOST_SCORED, MOST_SEGMENTS = 100_000, 700_000, 100
MOST_BINS, USUAL_BINS, SAMPLED_BASES = 20_000, 1000, 20_000
_EXAMPLE, _SLOWEST_RATE = 60, 100_000
_HIGHEST = "the score is the highest of"


@lru_cache(8)
def _slowness(scorer: Scorer) -> int:
    """By how much a slow predictor, such as an SVM, narrows what a summary may score."""
    batch = Substitutions.saturating(scorer.pack, [int(scorer.pack.lengths.argmax())])[:2000]
    seconds = min(timeit.repeat(lambda: scorer(batch), timer=time.thread_time, repeat=3, number=1))
    return 10 if seconds * _SLOWEST_RATE > len(batch) else 1


class Segment(NamedTuple):
    """A range of a contig or a protein, 0-based and without its end."""

    name: str
    number: int
    start: int
    end: int

    @property
    def places(self) -> tuple[int, int]:
        return place_of(self.number, self.start), place_of(self.number, self.end)


class Budget:
    """What is left of one request's limits."""

    def __init__(self, segments: int = 1) -> None:
        if segments > MOST_SEGMENTS:
            raise UsageError(f"a request may name {MOST_SEGMENTS} segments and features at most")
        self.segments, self._left = max(segments, 1), 1.0
        #: How often the reply will repeat the present segment, and the records pooled so far.
        self.copies, self.pooled = 1, 0

    def spend(self, changes: int, limit: int) -> bool:
        if enough := changes / limit <= self._left:
            self._left -= changes / limit
        return enough


class ServedTrack:
    """A track. `assembly` is None for one on proteins, and `private` marks a user's variants."""

    name: str
    description: str
    assembly: Assembly | None = None
    kinds: Sequence[Kind] = tuple(Kind)
    private = False

    def entry_points(self) -> Sequence[tuple[str, int]]:
        """The name and the length of each segment."""
        assert self.assembly
        return list(zip(self.assembly.contigs, self.assembly.contig_lengths, strict=True))

    def whole(self, name: str) -> Segment | None:
        """All of a segment, named in any spelling."""
        assert self.assembly
        if (number := self.assembly.contig_number(name)) < 0:
            return None
        length = self.assembly.contig_lengths[number] or (1 << 29) - 1
        return Segment(self.assembly.contigs[number], number, 0, length)

    def example(self, place: int | None = None) -> Segment:
        """A short range that has features."""
        assert self.assembly
        if place is None:
            starts = coding_blocks(self.assembly).start[:1000]
            place = int(starts[(self.assembly.dna.at(starts) != NO_BASE).argmax()])
        number, start = contig_and_position(place)
        return Segment(self.assembly.contigs[number], number, start, start + _EXAMPLE)

    def changes(self, segment: Segment) -> int:
        """How many features there may be, found without scoring."""
        raise NotImplementedError

    def listed(self, segment: Segment) -> Sequence[DasTable]:
        raise NotImplementedError

    def summarised(self, segment: Segment, bins: int, budget: Budget) -> Sequence[DasTable]:
        raise NotImplementedError

    def das_features(
        self, segment: Segment, budget: Budget, bins: int = 0, kinds: Sequence[Kind] = tuple(Kind)
    ) -> Sequence[DasTable]:
        """The features of some kinds that overlap a range: one by one, unless they outnumber `bins`
        that are wider than a base, or pass the limit."""
        changes, categories = self.changes(segment), {kind.category for kind in kinds}
        crowded = "overview" in categories and 0 < bins < min(changes, segment.end - segment.start)
        if not (changes and kinds):
            return []
        listed = changes * budget.copies
        if "variation" in categories and not crowded and budget.spend(listed, MOST_LISTED):
            tables = self.listed(segment)
        elif "overview" in categories:
            bins = min(bins or USUAL_BINS, MOST_BINS // budget.segments)
            tables = self.summarised(segment, bins, budget)
        else:
            raise UsageError(
                f"a request may list {MOST_LISTED:,} changes at most; ask for less, or allow the"
                " type `summary`"
            )
        wanted = np.array([kind in kinds for kind in Kind])
        chosen = ((table, np.flatnonzero(wanted[table.kind])) for table in tables)
        return [table.take(rows) for table, rows in chosen if len(rows)]


class GenomeTrack(ServedTrack):
    assembly: Assembly

    def __init__(self, scorer: Scorer, assembly: Assembly, annotators: Annotators) -> None:
        self._annotators = annotators
        self.name, self.assembly, self.scorer = f"sapannot_{assembly.name}", assembly, scorer
        self.description = f"Scores of every possible missense SNV on {assembly.name}"

    @cached_property
    def _overview(self) -> Overview:
        return Overview(self.scorer, self.assembly)

    def changes(self, segment: Segment) -> int:
        return 3 * coding_blocks(self.assembly).within(*segment.places).bases

    def listed(self, segment: Segment) -> Sequence[DasTable]:
        places = coding_blocks(self.assembly).within(*segment.places).places()
        saturation, tables = Saturation(self.scorer, self.assembly, places), []
        if snvs := saturation.snvs(self._annotators):
            tables.append(das_features.snv_table(self.assembly, segment.name, snvs))
        if residues := saturation.open_residues(every=True):
            tables.append(das_features.residue_table(self.assembly, segment.name, residues))
        return tables

    def summarised(self, segment: Segment, bins: int, budget: Budget) -> Sequence[DasTable]:
        blocks, kind = coding_blocks(self.assembly).within(*segment.places), Kind.summary
        pooled: Pooled | None
        if budget.spend(3 * blocks.bases, MOST_SCORED // _slowness(self.scorer)):
            parts = (pooled_scores(self.scorer, self.assembly, p) for p in batches(blocks))
            pooled = Pooled.joined(part.binned(*segment.places, bins) for part in parts)
            about = f"{_HIGHEST} the possible missense SNVs"
        elif pooled := self._overview.pooled(*segment.places):
            about = f"{_HIGHEST} the possible missense SNVs of these exons, from a stored summary"
            about += " made with other codons" * self._overview.other_codons
        else:
            size = min(SAMPLED_BASES // budget.segments // _slowness(self.scorer), blocks.bases)
            ranks = np.unique(np.random.RandomState(0).randint(blocks.bases, size=size))
            pooled = pooled_scores(self.scorer, self.assembly, blocks.places(ranks))
            kind = Kind.sample
            about = (
                f"the score is the mean at a random {len(ranks):,} of the range's {blocks.bases:,}"
                " coding bases; `sapannot export --summary` stores the highest of all"
            )
        pooled = pooled.binned(*segment.places, bins)
        return das_features.overview_tables(segment.name, pooled, about, kind)


class ProteinTrack(ServedTrack):
    name = "sapannot_protein"
    description = "Scores of every substitution, by UniProt accession and residue"
    kinds = (Kind.neutral, Kind.deleterious, Kind.unclassified, Kind.summary)

    def __init__(self, scorer: Scorer, transcripts: Assembly, annotators: Annotators) -> None:
        self._annotators = annotators
        self._scorer, self._pack, self._transcripts = scorer, scorer.pack, transcripts
        #: The score of each substitution of a protein, (residues, 20).
        self.matrix = lru_cache(16)(self._matrix)

    def entry_points(self) -> Sequence[tuple[str, int]]:
        names = self._pack.accessions.astype(str).tolist()
        return list(zip(names, self._pack.lengths.tolist(), strict=True))

    def whole(self, name: str) -> Segment | None:
        if (protein := self._pack.find(name, isoforms=True)) is None:
            return None
        return Segment(self._pack.accession(protein), protein, 0, int(self._pack.lengths[protein]))

    def example(self, place: int | None = None) -> Segment:
        return Segment(self._pack.accession(0), 0, 0, min(int(self._pack.lengths[0]), _EXAMPLE))

    def scores(self, protein: int, position: np.ndarray) -> np.ndarray:
        wild = self._pack.residues[self._pack.span(protein)][position, None]
        wanted, proteins = wild != np.arange(STANDARD), np.full(len(position), protein)
        return substitution_scores(self._scorer, self._transcripts, proteins, position, wanted)

    def _matrix(self, protein: int) -> np.ndarray:
        return self.scores(protein, np.arange(self._pack.lengths[protein]))

    def changes(self, segment: Segment) -> int:
        return (STANDARD - 1) * (segment.end - segment.start)

    def listed(self, segment: Segment) -> Sequence[DasTable]:
        wild = self._pack.residues[self._pack.span(segment.number)][segment.start : segment.end]
        row, mutant = np.nonzero(
            (wild[:, None] != np.arange(STANDARD)) & (wild[:, None] < STANDARD)
        )
        if not len(row):
            return []
        proteins = np.full(len(row), segment.number)
        batch = Substitutions(self._pack, proteins, segment.start + row, wild[row], mutant)
        at, rows = batch.position, np.arange(len(batch))
        found = annotate(
            Changes(rows, batch.protein, at, batch.mutant),
            self._transcripts,
            self._scorer,
            self._annotators,
        )
        name = substitution_names(segment.name, batch)
        return [das_features.variant_table(self._transcripts, found, at, at + 1, name, {})]

    def summarised(self, segment: Segment, bins: int, budget: Budget) -> Sequence[DasTable]:
        if not budget.spend(self.changes(segment), most := MOST_SCORED // _slowness(self._scorer)):
            raise UsageError(f"a request may score {most:,} changes at most; ask for less")
        at = np.arange(segment.start, segment.end)
        pooled = Pooled.of(at, at + 1, self.scores(segment.number, at))
        pooled = pooled.binned(segment.start, segment.end, bins)
        return das_features.overview_tables(segment.name, pooled, f"{_HIGHEST} all substitutions")
