"""Finds the bases that a pack lacks, in a genome or in the sequences of transcripts."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sapannot.arrays import run_starts
from sapannot.build.excerpt import KEPT_FLANK
from sapannot.errors import DataError
from sapannot.files import StrPath
from sapannot.genes.assembly import Assembly, Role
from sapannot.genes.codons import NO_BASE, base_codes, complemented, translate
from sapannot.genes.contigs import UCSC_LENGTH
from sapannot.genes.dna import BORROWED
from sapannot.genes.fasta import read_fasta
from sapannot.genes.lengths import by_lengths, matching_contigs
from sapannot.genes.mapper import FLANK
from sapannot.genes.places import CONTIG_SHIFT, LAST_POSITION, Ranges
from sapannot.residues import STOP, UNKNOWN

_LOCATION = re.compile(r" (\w+):([^:\s]+):([^:\s]+):\d+:\d+:-?1\b")
_SYMBOL = re.compile(r" gene_symbol:(\S+)")
# The share of residues that must agree, for a transcript's own sequence and for a related one.
_SAME_TRANSCRIPT, _SAME_GENE = 0.9, 0.99
# MANE's transcripts are exact copies of this assembly. On others their bases count as borrowed.
_MANE_ASSEMBLY = "GRCh38"
_SAMPLED_TRANSCRIPTS = 50
# Those of the four bases, own and borrowed, are all below this.
_CODES = 2 * BORROWED


class Bases(NamedTuple):
    """The codes of all places of some ranges."""

    assembly: Assembly
    ranges: Ranges
    codes: np.ndarray


def _agreement(assembly: Assembly, transcript: int, bases: np.ndarray) -> float:
    """The share of a transcript's stored residues that a coding sequence translates to."""
    read = translate(bases, assembly.mitochondrial.item(transcript))
    stored = assembly.stored_residues(np.full(len(read), transcript), np.arange(len(read)))
    if read[-1] not in (STOP, UNKNOWN) or (read[:-1][stored[:-1] == UNKNOWN] == STOP).any():
        return 0
    return float(((read == stored) | (read == UNKNOWN) | (stored == UNKNOWN)).mean())


def _contigs(assembly: Assembly, transcripts: np.ndarray | int) -> np.ndarray:
    mapper = assembly.mapper
    return mapper.start[mapper.first_block[transcripts]] >> CONTIG_SHIFT


def _placed(
    assembly: Assembly, transcript: int, bases: np.ndarray, least: float
) -> np.ndarray | None:
    """The place of each base of a transcript's whole or coding sequence; None if it is neither."""
    mapper = assembly.mapper
    start, end = mapper.cds_start.item(transcript), mapper.cds_end.item(transcript)
    first = start if len(bases) == end - start else 0
    # RefSeq's older sequences end in a poly(A) tail.
    tail = bases[mapper.transcript_length(transcript) :]
    whole = len(bases) >= mapper.transcript_length(transcript) and not tail.any()
    if (whole or first == start) and _agreement(
        assembly, transcript, bases[start - first : end - first]
    ) >= least:
        return mapper.to_genome(np.full(len(bases), transcript), first + np.arange(len(bases)))
    return None


