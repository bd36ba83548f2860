"""Makes the genes of the embedded pack: Swiss-Prot's proteins, placed on GENCODE's transcripts."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sapannot.build import sources
from sapannot.build.human import human_contigs
from sapannot.build.sources import Exon, exons_of, unversioned
from sapannot.build.transcripts import Placed, Transcript, write_assembly
from sapannot.genes.assembly import Role
from sapannot.genes.codons import NO_BASE, NO_CODON, borrowed_states, own_states, translate
from sapannot.genes.contigs import MITOCHONDRION
from sapannot.genes.dna import coding_codons
from sapannot.pack.builder import write_proteins
from sapannot.residues import UNKNOWN, encode_residues

# A transcript whose DNA disagrees with more of a protein than this makes another protein.
_MOST_DISAGREEMENT = 0.1
_MANE_RANKS = {"MANE Select": 0, "MANE Plus Clinical": 1}


class _Genes:
    """Which proteins, MANE transcripts and former names belong to each approved symbol."""

    def __init__(self, folder: Path) -> None:
        self.hgnc, self.mane = sources.read_hgnc(folder), sources.read_mane(folder)
        approved = {row["hgnc_id"]: symbol for symbol, row in self.hgnc.items()}
        for row in self.mane.values():
            row["symbol"] = approved.get(row["HGNC_ID"], row["symbol"])
        self.swissprot = sources.read_swissprot(folder)
        numbers = {accession: number for number, (accession, *_) in enumerate(self.swissprot)}
        self.proteins: dict[str, list[int]] = defaultdict(list)
        self._renamed: dict[tuple[str, str], list[str]] = defaultdict(list)
        for symbol, row in self.hgnc.items():
            self.proteins[symbol] += [
                numbers[a] for a in row["uniprot_ids"].split("|") if a in numbers
            ]
            for column in ("prev_symbol", "alias_symbol"):
                for name in row[column].split("|"):
                    self._renamed[column, name].append(symbol)
        claimed = {number for listed in self.proteins.values() for number in listed}
        for number, (_, symbol, _) in enumerate(self.swissprot):
            if symbol and number not in claimed:
                self.proteins[self.current(symbol)].append(number)

    def current(self, symbol: str) -> str:
        if symbol not in self.hgnc:
            for column in ("prev_symbol", "alias_symbol"):
                if len(found := self._renamed.get((column, symbol), [])) == 1:
                    return found[0]
        return symbol

    def loci(self, transcripts: list[Transcript]) -> dict[tuple[str, str], list[Transcript]]:
        """Transcripts by approved symbol and contig. MANE's ids tell a gene's present name."""
        by_mane = {t.gene: self.mane[t.name]["symbol"] for t in transcripts if t.name in self.mane}
        loci = defaultdict(list)
        for one in transcripts:
            symbol = self.mane.get(one.name, {}).get("symbol") or by_mane.get(one.gene)
            symbol = symbol or self.current(one.gene)
            loci[symbol, one.contig].append(one._replace(gene=symbol))
        return loci

    def mane_rank(self, transcript: Transcript) -> int:
        return _MANE_RANKS.get(self.mane.get(transcript.name, {}).get("MANE_status", ""), 2)

    def refseq(self, transcript: Transcript) -> str:
        return self.mane.get(transcript.name, {}).get("RefSeq_nuc", "")


def _codons(transcript: Transcript, dna: dict[Exon, np.ndarray]) -> np.ndarray:
    def bases(exon: Exon) -> np.ndarray:
        return dna[exon] if exon in dna else np.full(exon[2][1] - exon[2][0], NO_BASE, np.uint8)

    return coding_codons(np.concatenate([bases(exon) for exon in exons_of(transcript)]))


def _place(
    genes: _Genes, locus: list[Transcript], protein: int, dna: dict[Exon, np.ndarray]
) -> Placed | None:
    """The transcript that makes a protein: as long, not at odds with the DNA, and MANE first."""
    residues = encode_residues(genes.swissprot[protein][2] + "*")
    fitting = [t for t in locus if t.residue_count == len(residues) - 1]
    copies, ranked = Counter(t.exons for t in fitting), []
    for transcript in fitting:
        codons = _codons(transcript, dna)
        known = codons != NO_CODON
        wrong = int((known & (translate(codons, transcript.mitochondrial) != residues)).sum())
        if wrong <= 2 + _MOST_DISAGREEMENT * known.sum():
            rank = genes.mane_rank(transcript)
            order = (
                wrong > 3 + known.sum() // 100,
                rank,
                wrong,
                -known.sum(),
                -copies[transcript.exons],
            )
            states = own_states(residues, codons, transcript.mitochondrial)
            role = Role.not_mane if rank and not transcript.mitochondrial else Role.mane
            placed = Placed(transcript, role, protein, states, genes.refseq(transcript))
            ranked.append(((*order, transcript.name), placed))
    return min(ranked, key=lambda pair: pair[0])[1] if ranked else None


def _unscored(
    genes: _Genes, transcript: Transcript, beside: Placed | None, dna: dict[Exon, np.ndarray]
) -> Placed:
    """A transcript without a stored protein. Exons that it shares with `beside` need no codons."""
    shared = set(exons_of(beside.transcript)) if beside else set()
    own = {exon: dna[exon] for exon in exons_of(transcript) if exon in dna and exon not in shared}
    codons = _codons(transcript, own)
    states = own_states(np.full(len(codons), UNKNOWN), codons, transcript.mitochondrial)
    if beside:
        return Placed(transcript, Role.other_isoform, -1, states, genes.refseq(transcript))
    # A MANE transcript that fits no protein has usually changed since, so its twin would mislead.
    return Placed(transcript, Role.no_protein, -1, states)


def _place_all(
    genes: _Genes, transcripts: list[Transcript], dna: dict[Exon, np.ndarray]
) -> Iterator[Placed]:
    for (symbol, _), locus in genes.loci(transcripts).items():
        found = (_place(genes, locus, protein, dna) for protein in genes.proteins.get(symbol, []))
        placed = sorted(filter(None, found), key=lambda one: -one.role)
        yield from placed
        best = min(locus, key=lambda t: (genes.mane_rank(t), -t.length, t.name))
        if placed:
            if placed[-1].role != Role.mane and not genes.mane_rank(best):
                yield _unscored(genes, best, placed[-1], dna)
        elif genes.hgnc.get(symbol, {}).get("locus_group") == "protein-coding gene":
            yield _unscored(genes, best, None, dna)


def _twin_dna(
    grch38: list[Transcript], grch37: list[Transcript], dna: dict[Exon, np.ndarray]
) -> dict[Exon, np.ndarray]:
    """GRCh37's bases for the GRCh38 exons that a transcript has with the same lengths on both."""
    twins = {transcript.name: exons_of(transcript) for transcript in grch37}
    borrowed: dict[Exon, np.ndarray] = {}
    for transcript in grch38:
        exons, older = exons_of(transcript), twins.get(transcript.name, [])
        if [end - start for *_, (start, end) in exons] == [len(dna[exon]) for exon in older]:
            borrowed.update(zip(exons, map(dna.__getitem__, older), strict=True))
    return borrowed


