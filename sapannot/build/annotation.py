"""Makes the genes of a pack from a GFF3 or GTF file and a genome."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sapannot.build.gene_models import GeneModel, read_gene_models
from sapannot.build.human import ASSEMBLIES, human_contigs
from sapannot.build.sources import unversioned
from sapannot.build.transcripts import Placed, Transcript, write_assembly
from sapannot.errors import DataError, UsageError
from sapannot.files import StrPath, open_text
from sapannot.genes.assembly import Assembly, Role
from sapannot.genes.codons import CODONS, own_states, translate
from sapannot.genes.contigs import plain_contig
from sapannot.genes.dna import base_codes, coding_codons
from sapannot.genes.fasta import read_fasta
from sapannot.pack.builder import write_proteins
from sapannot.pack.store import Pack
from sapannot.residues import METHIONINE, SELENOCYSTEINE, STOP, decode_residues

_HUMAN = {name: human_contigs(name) for name in ASSEMBLIES}
_ACCESSIONS = {a: c["name"] for contigs in _HUMAN.values() for c in contigs for a in c["aliases"]}
_PREFERRED_TAGS = ("mane_select", "ensembl_canonical", "refseq_select")
_OTHER_STARTS = [CODONS.index(codon) for codon in ("ATA", "ATC", "ATT", "ACG", "CTG", "GTG", "TTG")]
# Selenoprotein P has the most selenocysteines.
_MOST_SELENOCYSTEINES = 10


class _Coding(NamedTuple):
    model: GeneModel
    transcript: Transcript
    codons: np.ndarray
    residues: np.ndarray


def _contig(name: str) -> str:
    return _ACCESSIONS.get(name) or plain_contig(name)


def _translated(model: GeneModel, bases: np.ndarray) -> _Coding | None:
    """A transcript with its protein, if it has whole codons and ends at its only stop."""
    transcript = Transcript(model.name, model.gene, _contig(model.contig), model.minus, model.exons)
    if model.exons[-1][1] > len(bases):
        raise DataError(f"{model.name} runs past the end of {model.contig}: is the genome right?")
    if not transcript.residue_count:
        return None
    codons = coding_codons(transcript.bases(bases), model.minus)
    residues = translate(codons, transcript.mitochondrial)
    inner = np.flatnonzero(residues[:-1] == STOP)
    recoded = len(inner) <= _MOST_SELENOCYSTEINES and (codons[inner] == CODONS.index("TGA")).all()
    if residues[-1] != STOP or not recoded:
        return None
    residues[inner] = SELENOCYSTEINE
    if codons[0] in _OTHER_STARTS:
        residues[0] = METHIONINE
    return _Coding(model, transcript, codons, residues)


def _read(genes: StrPath, fasta: StrPath) -> tuple[list[_Coding], dict[str, int], int]:
    """The usable transcripts, the lengths of the contigs, and how many transcripts there were."""
    models, lengths = defaultdict(list), {}
    usable: list[_Coding] = []
    for model in read_gene_models(genes):
        models[_contig(model.contig)].append(model)
    if not models:
        raise DataError(f"{genes}: has no CDS of a protein-coding transcript")
    for title, sequence in read_fasta(fasta):
        contig, bases = _contig(title.split()[0]), base_codes(sequence)
        lengths[contig] = len(bases)
        usable += filter(None, (_translated(model, bases) for model in models.get(contig, [])))
    count = sum(len(models.get(contig, [])) for contig in lengths)
    if not count:
        raise DataError(f"{genes} and {fasta} have no contig name in common")
    if 2 * len(usable) < count:
        raise DataError(
            f"most transcripts of {genes} do not translate on {fasta}: is it their genome?"
        )
    return usable, lengths, count


def _mane_twins(base: Pack) -> dict[str, str]:
    """The RefSeq twin of each MANE Select transcript that a pack knows."""
    assembly = Assembly(base, base.assemblies[0])
    chosen = np.isin(assembly.role, (Role.mane, Role.other_isoform))
    pairs = zip(
        assembly.transcripts[chosen].tolist(), assembly.refseqs[chosen].tolist(), strict=True
    )
    return {unversioned(name.decode()): twin.decode() for name, twin in pairs}


def _chosen(usable: list[_Coding], which: str, twins: dict[str, str]) -> list[_Coding]:
    """The transcripts to store, with each gene's preferred one first."""

    def rank(one: _Coding) -> tuple[Any, ...]:
        preferred = (tag not in one.model.tags for tag in _PREFERRED_TAGS)
        known = unversioned(one.model.name) in twins
        return next(preferred), not known, *preferred, -len(one.codons), one.model.name

    ordered = sorted(usable, key=rank)
    if which == "all":
        return ordered
    if which == "select":
        best = {(one.model.gene, one.transcript.contig): one for one in reversed(ordered)}
        return [
            one
            for one in ordered
            if one is best[one.model.gene, one.transcript.contig]
            or "mane_plus_clinical" in one.model.tags
        ]
    with open_text(which) as file:
        wanted = set(map(unversioned, re.findall(r"[^\s,;\"]+", file.read().upper())))
    chosen = [one for one in ordered if unversioned(one.model.name.upper()) in wanted]
    if missing := wanted - {unversioned(one.model.name.upper()) for one in chosen}:
        raise DataError(f"{which}: {min(missing)} is not a complete coding transcript of the genes")
    return chosen


