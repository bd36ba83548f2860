"""Builds the tracks of interacting regions and of atomic contacts."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from sapannot import (
    Builder,
    CodingMap,
    Pack,
    align_residues,
    encode_residues,
    open_text,
    read_table,
)

from ..common.tags import Tagger
from ..common.user_files import (
    ALIASES,
    OTHER_PROTEIN,
    OTHER_SEQUENCE,
    Tally,
    files_in,
    read_range,
    read_ranges,
    residues_of,
)
from ..structure.chains import NO_MATCH, SAME_PROTEIN, Match, match_chain
from ..structure.files import COORDINATES, Chain, read_coordinates
from . import CONTACTS, EXON_WIDE, REGIONS
from .records import Participant, read_mitab, read_xml

#: Between atoms other than hydrogen, in angstroms.
CONTACT_DISTANCE = 4.0
_MITAB_START = re.compile(r"(#?ID\(s\)|#|[\w /-]+:)[^\t]*(\t[^\t]*){14,}")
# A protein, some of its residues, and their partners.
_Region = tuple[int, slice | np.ndarray, list[str]]


def _protein_of(pack: Pack, participant: Participant) -> int | None:
    """Another isoform counts only if the record gives its sequence."""
    for kind, proteins in map(pack.lookup, participant.identifiers):
        if len(proteins) == 1:
            return proteins[0] if kind != "other_isoform" or participant.sequence else None
    return None


def _residues(pack: Pack, protein: int, sequence: str, region: slice) -> slice | np.ndarray | None:
    if not 0 <= region.start < region.stop:
        return None
    if not sequence:
        return residues_of(pack, protein, region)
    aligned = align_residues(pack.sequence(protein), sequence)[region]
    residue = pack.starts[protein] + aligned
    same = (aligned >= 0) & (pack.residues[residue] == encode_residues(sequence)[region])
    return residue[same] if 2 * same.sum() > len(same) else None


def _recorded(pack: Pack, records: Iterable[list[Participant]], tally: Tally) -> Iterator[_Region]:
    for participants in records:
        if not any(one.regions for one in participants):
            tally.left_out["without a range"] += 1
            continue
        proteins = [_protein_of(pack, one) for one in participants]
        names = [
            (protein is not None and pack.gene(protein)) or one.name or "an unnamed partner"
            for protein, one in zip(proteins, participants, strict=True)
        ]
        for at, (protein, one) in enumerate(zip(proteins, participants, strict=True)):
            for region in one.regions:
                if protein is None:
                    tally.left_out[OTHER_PROTEIN] += 1
                elif (residues := _residues(pack, protein, one.sequence, region)) is None:
                    tally.left_out[OTHER_SEQUENCE] += 1
                else:
                    tally.used += 1
                    yield protein, residues, names[:at] + names[at + 1 :] or names


def _regions(pack: Pack, paths: Sequence[str]) -> Iterator[_Region]:
    tally = Tally(", ".join(paths), "binding regions")
    for file in files_in(paths, "txt", "tsv", "mitab", "xml"):
        with open_text(file) as text:
            first = text.read(100_000).lstrip().partition("\n")[0]
        if first.startswith("<") or _MITAB_START.fullmatch(first):
            yield from _recorded(pack, (read_xml if first[0] == "<" else read_mitab)(file), tally)
        else:
            for row in read_ranges(pack, file, "partner"):
                tally.used += 1
                yield row.protein, row.residues, [row.cells["partner"] or "an unnamed partner"]
    tally.report()


def _exons(pack: Pack, path: str) -> Iterator[_Region]:
    partners, tally = defaultdict(list), Tally(path, "exons")
    for number, row in read_table(
        path, ("gene", "chrom", "start", "end", "partner"), aliases=ALIASES
    ):
        bases = read_range(f"{path}, line {number}", row["start"], row["end"])
        partners[row["gene"], row["chrom"], bases.start, bases.stop].append(
            row["partner"] + EXON_WIDE
        )
    coding = CodingMap(pack, "GRCh38")
    for (gene, contig, start, end), names in partners.items():
        encoded = coding.residues(contig, start, end)
        if own := encoded.keys() & pack.lookup(gene)[1]:
            tally.used += 1
            yield from ((protein, encoded[protein], names) for protein in own)
        else:
            tally.left_out["outside their gene's stored coding sequence on GRCh38"] += 1
    tally.report()


def _region_values(tags: Iterable[str]) -> dict[str, float]:
    mapped = [not tag.endswith(EXON_WIDE) for tag in tags]
    return {
        "region": bool(mapped),
        "extent": any(mapped) if mapped else np.nan,
        "partner_count": len({tag.removesuffix(EXON_WIDE) for tag in tags}),
    }


def build_regions(builder: Builder, records: Sequence[str], exons: Iterable[str]) -> None:
    pack, tagger = builder.pack, Tagger(builder, REGIONS)
    found = itertools.chain(
        *(_exons(pack, path) for path in exons), _regions(pack, records) if records else ()
    )
    for protein, residues, partners in found:
        tagger.cover(pack.span(protein))
        tagger.add(residues, *partners)
    tagger.store(_region_values)


def _chain_name(pack: Pack, path: Path, chain: Chain, matches: list[Match]) -> str:
    if matches and matches[0].identity >= SAME_PROTEIN:
        return pack.gene(matches[0].protein) or pack.accession(matches[0].protein)
    return f"chain {chain.name} of {path.name}" if chain.sequence else "a nucleic acid"


def _contacts(pack: Pack, path: Path) -> list[tuple[np.ndarray, str]] | str:
    """Residues with a partner, or with "" for all that the complex shows; or why there are none."""
    from scipy.spatial import KDTree

    chains = read_coordinates(path).chains
    if len(chains) < 2:
        return "with a single chain"
    matches = [match_chain(pack, chain.sequence) for chain in chains]
    names = [_chain_name(pack, path, *pair) for pair in zip(chains, matches, strict=True)]
    trees, result = [KDTree(chain.atoms) for chain in chains], []
    for own, chain, found in zip(trees, chains, matches, strict=True):
        result += [(match.residues, "") for match in found]
        for tree, name in zip(trees, names, strict=True) if found else ():
            if tree is own:
                continue
            close = np.isfinite(tree.query(own.data, distance_upper_bound=CONTACT_DISTANCE)[0])
            for match in found if close.any() else ():
                touching = np.isin(match.positions, chain.atom_positions[close])
                tag = name if match.identity >= SAME_PROTEIN else f"{name} (in a homolog)"
                result.append((match.residues[touching], tag))
    return result or NO_MATCH


def build_contacts(builder: Builder, paths: Sequence[str]) -> None:
    tagger, tally = Tagger(builder, CONTACTS), Tally(", ".join(paths), "complexes")
    files = files_in(paths, *COORDINATES)
    for found in builder.workers.map(partial(_contacts, builder.pack), files, "complexes"):
        if isinstance(found, str):
            tally.left_out[found] += 1
            continue
        tally.used += 1
        for residues, partner in found:
            tagger.add(residues, partner)
    tally.report()
    tagger.store(lambda tags: {"contact": any(tags)})