def _as_ranges(assembly: Assembly, places: np.ndarray, codes: np.ndarray) -> Bases:
    """Where transcripts overlap, an own base goes before a borrowed one."""
    keep = (places >= 0) & (codes != NO_BASE)
    keys = np.sort(places[keep] * _CODES + codes[keep])
    places, codes = np.divmod(keys[run_starts(keys // _CODES)], _CODES)
    first = np.flatnonzero(run_starts(places - np.arange(len(places))))
    ranges = Ranges(places[first], places[first] + np.diff(first, append=len(places)))
    return Bases(assembly, ranges, codes.astype(np.uint8))


def from_transcripts(assembly: Assembly, path: StrPath, name: str) -> tuple[Bases, int]:
    """The bases of a FASTA file of mRNAs or coding sequences, and how many failed their check."""
    found: dict[int, tuple[np.ndarray, np.ndarray]] = {}
    failed = 0
    for title, sequence in read_fasta(path):
        location, symbol = _LOCATION.search(title), _SYMBOL.search(title)
        if location and location[2] != assembly.name and location[2] in assembly.pack.assemblies:
            raise DataError(f"{name}: is on {location[2]}, not {assembly.name}; give --assembly")
        given = re.split(r"[\s|]", title)[0]
        named = assembly.named(given)
        # Patches and haplotypes hold other copies of a gene.
        primary = location and assembly.contig_number(location[3]) >= 0
        related = assembly.named(symbol[1]) if symbol and primary else []
        bases, fitted = base_codes(sequence), False
        for transcript in (*named, *(one for one in related if one not in found)):
            least = _SAME_TRANSCRIPT if transcript in named else _SAME_GENE
            length = assembly.contig_lengths[_contigs(assembly, transcript)]
            if length == UCSC_LENGTH or (
                transcript not in named and assembly.protein[transcript] < 0
            ):
                continue
            if (places := _placed(assembly, transcript, bases, least)) is not None:
                ids = assembly.refseqs[transcript], assembly.transcripts[transcript]
                mane = (
                    assembly.role[transcript] in (Role.mane, Role.plus_clinical)
                    and given.encode() in ids
                )
                own = primary or (mane and assembly.name == _MANE_ASSEMBLY)
                codes = complemented(bases, assembly.minus.item(transcript))
                found[transcript] = (
                    places,
                    codes | (codes != NO_BASE) * np.uint8(BORROWED * (not own)),
                )
                fitted = True
        failed += bool(named) and not fitted
    if not found:
        raise DataError(f"{name}: no sequence in it is that of a stored transcript")
    return _as_ranges(assembly, *map(np.concatenate, zip(*found.values(), strict=True))), failed


def from_genome(assemblies: Sequence[Assembly], path: StrPath) -> Bases:
    """The bases of exons and their flanks, for the one of the assemblies that a genome is of."""
    lengths, agreements = {}, []
    found: dict[str, dict[int, tuple[Ranges, np.ndarray]]] = {one.name: {} for one in assemblies}
    for title, sequence in read_fasta(path):
        lengths[contig := title.split()[0]] = len(sequence)
        for assembly in assemblies:
            for number in matching_contigs(assembly, {contig: len(sequence)}):
                (start, end), bases = assembly.mapper.indexed, base_codes(sequence)
                extra = KEPT_FLANK - FLANK
                ranges = Ranges.merging(start - extra, end + extra).on_contig(number, len(bases))
                found[assembly.name][number] = ranges, bases[ranges.places() & LAST_POSITION]
                there = assembly.scored[_contigs(assembly, assembly.scored) == number]
                for transcript in there[:_SAMPLED_TRANSCRIPTS].tolist():
                    places = assembly.mapper.coding_places(transcript).clip(0) & LAST_POSITION
                    coding = complemented(bases[places], assembly.minus.item(transcript))
                    agreements.append(_agreement(assembly, transcript, coding))
    assembly = (by_lengths(assemblies, lengths, str(path)) or assemblies)[0]
    if not agreements:
        raise DataError(f"{path}: has none of the contigs of {assembly.name}")
    if np.median(agreements) < _SAME_TRANSCRIPT:
        raise DataError(f"{path}: its genes do not translate to the stored proteins")
    parts, codes = zip(*(pair for _, pair in sorted(found[assembly.name].items())), strict=True)
    return Bases(assembly, Ranges(*np.concatenate(parts, axis=1)), np.concatenate(codes))


def exact_genes(assembly: Assembly) -> tuple[int, int]:
    """How many genes with a stored protein have every coding base, and how many have not."""
    exons = assembly.mapper.coding_exons(assembly.scored)
    unknown = np.zeros(len(exons.start), bool)
    for rows in np.array_split(np.arange(len(unknown)), len(unknown) // 10_000 + 1):
        ranges = Ranges(exons.start[rows], exons.end[rows])
        first = np.cumsum(sizes := ranges.end - ranges.start) - sizes
        unknown[rows] = np.logical_or.reduceat(assembly.dna.at(ranges.places()) == NO_BASE, first)
    open_genes = set(assembly.genes[exons.transcript[unknown]].tolist())
    return len(set(assembly.genes[assembly.scored].tolist()) - open_genes), len(open_genes)
