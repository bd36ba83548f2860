"""The array path for names of one residue's change. `ResidueNames` is the plain one."""

from collections.abc import Iterator
from itertools import groupby, starmap
from operator import itemgetter

import numpy as np

from sapannot.arrays import run_starts
from sapannot.consequence.table import NONE
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import RESIDUE_OF_CODON, codon_numbers, complemented
from sapannot.genes.dna import BORROWED
from sapannot.lists.listing import Listing
from sapannot.lists.pieces import SAME, Heads, Pieces
from sapannot.lists.plain import pairs_of, unanimous
from sapannot.lists.readings import Refusal, ambiguous
from sapannot.lists.subjects import Subjects
from sapannot.pipeline import Changes


def _codons(assembly: Assembly, transcript: np.ndarray, position: np.ndarray) -> np.ndarray:
    """The places of their bases, (3, codons)."""
    base = assembly.mapper.cds_start[transcript] + 3 * position
    return np.array([assembly.mapper.to_genome(transcript, base + step) for step in range(3)])


def _genome_residues(assembly: Assembly, transcript: np.ndarray, places: np.ndarray) -> np.ndarray:
    bases = assembly.dna.at(places.ravel()).reshape(3, -1) & ~np.uint8(BORROWED)
    codons = codon_numbers(
        np.array([complemented(one, assembly.minus[transcript]) for one in bases])
    )
    return RESIDUE_OF_CODON[assembly.mitochondrial[transcript].astype(np.intp), codons]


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
    # Isoforms agree where they have one codon. Below 0, each pair has a site of its own.
    site, first = -1 - np.arange(len(row)), run_starts(row)
    crowded = np.flatnonzero(~(first & np.append(first[1:], True)) & inside & (transcript >= 0))
    if len(crowded):
        places = _codons(assembly, transcript[crowded], position[crowded])
        site[crowded] = np.where(fits[crowded], places.sum(0), site[crowded])
        # A name that fits only the genome's residue takes a closer look.
        fits[crowded] |= _genome_residues(assembly, transcript[crowded], places) == wild[crowded]
        fits[np.isin(row, row[crowded][fits[crowded] & (site[crowded] < 0)])] = False
    fit = np.flatnonzero(fits)
    at = fit[unanimous(row[fit], site[fit])]
    several = fit[~np.isin(row[fit], row[at])]
    if len(several):
        leader = several[row[several].searchsorted(row[several])]
        differs = site[several] != site[leader]
        # Genes that make one protein, and proteins without a transcript, are compared otherwise.
        unsure = differs & (
            (protein[several] == protein[leader]) | (np.minimum(site[several], site[leader]) < 0)
        )
        listed = (differs | (several == leader)) & ~np.isin(row[several], row[several][unsure])
        for number, refusal in _refusals(heads, subjects, row, several[listed]):
            listing.add_problem(number, refusal.note, refusal.detail)
    at = at[(option.unmoved[at] == NONE) | (3 * position[at] < option.unmoved[at])]
    new = pieces.new[row[at]]
    mutant = np.where(new == SAME, wild[at], new).astype(np.intp)
    changes = Changes(row[at], protein[at], position[at], mutant, transcript[at])
    listing.add(changes, option.other_version[at] > 0)
