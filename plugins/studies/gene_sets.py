"""Dobson's odds ratios for pathways and Gene Ontology terms, from files of gene sets."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from sapannot import DataError, Pack, open_text, read_table
from sapannot.study import Finding, Labelled, Row, Section, Table, Verdict

from ..common.bins import class_counts
from .enrichment import odds_ratio

# The proteins of each set, by its identifier and its name.
GeneSets = Mapping[tuple[str, str], set[int]]
_ALIASES = dict.fromkeys(("gene.symbol", "gene_symbol", "symbol", "uniprot", "protein"), "gene")
_ALIASES |= dict.fromkeys(("go.id", "go_id", "term", "pathway"), "set")
_ALIASES |= dict.fromkeys(("go.name", "go_name", "name"), "name")
# The sets that the paper names, with its odds ratios for KEGG's pathways.
_PATHWAYS = {
    "phenylalanine, tyrosine and tryptophan biosynthesis": 15.6,
    "methionine metabolism": 15.16,
    "carbon fixation": 12.56,
    "nucleotide sugars metabolism": 12.33,
}
_TERMS = {
    "GO:0030236": "anti-inflammatory response",
    "GO:0007031": "peroxisome organization and biogenesis",
    "GO:0015919": "peroxisomal membrane transport",
    "GO:0005778": "peroxisomal membrane",
    "GO:0005779": "integral to peroxisomal membrane",
    "GO:0005590": "collagen type VII",
    "GO:0004505": "phenylalanine 4-monooxygenase activity",
    "GO:0004557": "alpha-galactosidase activity",
    "GO:0004743": "pyruvate kinase activity",
}
_LISTED, _REST = 10, "without its largest gene"


def _members(path: str | Path) -> Iterator[tuple[str, str, str]]:
    """(identifier, name, gene) from GO's GAF, from GMT or from a table."""
    with open_text(path) as file:
        gaf = file.read(1000).lstrip().startswith("!gaf-version")
    if not (gaf or ".gmt" in map(str.lower, Path(path).suffixes)):
        for _, row in read_table(path, ("gene", "set"), aliases=_ALIASES):
            yield row["set"], row.get("name", ""), row["gene"]
        return
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if not line.strip() or line.startswith(("!", "#")):
                continue
            cells = [cell.strip().strip('"') for cell in line.split("\t")]
            if len(cells) < (least := 5 if gaf else 2):
                raise DataError(f"{path}, line {number}: fewer than {least} cells between tabs")
            if not gaf:
                # The second cell is an identifier in Reactome's files, and a link in MSigDB's.
                identifier = cells[1] if re.fullmatch(r"[\w:-]*\d", cells[1]) else ""
                yield from ((identifier, cells[0], gene) for gene in cells[2:])
            elif "NOT" not in cells[3].split("|"):
                yield cells[4], "", cells[2]


def read_gene_sets(pack: Pack, path: str | Path) -> GeneSets:
    if not Path(path).is_file():
        raise DataError(f"{path}: gene sets must be in a file, and this is none")
    sets: dict[tuple[str, str], set[int]] = {}
    find = cache(pack.find)
    for identifier, name, gene in _members(path):
        if (protein := find(gene)) is not None:
            sets.setdefault((identifier, name), set()).add(protein)
    if not sets:
        raise DataError(f"{path}: no member of a set is a gene symbol or accession in the pack")
    return sets


def read_files(pack: Pack, paths: Sequence[str]) -> dict[str, GeneSets]:
    """By title. A report may be passed on, so it names a file's folder only where it must."""
    short = len({Path(path).name for path in paths}) == len(paths)
    return {Path(path).name if short else path: read_gene_sets(pack, path) for path in paths}


def _row(title: str, proteins: set[int], counts: np.ndarray, totals: np.ndarray) -> Row:
    """`counts` are each protein's neutral and deleterious variants."""
    own = counts[sorted(proteins)]
    whole = own.sum(0)
    rest = whole - own[own[:, 1].argmax()] if proteins else whole
    return {
        "set": title,
        "genes": int(own.any(1).sum()),
        "deleterious": int(whole[1]),
        "neutral": int(whole[0]),
        "odds ratio": float(odds_ratio(whole[0], whole[1], totals)),
        _REST: float(odds_ratio(rest[0], rest[1], totals)),
    }


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]+|\band\b", "", name.lower().replace("_", " ").removeprefix("kegg"))


def _verdict(rows: Sequence[Row], column: str) -> Verdict:
    rows = [row for row in rows if row["genes"]]
    above = sum(row[column] > 1 for row in rows)
    evidence = f"{column} above 1 in {above} of {len(rows)}".replace(_REST, f"{_REST},")
    return Verdict.of(above - len(rows) / 2 if rows else np.nan, 0.5, evidence)


def study_gene_sets(
    data: Labelled, files: Mapping[str, GeneSets]
) -> tuple[list[Finding], list[Section]]:
    counts = class_counts(data.batch.protein, data.labels, least=len(data.batch.pack))
    totals, tables, by_name = counts.sum(0), [], dict[str, set[int]]()
    for file, sets in files.items():
        rows = [_row(" ".join(key).strip(), of, counts, totals) for key, of in sets.items()]
        ranked = sorted((row for row in rows if row["neutral"]), key=lambda row: -row["odds ratio"])
        caption = f"{file}: the highest of the {len(ranked):,} sets that have a neutral variant"
        tables.append(Table(f"gene_sets {file}", caption, ranked[:_LISTED]))
        by_name |= {_plain(name): proteins for key, proteins in sets.items() for name in key}
    titles = {name: name for name in _PATHWAYS} | {go: f"{go} {n}" for go, n in _TERMS.items()}
    named = [
        {
            **_row(title, by_name.get(_plain(key), set()), counts, totals),
            "paper": _PATHWAYS.get(key),
        }
        for key, title in titles.items()
    ]
    finding = Finding(
        "The pathways and GO terms that the paper names are rich in deleterious variants.",
        "its highest odds ratios",
        _verdict(named, "odds ratio"),
        _verdict(named, _REST),
    )
    text = (
        "A set's odds ratio often comes from one well-studied gene, so each is given again without"
        " the gene that has most of its deleterious variants. A set with no neutral variant has no"
        " ratio, and counts as above 1. A set with no genes is missing from the files or has no"
        " variant in the sample."
        if files
        else "No gene sets were given; see --gene-sets."
    )
    tables = [Table("named_gene_sets", "The sets that the paper names", named), *tables]
    return [finding], [Section("Pathways and Gene Ontology", text, tables if files else [])]