def _assembly(name: str | None, lengths: dict[str, int]) -> tuple[str, list[dict[str, Any]]]:
    """The name and the contigs of the genome."""
    for human, contigs in _HUMAN.items():
        known = {c["name"]: c for c in contigs if lengths.get(c["name"]) == c["length"]}
        if known.keys() - {"MT"} and name in (None, human):
            name = human
            break
    else:
        known = {}
        if name in _HUMAN:
            raise DataError(f"the genome's contig lengths are not those of {name}")
    if not name or not re.fullmatch(r"\w[\w.-]*", name) or name in ("proteins", "names"):
        raise UsageError("name the genome's assembly with --assembly, in letters and digits")
    return name, [
        known.get(c) or {"name": c, "length": n, "aliases": []} for c, n in lengths.items()
    ]


def build_from_annotation(
    genes: StrPath, fasta: StrPath, which: str, assembly: str | None, base: Pack, folder: Path
) -> str:
    """Write the proteins, their names and the assembly. Returns a report."""
    usable, lengths, count = _read(genes, fasta)
    name, contigs = _assembly(assembly, lengths)
    twins = _mane_twins(base)
    known = {base.sequence(protein): base.accession(protein) for protein in range(len(base))}
    numbers: dict[str, int] = {}
    proteins, placed, names, first_of_gene = [], [], [], {}  # type: ignore[var-annotated]
    chosen = _chosen(usable, which, twins)
    # Where MANE is not known at all, as in other species, no transcript is noted as lacking it.
    has_mane = any(
        "mane_select" in c.model.tags or unversioned(c.model.name) in twins for c in usable
    )
    for model, transcript, codons, residues in chosen:
        sequence = decode_residues(residues[:-1])
        if sequence not in numbers:
            numbers[sequence] = len(proteins)
            proteins.append(
                (known.get(sequence) or model.protein or model.name, model.gene, sequence)
            )
        protein, twin = numbers[sequence], twins.get(unversioned(model.name))
        mane = "mane_select" in model.tags or twin is not None or not has_mane
        states = own_states(residues, codons, transcript.mitochondrial)
        placed.append(
            Placed(transcript, Role.mane if mane else Role.not_mane, protein, states, twin or "")
        )
        names += [
            (unversioned(n), "transcript", protein) for n in (model.name, model.protein, twin or "")
        ]
        names.append((model.gene, "symbol", first_of_gene.setdefault(model.gene, protein)))
    names += [(accession, "accession", number) for number, (accession, *_) in enumerate(proteins)]
    names += _inherited_names(base, first_of_gene, usable)
    write_proteins(folder, proteins, names, [name])
    write_assembly(folder, name, contigs, placed)
    return (
        f"{name}: {len(placed):,} transcripts of {len(first_of_gene):,} genes;"
        f" {count - len(usable):,} were left out as they do not translate from start to stop"
    )


def _inherited_names(
    base: Pack, first_of_gene: dict[str, int], usable: list[_Coding]
) -> Iterator[tuple[str, str, int]]:
    """Previous symbols, and the transcripts that were not chosen."""
    for name, kind, protein in base.every_name():
        if kind == "previous" and base.gene(protein) in first_of_gene:
            yield name, kind, first_of_gene[base.gene(protein)]
    for model, *_ in usable:
        if model.gene in first_of_gene:
            yield unversioned(model.name), "other_isoform", first_of_gene[model.gene]
