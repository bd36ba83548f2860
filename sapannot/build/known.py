"""Writes a pack's known variants; `genes.known` reads them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from sapannot.arrays import run_starts
from sapannot.build.known_tables import Said, clinvar_rows, uniprot_rows
from sapannot.build.lift import Spelled, lifted
from sapannot.consequence.alleles import Alleles
from sapannot.consequence.effects import REF_IN_DOUBT, severity
from sapannot.consequence.locate import locate
from sapannot.consequence.missense import missense_changes
from sapannot.errors import DataError, UsageError
from sapannot.genes.assembly import PREFERENCE, Assembly
from sapannot.genes.known import KNOWN_FILE, VERDICTS, allele_keys, change_keys, proteins_digest
from sapannot.pack.archive import write_archive
from sapannot.pack.builder import text_array
from sapannot.pack.store import Pack

_CLINVAR_ASSEMBLY = "GRCh38"
_Arrays = dict[str, np.ndarray]


def _runs(name: str, runs: Sequence[Sequence[int]], dtype: type) -> _Arrays:
    lengths = np.array(list(map(len, runs)), np.int32)
    return {name: np.fromiter(chain.from_iterable(runs), dtype), f"{name}_length": lengths}


def _steps(name: str, keys: np.ndarray, entries: np.ndarray) -> _Arrays:
    """For keys that are in order."""
    key, entry = (np.diff(values, prepend=0) for values in (keys, entries))
    small = key.astype(np.int32) if key.max(initial=0) < 1 << 31 else key
    return {f"{name}key_step": small, f"{name}entry_step": entry.astype(np.int32)}


def _as_alleles(spelled: Sequence[Spelled]) -> Alleles:
    places = np.array([allele[0] for allele in spelled], np.int64)
    return Alleles.of(places, [one[1] for one in spelled], [one[2] for one in spelled])


def _on_assembly(assembly: Assembly, copies: Sequence[Sequence[Spelled]]) -> _Arrays:
    entry = np.repeat(np.arange(len(copies)), list(map(len, copies)))
    spelled = list(chain.from_iterable(copies))
    alleles = _as_alleles(spelled)
    place = alleles.place + np.array([ref[0] == alt[0] for _, ref, alt in spelled], bool)
    order = np.argsort(keys := allele_keys(place, alleles.ref, alleles.alt), kind="stable")
    texts = ["-".join(spelled[at][1:]).encode() for at in order.tolist()]
    return {
        **_steps(f"{assembly.name}.", keys[order], entry[order]),
        **_runs(f"{assembly.name}.text", texts, np.uint8),
        f"{assembly.name}.far": np.unique(np.delete(place, locate(assembly, alleles).allele)),
    }


def _in_proteins(
    assembly: Assembly, spelled: Sequence[Spelled]
) -> tuple[np.ndarray, np.ndarray, dict[int, str]]:
    """The keys of the alleles' missense changes, whose they are, and the gene of each allele."""
    found = locate(assembly, _as_alleles(spelled))
    found = found.take(found.notes & REF_IN_DOUBT == 0)
    rows, residue, mutant = missense_changes(assembly.pack, found)
    order = np.lexsort(
        (PREFERENCE[assembly.role[found.transcript]], severity(found.effects), found.allele)
    )
    worst = order[run_starts(found.allele[order])]
    genes = map(bytes.decode, assembly.genes[found.transcript[worst]].tolist())
    by_allele = dict(zip(found.allele[worst].tolist(), genes, strict=True))
    return change_keys(residue, mutant), found.allele[rows], by_allele


def _said_arrays(said: Sequence[Said], genes: dict[int, str]) -> _Arrays:
    counts, diseases = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for entry, gene in genes.items():
        if gene and VERDICTS[said[entry].verdict] == "pathogenic":
            counts[gene] += 1
            diseases[gene].update(said[entry].diseases)
    symbols = sorted(counts)
    of_genes = [tuple(name for name, _ in diseases[gene].most_common()) for gene in symbols]
    lists = dict.fromkeys([*(one.diseases for one in said), *of_genes])
    list_number = {names: at for at, names in enumerate(lists)}
    number = {name: at for at, name in enumerate(dict.fromkeys(chain.from_iterable(lists)))}
    return {
        "verdict": np.array([one.verdict for one in said], np.uint8),
        "id": np.array([one.id for one in said], np.uint32),
        "rsid": np.array([one.rsid for one in said], np.uint32),
        "diseases": np.array([list_number[one.diseases] for one in said], np.int32),
        "gene": text_array(symbols),
        "gene_count": np.array([counts[gene] for gene in symbols], np.int32),
        "gene_diseases": np.array([list_number[names] for names in of_genes], np.int32),
        **_runs("disease_list", [[number[name] for name in names] for names in lists], np.int32),
        **_runs("disease_name", [name.encode() for name in number], np.uint8),
    }


def _usable(path: str, rows: Iterator, reports: list[str]) -> list:
    every = list(rows)
    if not (usable := sorted(filter(None, every))):
        raise DataError(f"{path}: no row has a verdict and fits the pack")
    reports.append(
        f"{path}: {len(usable):,} of {len(every):,} rows have a verdict and fit the pack"
    )
    return usable


def build_known(pack: Pack, clinvar: Sequence[str], uniprot: Sequence[str]) -> list[str]:
    """Each source is empty, or a file and the name of its release. Returns lines for the user."""
    assemblies = {name: Assembly(pack, name) for name in pack.assemblies}
    source = assemblies.get(_CLINVAR_ASSEMBLY) or assemblies[pack.assemblies[0]]
    reports: list[str] = []
    if clinvar and source.name != _CLINVAR_ASSEMBLY:
        raise UsageError(f"--known-clinvar needs a pack that has {_CLINVAR_ASSEMBLY}")
    by_allele = _usable(clinvar[0], clinvar_rows(clinvar[0], source), reports) if clinvar else []
    by_change = _usable(uniprot[0], uniprot_rows(uniprot[0], pack), reports) if uniprot else []
    spelled, arrays = [allele for allele, _ in by_allele], _Arrays()
    for assembly in assemblies.values() if spelled else ():
        copies = lifted(source, assembly, spelled)
        lost = copies.count([])
        if assembly is source and 4 * lost > len(spelled):
            raise DataError(f"{clinvar[0]}: not on {source.name}: REF disagrees in {lost:,} rows")
        reports.append(
            f"{assembly.name}: {lost:,} of ClinVar's {len(spelled):,} have no sure place"
        )
        arrays |= _on_assembly(assembly, copies)
    keys, entries, genes = _in_proteins(source, spelled)
    protein, position, mutant = np.array([row[0] for row in by_change], np.int64).reshape(-1, 3).T
    keys = np.append(keys, change_keys(pack.starts[protein] + position, mutant))
    entries = np.append(entries, len(spelled) + np.arange(len(protein)))
    arrays |= _steps("change_", *np.unique([keys, entries], axis=1))
    transcript = source.protein_transcript[protein]
    symbols = np.where(transcript < 0, pack.genes[protein], source.genes[transcript])
    genes |= dict(enumerate(map(bytes.decode, symbols.tolist()), len(spelled)))
    arrays |= _said_arrays([said for _, said in (*by_allele, *by_change)], genes)
    sources = [":".join(["ClinVar", *clinvar[1:]]), ":".join(["UniProt", *uniprot[1:]])]
    meta = {"proteins": proteins_digest(pack), "alleles": len(spelled), "sources": sources}
    write_archive(pack.path / KNOWN_FILE, "known", meta, arrays)
    return reports
