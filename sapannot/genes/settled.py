"""The bases that `sapannot setup` keeps in the user's data folder.

Each set-up is a file of its own, by contig and position, so it holds for any pack on its assembly.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sapannot.errors import DataError
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import NO_BASE
from sapannot.genes.contigs import UCSC_MITOCHONDRION
from sapannot.genes.dna import Dna, Pool, StoredDna
from sapannot.genes.places import CONTIG_SHIFT, LAST_POSITION, Ranges
from sapannot.pack.archive import MALFORMED, damaged, digest, read_archive, write_archive
from sapannot.pack.store import Pack, shared_file


def data_folder() -> Path:
    if folder := os.environ.get("SAPANNOT_DATA"):
        return Path(folder)
    from platformdirs import user_data_path

    return user_data_path("sapannot", appauthor=False)


class _Renumbered(NamedTuple):
    """Bases that were stored under other numbers of the contigs. The last of `numbers` is -1."""

    dna: Dna
    numbers: np.ndarray

    def at(self, places: np.ndarray) -> np.ndarray:
        contig = self.numbers[np.maximum(places >> CONTIG_SHIFT, -1)]
        return self.dna.at(contig << CONTIG_SHIFT | places & LAST_POSITION)


def _of_format_1(assembly: Assembly, file: Path) -> tuple[Dna, list[str], list[tuple]] | None:
    """Such a file has codons for the transcripts of one pack: a user's, or the embedded one of
    that time, whose exons are kept for this."""
    from sapannot.genes.format1 import CodonStates

    layouts = (assembly.pack.path, assembly.pack), (shared_file("format1"), Pack())
    for folder, pack in layouts:
        if (layout := folder / f"{assembly.name}.sap").is_file():
            about, old = read_archive(layout, "assembly")
            if file.stem.endswith(f"-{about['digest']}"):
                meta, arrays = read_archive(file, "codons")
                # These files may hold the usual mitochondrial sequence in hg19's place.
                contigs = [
                    (one["name"], one["length"] * (one["name"] != UCSC_MITOCHONDRION))
                    for one in about["contigs"]
                ]
                return CodonStates(pack, old, arrays["states"]), meta["sources"], contigs
    return None


def settled_files(assembly: Assembly) -> Iterator[Path]:
    """From the least to the most trusted: earlier releases' files, transcripts, and genomes."""
    for kind in ("codons", "transcripts", "genome"):
        yield from sorted(data_folder().glob(f"{kind}-{assembly.name}-{'[0-9a-f]' * 12}.sap"))


def with_file(assembly: Assembly, file: Path) -> Assembly:
    """The assembly with the bases of one set-up file."""
    if file.name.startswith("codons"):
        if not (found := _of_format_1(assembly, file)):
            return assembly
        dna, sources, contigs = found
    else:
        meta, arrays = read_archive(file, "dna")
        dna, sources = StoredDna(arrays, arrays["pool"]), meta["sources"]
        contigs = list(map(tuple, meta["contigs"]))
    stored = {contig: number for number, contig in enumerate(contigs)}
    wanted = zip(assembly.contigs, assembly.contig_lengths, strict=True)
    numbers = np.array([*(stored.get(contig, -1) for contig in wanted), -1], np.int64)
    return assembly.with_dna(_Renumbered(dna, numbers), *sources)


def with_settled_bases(assembly: Assembly) -> Assembly:
    """The assembly with what all set-ups have added."""
    for file in settled_files(assembly):
        try:
            assembly = with_file(assembly, file)
        except DataError as error:
            raise DataError(f"{error}; run `sapannot setup` again, or delete the file") from None
        except MALFORMED as error:
            raise damaged(file, error) from None
    return assembly


def save_bases(
    assembly: Assembly, ranges: Ranges, codes: np.ndarray, kind: str, source: str
) -> Path:
    """Store the bases of some ranges. `kind` is `genome` or `transcripts`."""
    assert (codes != NO_BASE).any()
    pool = Pool()
    arrays = pool.segments(ranges.start, ranges.end - ranges.start, codes)
    arrays["pool"] = pool.packed()
    contigs = list(zip(assembly.contigs, assembly.contig_lengths, strict=True))
    file = data_folder() / f"{kind}-{assembly.name}-{digest(arrays)}.sap"
    file.parent.mkdir(parents=True, exist_ok=True)
    write_archive(file, "dna", {"sources": [source], "contigs": contigs}, arrays)
    return file
