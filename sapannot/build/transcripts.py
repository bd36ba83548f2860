"""A coding transcript as builders see it, and the writing of an assembly's file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sapannot.genes.assembly import CONTIG_SHIFT, Role
from sapannot.genes.contigs import MITOCHONDRION, UCSC_MITOCHONDRION, plain_contig
from sapannot.pack.archive import digest, write_archive
from sapannot.pack.builder import text_array

Span = tuple[int, int]


class Transcript(NamedTuple):
    """`exons` are the coding ones, with the stop codon: 0-based, without their ends, left to
    right."""

    name: str
    gene: str
    contig: str
    minus: bool
    exons: tuple[Span, ...]
    version: str = ""

    @property
    def length(self) -> int:
        return sum(end - start for start, end in self.exons)

    @property
    def mitochondrial(self) -> bool:
        return self.contig in (MITOCHONDRION, UCSC_MITOCHONDRION)

    @property
    def residue_count(self) -> int:
        """The length of its protein; 0 if it has no whole number of codons."""
        return (self.length - 1) // 3 if self.mitochondrial or self.length % 3 == 0 else 0

    def bases(self, contig: np.ndarray) -> np.ndarray:
        """Its coding bases from a contig's, in the genome's direction."""
        return np.concatenate([contig[start:end] for start, end in self.exons])


class Placed(NamedTuple):
    """A transcript as the pack stores it."""

    transcript: Transcript
    role: Role
    protein: int
    states: np.ndarray
    refseq: str = ""


def write_assembly(
    folder: Path, name: str, contigs: Sequence[Mapping[str, Any]], placed: Sequence[Placed]
) -> None:
    """`contigs` have a `name`, a `length` and `aliases`."""
    numbers = {plain_contig(contig["name"]): number for number, contig in enumerate(contigs)}
    exons = []
    for number, (transcript, *_) in enumerate(placed):
        base, origin = 0, numbers[transcript.contig] << CONTIG_SHIFT
        for start, end in transcript.exons[:: -1 if transcript.minus else 1]:
            exons.append((origin + start, end - start, number, base))
            base += end - start
    start, length, owner, bases = np.array(sorted(exons), np.int64).T
    transcripts = [one.transcript for one in placed]
    arrays = {
        "transcript": text_array(f"{t.name}.{t.version}".rstrip(".") for t in transcripts),
        "refseq": text_array(one.refseq for one in placed),
        "gene": text_array(transcript.gene for transcript in transcripts),
        "protein": np.array([one.protein for one in placed], np.int32),
        "role": np.array([one.role for one in placed], np.uint8),
        "minus": np.array([transcript.minus for transcript in transcripts]),
        "mitochondrial": np.array([transcript.mitochondrial for transcript in transcripts]),
        "coding_length": np.array([transcript.length for transcript in transcripts], np.int32),
        "states": np.concatenate([one.states for one in placed]),
        # Steps compress to half the size of places.
        "exon_step": np.diff(start, prepend=0),
        "exon_length": np.int32(length),
        "exon_transcript": np.int32(owner),
        "exon_base": np.int32(bases),
    }
    meta = {"contigs": contigs, "digest": digest(arrays)}
    write_archive(folder / f"{name}.sap", "assembly", meta, arrays)
