"""The array path for names of one residue's change. `ResidueNames` is the plain one."""

from collections.abc import Iterator
from itertools import groupby, starmap
from operator import itemgetter

import numpy as np

from sapannot.arrays import among, run_starts
from sapannot.consequence.table import NONE
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import RESIDUE_OF_CODON, codon_numbers, complemented
from sapannot.genes.dna import BORROWED
from sapannot.lists.listing import Listing
from sapannot.lists.pieces import SAME, Heads, Pieces
from sapannot.lists.plain import pairs_of
from sapannot.lists.readings import Refusal, ambiguous
from sapannot.lists.subjects import PlainOption, Subjects
from sapannot.pipeline import Changes


def _codons(assembly: Assembly, transcript: np.ndarray, position: np.ndarray) -> np.ndarray:
    """The places of their bases, (3, codons)."""
    base = assembly.mapper.cds_start[transcript] + 3 * position
    return np.array([assembly.mapper.to_genome(transcript, base + step) for step in range(3)])


def _genome_residues(
    assembly: Assembly, transcript: np.ndarray, position: np.ndarray
) -> np.ndarray:
    bases = assembly.dna.at(_codons(assembly, transcript, position).ravel()) & ~np.uint8(BORROWED)
    codons = codon_numbers(complemented(bases.reshape(3, -1), assembly.minus[transcript]))
    return RESIDUE_OF_CODON[assembly.mitochondrial[transcript].astype(np.intp), codons]


def _are_same(
    assembly: Assembly, option: PlainOption, position: np.ndarray, *sides: np.ndarray
) -> np.ndarray:
    """`Reading.is_same`, for two arrays of pairs."""
    proteins, transcripts = (
        [column[at] for at in sides] for column in (option.protein, option.transcript)
    )
    position = position[sides[0]]
    one, two = (np.array(assembly.pack.shared(protein, position)) for protein in proteins)
    same = (one == two).all(0)
    placed = np.flatnonzero((np.minimum(*transcripts) >= 0) & (proteins[0] != proteins[1]))
    one, two = (_codons(assembly, own[placed], position[placed]) for own in transcripts)
    same[placed] = (one == two).all(0)
    return same


def _refusals(
    heads: Heads, subjects: Subjects, row: np.ndarray, pairs: np.ndarray
) -> Iterator[tuple[int, Refusal]]:
    """For the rows of some pairs, each of which is another variant."""
    rows = row[pairs]
    group, option = heads.group[heads.rows.searchsorted(rows)], pairs - row.searchsorted(rows)
    for (number, head), own in groupby(
        np.array([rows, group, option]).T.tolist(), itemgetter(0, 1)
    ):
        options = subjects.options(*filter(None, heads.groups[head]))
        yield number, ambiguous(tuple(options[at].label for *_, at in own))


def add_residue_changes(
    listing: Listing, pieces: Pieces, assembly: Assembly, subjects: Subjects
) -> None:
    """Adds the names that mean one change, and those that surely mean several."""
    (heads, wild), pack = pieces.on_proteins, assembly.pack
    row, option = pairs_of(heads, list(starmap(subjects.plain_options, heads.groups)))
    transcript, protein, wild, position = *option[:2], wild[row], pieces.number[row] - 1
    inside = position <= pack.lengths[protein]
    fits = inside & (pack.residues.take(pack.starts[protein] + position, mode="clip") == wild)
    # A name that fits an isoform only by the genome's residue is left to the resolver.
    other = np.flatnonzero(~fits & inside & (transcript >= 0))
    if len(other := other[among(row[other], row[fits])]):
        by_genome = _genome_residues(assembly, transcript[other], position[other]) == wild[other]
        fits &= ~among(row, row[other[by_genome]])
    fit = np.flatnonzero(fits)
    at, later = fit[first := run_starts(row[fit])], fit[~first]
    if len(later):
        leader = at[row[at].searchsorted(row[later])]
        differs = ~_are_same(assembly, option, position, later, leader)
        choices = np.union1d(leader[differs], later[differs])
        for number, refusal in _refusals(heads, subjects, row, choices):
            listing.add_problem(number, refusal.note, refusal.detail)
        at = at[~among(at, choices)]
    at = at[(option.unmoved[at] == NONE) | (3 * position[at] < option.unmoved[at])]
    new = pieces.new[row[at]]
    mutant = np.where(new == SAME, wild[at], new).astype(np.intp)
    changes = Changes(row[at], protein[at], position[at], mutant, transcript[at])
    listing.add(changes, option.other_version[at] > 0)
