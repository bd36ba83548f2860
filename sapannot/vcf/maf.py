"""Tumour calls as a MAF, with the 34 columns of TCGA's version 2.4 and then sapannot's."""

import re
from collections.abc import Sequence

import numpy as np

from sapannot.consequence.alleles import trim
from sapannot.errors import UsageError
from sapannot.genes.assembly import Assembly
from sapannot.output import terms, text
from sapannot.output.fields import Key
from sapannot.output.table import as_text
from sapannot.output.text import Field, Part
from sapannot.scoring.annotate import Annotations
from sapannot.vcf.cells import Cells, cells_of, sample_number
from sapannot.vcf.header import Header
from sapannot.vcf.scan import RecordAlleles

_COLUMNS = """Hugo_Symbol Entrez_Gene_Id Center NCBI_Build Chromosome Start_Position End_Position
    Strand Variant_Classification Variant_Type Reference_Allele Tumor_Seq_Allele1 Tumor_Seq_Allele2
    dbSNP_RS dbSNP_Val_Status Tumor_Sample_Barcode Matched_Norm_Sample_Barcode
    Match_Norm_Seq_Allele1 Match_Norm_Seq_Allele2 Tumor_Validation_Allele1 Tumor_Validation_Allele2
    Match_Norm_Validation_Allele1 Match_Norm_Validation_Allele2 Verification_Status
    Validation_Status Mutation_Status Sequencing_Phase Sequence_Source Validation_Method Score
    BAM_File Sequencer Tumor_Sample_UUID Matched_Norm_Sample_UUID HGVSc HGVSp HGVSp_Short
    Transcript_ID Exon_Number t_depth t_ref_count t_alt_count n_depth n_ref_count n_alt_count
    FILTER""".split()  # noqa: SIM905
# These of sapannot's columns have one of the names above.
_RENAMED = ("gene", "hgvsc", "hgvsp", "transcript", "exon")
_DEPTHS = [[f"{role}_{name}" for name in ("depth", "ref_count", "alt_count")] for role in "tn"]
_RSID = re.compile(r"\brs\d+\b")
_SUBSTITUTIONS = {1: "SNP", 2: "DNP", 3: "TNP"}


def _role(header: Header, given: str | None, word: str) -> str | None:
    """The sample that the user, Mutect2's header or its own name gives a role."""
    opening = f"##{word}_sample=".encode()
    stated = (line[len(opening) :].strip() for line in header.lines if line.startswith(opening))
    spellings = (word, word.replace("tumor", "tumour"))
    named = [name for name in header.sample_names if name.lower() in spellings]
    names = [name.decode(errors="replace") for name in stated] or named
    return given or (names[0] if len(names) == 1 else None)


def _depths(cells: Cells, sample: int, alt: int, ref: str, new: str) -> list[str]:
    """The depth and the reads of REF and ALT, from AD or from freebayes' or Strelka's keys."""
    choices = (
        (("AD", 0), ("AD", alt + 1)),
        (("RO", 0), ("AO", alt)),
        ((f"{ref}U", 0), (f"{new}U", 0)),
        (("TAR", 0), ("TIR", 0)),
    )
    pairs = ([cells.values(key, sample)[at : at + 1] for key, at in pair] for pair in choices)
    counts = [cells.values("DP", sample)[:1], *next(filter(all, pairs), [[], []])]
    return [one[0] if one and one[0].isdecimal() else "" for one in counts]


def _copies(cells: Cells, sample: int | None) -> list[str]:
    """The allele numbers of a sample's GT, with `.` for a missing one."""
    genotype = [] if sample is None else cells.values("GT", sample)
    return re.findall(r"[^/|]+", genotype[0]) if genotype else ["."]


def _site(position: int, ref: str, alt: str) -> dict[str, str]:
    """MAF drops shared bases, and places an insertion by the two bases around it."""
    shift, old, new = trim(ref, alt)
    start = position + shift - (not old)
    same = _SUBSTITUTIONS.get(len(old), "ONP")
    return {
        "Start_Position": str(start),
        "End_Position": str(start + (len(old) or 2) - 1),
        "Variant_Type": same if len(old) == len(new) else "INS" if len(old) < len(new) else "DEL",
        "Reference_Allele": old or "-",
        "Tumor_Seq_Allele2": new or "-",
    }


