"""Names the single bases that lose a stop codon by how far translation then reads on."""

import numpy as np

from sapannot.arrays import objects
from sapannot.consequence.bulk_text import formatted
from sapannot.consequence.effects import REF_IN_DOUBT, Effect, bits
from sapannot.consequence.table import Consequences, Outcomes
from sapannot.genes.assembly import Assembly
from sapannot.genes.spliced import READ_ON, UNREAD, Spliced
from sapannot.residues import STOP, THREE_LETTERS


def with_extensions(
    assembly: Assembly, found: Consequences, special: np.ndarray
) -> tuple[Consequences, np.ndarray]:
    """For a table without outcomes, whose `special` rows are left to the plain engine. So are those
    whose next stop is far away."""
    rows = np.flatnonzero(found.effects == bits(Effect.stop_lost))
    certain = (found.change_count[rows] == 1) & (found.notes[rows] & REF_IN_DOUBT == 0)
    if not len(rows := rows[certain & ~special[rows]]):
        return found, special
    _, codon, _, mutant = found.changes[:, found.first_change[rows]]
    spliced = Spliced(assembly, found.transcript[rows], codon, codon + READ_ON)
    end = spliced.next_end[spliced.origin + 3 * codon + 3]
    added = ((end - spliced.origin) // 3 - codon).astype(object)
    added[spliced.residues[end] != STOP] = "?"
    special[rows[spliced.residues[end] == UNREAD]] = True
    found.outcome[rows] = each = np.arange(len(rows))
    names = formatted("p.Ter%d%sextTer%s", each, codon + 1, objects(THREE_LETTERS)[mutant], added)
    blank = np.full(len(rows), "", object)
    outcomes = Outcomes.named(blank, objects(names), blank, stop=np.full(len(rows), -1))
    return found._replace(outcomes=outcomes), special
