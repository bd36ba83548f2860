"""Makes the proteins, names and assemblies of a pack from gene models and their genomes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sapannot.build.assembly_file import write_assembly
from sapannot.build.catalogue import Catalogue
from sapannot.build.choose import Chooser, Placed, Proteins
from sapannot.build.excerpt import Excerpt, contig_of, read_excerpt
from sapannot.build.gene_models import GeneModel, read_gene_models
from sapannot.build.human import mitochondrial_symbol
from sapannot.build.layout import Layout
from sapannot.build.proteins import Translation
from sapannot.errors import DataError, UsageError
from sapannot.files import StrPath
from sapannot.genes.assembly import POOL_FILE, Role, unversioned
from sapannot.genes.codons import NO_BASE
from sapannot.genes.contigs import MITOCHONDRION, UCSC_MITOCHONDRION, UCSC_SHIFT
from sapannot.genes.dna import BORROWED, Dna, Pool
from sapannot.genes.places import CONTIG_SHIFT, place_of
from sapannot.pack.archive import write_archive
from sapannot.pack.builder import write_proteins
from sapannot.pack.store import Pack

# The models of each file by contig.
_Models = list[dict[str, list[GeneModel]]]
_Name = tuple[str, str, int]


class Source(NamedTuple):
    """The files of one assembly."""

    genes: Sequence[StrPath]
    fasta: StrPath
    assembly: str | None


class Settings(NamedTuple):
    """The options of `sapannot build` that hold for all assemblies."""

    transcripts: str = "select"
    partial: bool = False
    utr_bases: int | None = None


class _WithUcscMitochondrion(NamedTuple):
    """hg19's mitochondrion borrows the usual one's bases, a few of which it does not have."""

    dna: Dna
    usual: int
    older: int

    def at(self, places: np.ndarray) -> np.ndarray:
        older = places >> CONTIG_SHIFT == self.older
        step = place_of(self.usual, 0) - place_of(self.older, UCSC_SHIFT)
        codes = self.dna.at(places + older * step)
        return codes | (older & (codes != NO_BASE)) * np.uint8(BORROWED)


def _on_ucsc_mitochondrion(one: Placed, numbers: dict[str, int]) -> Placed:
    step = place_of(numbers[UCSC_MITOCHONDRION], UCSC_SHIFT) - place_of(numbers[MITOCHONDRION], 0)
    blocks = [block._replace(start=block.start + step) for block in one.layout.blocks]
    model = one.layout.model._replace(contig=UCSC_MITOCHONDRION)
    return one._replace(layout=one.layout._replace(model=model, blocks=blocks))


class _Builder:
    """Takes one assembly after another. Transcripts keep their positions on the first."""

    def __init__(self, catalogue: Catalogue, base: Pack, which: str) -> None:
        self.catalogue, self.proteins = catalogue, Proteins(catalogue, base)
        self.chooser = Chooser(catalogue, self.proteins, which)
        self._first: dict[tuple[str, str], Layout] = {}
        self._mitochondrial: _Models = []
        #: The protein that each transcript makes, and the gene of each, by id without its version.
        self.made: dict[str, int] = {}
        self.gene_of: dict[str, str] = {}
        #: The protein of each gene's preferred transcript.
        self.main: dict[str, int] = {}

    def _read(self, path: StrPath) -> dict[str, list[GeneModel]]:
        """The models by contig, under their approved symbols. MANE's ids tell a gene's best."""
        models, mane, found = list(read_gene_models(path)), self.catalogue.mane, defaultdict(list)
        if not models:
            raise DataError(f"{path}: has no CDS of a protein-coding transcript")
        entries = [mane.get(unversioned(m.name)) if self.catalogue.listed else None for m in models]
        by_mane = {m.gene: entry.gene for m, entry in zip(models, entries, strict=True) if entry}
        for model, entry in zip(models, entries, strict=True):
            contig, gene = contig_of(model.contig), entry.gene if entry else by_mane.get(model.gene)
            if contig == MITOCHONDRION:
                gene = mitochondrial_symbol(model.gene)
            gene = gene or self.catalogue.current(model.gene)
            found[contig].append(model._replace(gene=gene, contig=contig))
        return found

    def _models(self, source: Source, partial: bool) -> tuple[_Models, Excerpt]:
        files = list(map(self._read, source.genes))
        contigs = {contig for models in files for contig in models}
        together = {c: [model for models in files for model in models.get(c, [])] for c in contigs}
        excerpt = read_excerpt(source.fasta, together, source.assembly, partial)
        usual = any(
            contig["aliases"] for contig in excerpt.contigs if contig["name"] == MITOCHONDRION
        )
        if usual and self._mitochondrial:
            # Both human assemblies have one sequence here, but UCSC's tables for hg19 have another.
            for models, earlier in zip(files, self._mitochondrial, strict=False):
                models |= earlier
        elif usual:
            self._mitochondrial = [{MITOCHONDRION: one.get(MITOCHONDRION, [])} for one in files]
        return files, excerpt

    def _translated(self, model: GeneModel, excerpt: Excerpt, number: int) -> Translation:
        if model.exons[-1][1] > excerpt.contigs[number]["length"]:
            raise DataError(
                f"{model.name} runs past the end of {model.contig}: is the genome right?"
            )
        layout = Layout.of(model, number, excerpt.dna)
        first = self._first.setdefault((model.name, model.contig), layout)
        return Translation.of(layout if first.dna is layout.dna else layout.numbered_as(first))

    def _record_names(self, sources: list[list[Translation]], placed: list[Placed]) -> None:
        made = {one.layout.model.coding_exons: one.protein for one in placed if one.protein >= 0}
        for one in (one for one in placed if one.protein >= 0):
            model = one.layout.model
            self.main.setdefault(model.gene, one.protein)
            mane = self.catalogue.mane.get(unversioned(model.name)) if one.refseq else None
            for name in (
                one.transcript,
                one.refseq,
                model.protein,
                *(mane.proteins if mane else ()),
            ):
                self.made.setdefault(unversioned(name), one.protein)
        for model in (one.layout.model for found in sources for one in found):
            name = unversioned(model.name)
            if name not in self.gene_of and model.coding_exons in made:
                self.made.setdefault(name, made[model.coding_exons])
            self.gene_of.setdefault(name, model.gene)

    def place(self, source: Source, partial: bool) -> tuple[Excerpt, list[Placed], str]:
        """The assembly, its transcripts in the order of the genome, and a report."""
        files, excerpt = self._models(source, partial)
        loci: dict[tuple[str, str], list[list[Translation]]] = {}
        for contig, number in excerpt.numbers.items():
            for at, models in enumerate(files):
                for model in models.get(contig, []):
                    found = loci.setdefault((contig, model.gene), [[] for _ in files])
                    found[at].append(self._translated(model, excerpt, number))
        every = [one for sources in loci.values() for one in sources[0]]
        if (broken := sum(not one.whole for one in every)) > len(every) / 2:
            raise DataError(
                f"most transcripts of {source.genes[0]} do not translate on {source.fasta}: is it"
                " their genome?"
            )
        # Where MANE is not known at all, as in other species, no transcript is noted as lacking it.
        has_mane = any(self.chooser.role(one.layout.model) == Role.mane for one in every)
        genes = []
        for sources in loci.values():
            if placed := self.chooser.choose(
                sources, lambda one: one.mitochondrial or not has_mane
            ):
                genes.append(placed)
            self._record_names(sources, placed)
        placed = [
            one for gene in sorted(genes, key=lambda g: g[0].layout.blocks[0]) for one in gene
        ]
        if UCSC_MITOCHONDRION in (numbers := excerpt.numbers):
            usual = [one for one in placed if one.layout.mitochondrial]
            placed += [_on_ucsc_mitochondrion(one, numbers) for one in usual]
            contigs = numbers[MITOCHONDRION], numbers[UCSC_MITOCHONDRION]
            excerpt = excerpt._replace(dna=_WithUcscMitochondrion(excerpt.dna, *contigs))
        return excerpt, placed, self._report(source, excerpt, placed, broken)

    def _report(self, source: Source, excerpt: Excerpt, placed: list[Placed], broken: int) -> str:
        chosen = [one for one in placed if one.role != Role.other_isoform]
        stored = {unversioned(one.layout.model.name.upper()) for one in chosen}
        if missing := self.chooser.wanted - stored:
            raise DataError(f"{min(missing)} is not a complete coding transcript of the genes")
        if not chosen:
            raise DataError(f"{source.genes[0]}: has no transcript to store")
        genes = {one.layout.model.gene for one in chosen}
        lines = [
            f"{excerpt.assembly}: {len(chosen):,} transcripts of {len(genes):,} genes, and the"
            f" exons of {len(placed) - len(chosen):,} other isoforms; {broken:,} do not translate"
            " from start to stop"
        ]
        lacking = {
            one.gene
            for one in self.catalogue.listed
            if not stored & set(map(unversioned, one[2:4]))
        }
        unscored = {one.layout.model.gene for one in chosen if one.protein < 0}
        for about, found in (
            ("MANE transcripts that the genes or the genome lack", lacking),
            ("without a whole number of codons, so without names or scores", unscored),
        ):
            lines += [f"{len(found):,} {about}: {' '.join(sorted(found))}"] * bool(found)
        return "\n".join(lines)

    def names(self) -> Iterator[_Name]:
        curated, others = self.proteins.curated, self.proteins.others
        for number, accession in enumerate([*(c[0] for c in curated), *(o[0] for o in others)]):
            yield unversioned(accession), "accession", number
        # A symbol means a curated protein, that of the preferred transcript if there are several.
        meant = dict(self.catalogue.proteins_of)
        for gene, protein in self.main.items():
            parent = others[protein - len(curated)].parent if protein >= len(curated) else protein
            meant[gene] = [parent] if parent >= 0 else meant.get(gene) or [protein]
        names = [(gene, "symbol", gene) for gene in meant]
        names += [(name, "other_isoform", gene) for name, gene in self.gene_of.items()]
        for name, kind, gene in (*names, *self.catalogue.other_names()):
            if kind != "other_isoform" or name not in self.made:
                yield from ((name, kind, protein) for protein in meant.get(gene, []))
        yield from ((name, "transcript", protein) for name, protein in self.made.items())


def build_genes(
    sources: Sequence[Source], catalogue: Catalogue, settings: Settings, base: Pack, folder: Path
) -> Iterator[str]:
    """Write the proteins, their names and the assemblies. Yields a report on each assembly."""
    builder, pool, assemblies = _Builder(catalogue, base, settings.transcripts), Pool(), list[str]()
    for source in sources:
        excerpt, placed, report = builder.place(source, settings.partial)
        if excerpt.assembly in assemblies:
            raise UsageError(f"two genomes are of {excerpt.assembly}; give each assembly once")
        write_assembly(folder, excerpt, placed, pool, settings.utr_bases)
        assemblies.append(excerpt.assembly)
        yield report
    write_archive(folder / POOL_FILE, "dna", {}, {"pool": pool.packed()})
    curated, others = builder.proteins.curated, builder.proteins.others
    first = curated or [one[:3] for one in others]
    write_proteins(folder, first, builder.names(), assemblies, others if curated else ())