class Maf:
    """A row for each annotated allele, unless the tumour's genotype rules it out."""

    def __init__(self, header: Header, tumour: str | None, normal: str | None) -> None:
        tumour, normal = _role(header, tumour, "tumor"), _role(header, normal, "normal")
        rest = [name for name in header.sample_names if name != normal]
        if not tumour and header.samples and len(rest) != 1:
            raise UsageError("a MAF is of one tumour; name its sample with --tumour")
        self._names = tumour or next(iter(rest), "TUMOR"), normal or ""
        if self._names[0] == normal:
            raise UsageError(f"{normal} cannot be both the tumour and the normal")
        self._tumour, self._normal = (
            sample_number(header, name) if name and header.samples else None for name in self._names
        )

    def header(self, keys: Sequence[Key], provenance: str) -> bytes:
        ours = (key.info for key in keys if key.column not in _RENAMED)
        names = "\t".join([*_COLUMNS, *ours])
        return f"#version 2.4\n#sapannot={provenance}\n{names}\n".encode()

    def _called(self, cells: Cells, number: int, position: str, ref: str, alt: str) -> dict | None:
        copies, own = _copies(cells, self._tumour), str(number + 1)
        if own not in copies and "." not in copies:
            return None
        row = _site(int(position), ref, alt)
        spelled = {"0": row["Reference_Allele"], own: row["Tumor_Seq_Allele2"]}
        # Readers take the second for the variant, and REF in the first for not homozygous.
        row["Tumor_Seq_Allele1"] = spelled[own if set(copies) == {own} else "0"]
        for at, copy in enumerate(_copies(cells, self._normal)[:2], 1):
            row[f"Match_Norm_Seq_Allele{at}"] = spelled.get(copy, "")
        for names, sample in zip(_DEPTHS, (self._tumour, self._normal), strict=True):
            if sample is not None:
                row.update(zip(names, _depths(cells, sample, number, ref, alt), strict=True))
        row["dbSNP_RS"] = ";".join(_RSID.findall(cells.columns[2]))
        row["FILTER"] = as_text(cells.columns[6].replace("\0", " "))
        return row

    def rows(
        self,
        scored: Annotations,
        assembly: Assembly,
        alts: RecordAlleles,
        keys: Sequence[Key],
        fields: Sequence[Field],
    ) -> bytes:
        contigs, *sites = alts.sites(scored.alleles)
        records = zip(cells_of(alts, scored.alleles), *sites, strict=True)
        called = [
            self._called(cells, number, position, ref.upper(), alt.upper())
            for (cells, number), position, ref, alt in records
        ]
        if not (rows := list(filter(None, called))):
            return b""
        each, chosen = np.arange(len(rows)), np.flatnonzero(list(map(bool, called)))
        ours = dict(zip((key.column for key in keys), text.taken(fields, chosen), strict=True))
        (gene,), hgvsc, hgvsp, transcript, (exon,) = map(ours.pop, _RENAMED)
        inserts = np.array([row["Variant_Type"] == "INS" for row in rows])
        effects = scored.found.effects[scored.main[chosen]]
        columns: dict[str, Field] = {
            "Hugo_Symbol": [text.mapped(lambda one: one or "Unknown", gene)],
            "Entrez_Gene_Id": [Part(["0"], same := 0 * each)],
            "NCBI_Build": [Part(["" if assembly.undetermined else assembly.name], same)],
            "Chromosome": [Part(contigs, chosen)],
            "Strand": [Part(text.objects(["+"]), same)],
            "Variant_Classification": [text.distinct(terms.classification, effects, inserts)],
            "Tumor_Sample_Barcode": [Part([self._names[0]], same)],
            "Matched_Norm_Sample_Barcode": [Part([self._names[1]], same)],
            "HGVSc": hgvsc,
            "HGVSp": hgvsp,
            "HGVSp_Short": text.relabelled(hgvsp, "", "", terms.short_name),
            "Transcript_ID": transcript,
            "Exon_Number": [text.mapped(lambda one: one * one[:1].isdigit(), exon)],
        }
        for name in set().union(*rows):
            columns[name] = [Part(text.objects([row.get(name, "") for row in rows]), each)]
        first, *rest = *(columns.get(name, [Part([""], same)]) for name in _COLUMNS), *ours.values()
        parts = text.relabelled(first, "", "", as_text)
        for field in rest:
            parts += text.relabelled(field, "\t", "\t", as_text)
        return text.join(parts).encode()
