"""From ranges on the genome to the residues that they encode."""

import numpy as np

from sapannot.genes.assembly import Assembly
from sapannot.genes.places import place_of
from sapannot.pack.store import Pack


class CodingMap:
    """The coding exons of a pack's proteins on one of its assemblies."""

    def __init__(self, pack: Pack, assembly: str) -> None:
        self._assembly = Assembly(pack, assembly)

    def residues(self, contig: str, start: int, end: int) -> dict[int, np.ndarray]:
        """By protein, the indexes into `pack.residues` whose codons have a base in a 0-based,
        half-open range. The contig may be in any spelling."""
        assembly, pack = self._assembly, self._assembly.pack
        if (number := assembly.contig_number(contig)) < 0:
            return {}
        low, high, found = place_of(number, start), place_of(number, end), dict[int, np.ndarray]()
        blocks = assembly.mapper.overlaps(np.array([low]), np.array([high]))[1]
        for transcript in np.unique(assembly.mapper.transcript_of(blocks)).tolist():
            if (protein := assembly.protein.item(transcript)) >= 0:
                places = assembly.mapper.coding_places(transcript)[: 3 * pack.lengths[protein]]
                if len(bases := np.flatnonzero((places >= low) & (places < high))):
                    residues = pack.starts[protein] + bases // 3
                    found[protein] = np.union1d(found.get(protein, residues), residues)
        return found