def _names(
    genes: _Genes, placed: list[Placed], annotated: list[Transcript], refseq: list[Transcript]
) -> Iterator[tuple[str, str, int]]:
    for number, (accession, *_) in enumerate(genes.swissprot):
        yield accession, "accession", number
    stored = [one for one in placed if one.protein >= 0]
    # The protein of a gene's MANE transcript is the one that its symbol means.
    meant = genes.proteins | {p.transcript.gene: [p.protein] for p in stored if p.role == Role.mane}
    for symbol, proteins in meant.items():
        row = defaultdict(str, genes.hgnc.get(symbol, {}))
        for protein in proteins:
            yield from ((name, "symbol", protein) for name in (symbol, row["ensembl_gene_id"]))
            yield from ((name, "previous", protein) for name in row["prev_symbol"].split("|"))
            yield from ((n, "other_isoform", protein) for n in row["refseq_accession"].split("|"))
    by_exons = {(p.transcript.contig, p.transcript.exons): p.protein for p in stored}
    same = {
        t.name: by_exons[t.contig, t.exons] for t in annotated if (t.contig, t.exons) in by_exons
    }
    of_gene = {
        t.name: symbol for (symbol, _), locus in genes.loci(annotated).items() for t in locus
    }
    current = set()
    for name, symbol in (of_gene | {n: row["symbol"] for n, row in genes.mane.items()}).items():
        twins = (
            genes.mane.get(name, {}).get(c, "")
            for c in ("RefSeq_nuc", "RefSeq_prot", "Ensembl_prot")
        )
        for spelling in (name, *map(unversioned, twins)):
            current.add(spelling)
            if name in same:
                yield spelling, "transcript", same[name]
            else:
                yield from (
                    (spelling, "other_isoform", protein) for protein in meant.get(symbol, [])
                )
    for older in refseq:
        if older.name not in current and (older.contig, older.exons) in by_exons:
            yield older.name, "transcript", by_exons[older.contig, older.exons]


def build_embedded(source: Path, folder: Path) -> None:
    """Write the proteins, their names and both assemblies, from the files of docs/data.md."""
    genes, refseq = _Genes(source), sources.read_refseq(source)
    grch38, grch37 = (sources.read_gencode(source, name) for name in ("GRCh38", "GRCh37"))
    dna = sources.read_exon_dna(source, refseq, grch37)
    on_38 = [
        one._replace(states=borrowed_states(one.states))
        for one in _place_all(genes, grch38, _twin_dna(grch38, grch37, dna))
    ]
    on_37 = list(_place_all(genes, grch37, dna))
    # Most GRCh37 files have the mitochondrial sequence of GRCh38, and GENCODE's table has UCSC's.
    on_37 = [one for one in on_38 if one.transcript.contig == MITOCHONDRION] + on_37
    symbols = {n: symbol for symbol, listed in reversed(genes.proteins.items()) for n in listed}
    proteins = [
        (accession, gene if gene in genes.hgnc else symbols.get(number, gene), sequence)
        for number, (accession, gene, sequence) in enumerate(genes.swissprot)
    ]
    names = _names(genes, on_37 + on_38, grch37 + grch38, refseq)
    write_proteins(folder, proteins, names, ("GRCh38", "GRCh37"))
    for name, placed in (("GRCh38", on_38), ("GRCh37", on_37)):
        write_assembly(folder, name, human_contigs(name), placed)
