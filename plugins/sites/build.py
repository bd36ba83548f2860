"""Builds the tracks of sites and of domains."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from sapannot import (
    Builder,
    DataError,
    Pack,
    align_residues,
    encode_residues,
    open_text,
    read_table,
)

from ..common.tags import HIDDEN, SEPARATOR, Tagger
from ..common.user_files import OTHER_PROTEIN, Placed, Tally, files_in, place_rows, read_ranges
from .keys import DOMAINS, FUNCTIONAL, KEYS, SITES, family_names

# Marks the residues whose whole feature table was read, and not just their modifications.
_WHOLE_TABLE = f"{HIDDEN}whole table"
_MODIFICATIONS = ("mod_res", "carbohyd")
_METAL = re.compile(r"(?!H\()[A-Z][a-z]?\(\d?\+\)|.*\b(metal|cation|cluster|Fe)\b.*")
_NUCLEOTIDE = re.compile(r".*\b(d?[ACGTU][MDT]P|FAD|FMN|NADP?H?|\w*nucleo[st]ide)\b.*")


def _tag(key: str, note: str) -> str:
    return f"{KEYS[key]} ({note})" if note else KEYS[key]


def _flags(tags: Iterable[str]) -> dict[str, float]:
    kinds = {tag.partition(" (")[0] for tag in tags}
    absent = 0 if _WHOLE_TABLE in kinds else np.nan
    flags = {key: 0 if key in _MODIFICATIONS else absent for key in KEYS}
    flags |= {key: 1 for key, words in KEYS.items() if words in kinds}
    return flags | {"functional": 1 if kinds & set(FUNCTIONAL.values()) else absent}


def _key(uniprot_feature: Any) -> str:
    """UniProt has merged METAL and NP_BIND into BINDING, where the ligand tells them apart."""
    ligand, part = (uniprot_feature.qualifiers.get(name, "") for name in ("ligand", "ligand_part"))
    if _METAL.fullmatch(ligand) or part == "Fe":
        return "metal"
    if _NUCLEOTIDE.fullmatch(ligand) and len(uniprot_feature) > 1:
        return "np_bind"
    return uniprot_feature.type.lower()


def _sites(entry: Any) -> Iterator[tuple[list[int], str]]:
    """The positions and the tag of each feature that has a column."""
    for uniprot_feature in entry.features:
        start, end = uniprot_feature.location.start, uniprot_feature.location.end
        # A reference is to another isoform, and an unknown end is no number.
        if uniprot_feature.location.ref or not (isinstance(start, int) and isinstance(end, int)):
            continue
        if (key := _key(uniprot_feature)) in KEYS and 0 <= start < end <= len(entry.sequence):
            notes = map(uniprot_feature.qualifiers.get, ("ligand", "note", "description"))
            note = "" if key == "mutagen" else next(filter(None, notes), "")
            bond = key in ("disulfid", "crosslnk")
            positions = [start, end - 1] if bond else [*range(start, end)]
            yield positions, _tag(key, note.partition("{")[0].strip(". "))


def _entries(path: Path) -> Iterator[Any]:
    from Bio import SwissProt

    with open_text(path) as file:
        lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
        for number, first in lines:
            rest = (line for _, line in takewhile(lambda one: one[1][:2] != "//", lines))
            try:
                entry = SwissProt.read(io.StringIO("".join([first, *rest, "//\n"])))
                if len(entry.sequence) != entry.sequence_length:
                    raise ValueError("its sequence is cut short")
            except (ValueError, IndexError, KeyError, AssertionError) as error:
                raise DataError(f"{path}, line {number}: not a UniProt entry: {error}") from None
            yield entry


def _add_entry(tagger: Tagger, pack: Pack, protein: int, entry: Any) -> None:
    """An entry may be older or newer than the pack, so its sequence is aligned."""
    aligned = align_residues(pack.sequence(protein), entry.sequence)
    residue = pack.starts[protein] + aligned
    same = (aligned >= 0) & (pack.residues[residue] == encode_residues(entry.sequence))
    tagger.clear(residue[same])
    tagger.add(residue[same], _WHOLE_TABLE)
    for positions, tag in _sites(entry):
        tagger.add(residue[positions][same[positions]], tag)


def build_sites(builder: Builder, tables: Iterable[str], entries: Sequence[str]) -> None:
    """Tables add to what the pack has, and an entry replaces it."""
    pack, tagger, proteins = builder.pack, Tagger(builder, SITES), set()
    for table in tables:
        for row in read_ranges(pack, table, "modification"):
            note = row.cells["modification"]
            key = "carbohyd" if re.search("glycosyl|-linked", note, re.IGNORECASE) else "mod_res"
            tagger.add(row.residues, _tag(key, note.strip(";").replace(";", ", ")))
            proteins.add(row.protein)
    for covered in proteins:
        tagger.cover(pack.span(covered))
    if entries:
        tally = Tally(", ".join(entries), "entries")
        for entry in (one for file in files_in(entries, "txt", "dat") for one in _entries(file)):
            known = (protein for protein in map(pack.find, entry.accessions) if protein is not None)
            if (protein := next(known, None)) is None:
                tally.left_out[OTHER_PROTEIN] += 1
            else:
                _add_entry(tagger, pack, protein, entry)
                tally.used += 1
        tally.report()
    tagger.store(_flags)


def _domains(pack: Pack, path: str) -> Iterator[Placed]:
    """Pfam's proteome files have no plain header. The envelope is the domain's extent."""
    with open_text(path) as file:
        if not file.readline().startswith("#Pfam-A regions"):
            yield from read_ranges(pack, path, "pfam")
            return
        lines = ((n, line.split() + [""] * 6) for n, line in enumerate(file, 2) if line[0] != "#")
        rows = ((n, {"protein": c[0], "start": c[3], "end": c[4], "pfam": c[5]}) for n, c in lines)
        yield from place_rows(pack, path, rows)


def _names(path: str) -> dict[str, str]:
    tally, names = Tally(path, "names"), {}
    for _, row in read_table(path, ["pfam", "description"]):
        if row["pfam"] and (name := " ".join(row["description"].replace(SEPARATOR, " ").split())):
            names[row["pfam"]] = name
            tally.used += 1
        else:
            tally.left_out["without an accession or a description"] += 1
    tally.report()
    return names


def build_domains(builder: Builder, paths: Sequence[str], name_tables: Iterable[str]) -> None:
    """Both add to what the pack has. Unused names are kept too, for domains that come later."""
    if not paths and DOMAINS not in builder.pack.track_names:
        raise DataError("the pack has no domains to name; give --domains too")
    names = dict(family_names(builder.pack))
    for table in name_tables:
        names |= _names(table)
    tagger = Tagger(builder, DOMAINS)
    for path in paths:
        for row in _domains(builder.pack, path):
            tagger.cover(builder.pack.span(row.protein))
            tagger.add(row.residues, row.cells["pfam"])
    tagger.store(lambda tags: {"domain": any(tags)}, {"names": dict(sorted(names.items()))})
