"""Which columns of a table give a variant, and the name that their cells make."""

import re
from collections.abc import Mapping, Sequence
from itertools import product
from operator import itemgetter

import numpy as np

from sapannot.errors import DataError
from sapannot.lists.cells import plain_title
from sapannot.lists.strings import Filling, Strings, either, filled, joined

# Each column with its titles, the most telling first. Those of MAF, ANNOVAR, VEP and ClinVar's
# variant_summary are among them.
_TITLES = {
    "assembly": "assembly ncbi_build genome_build build genome reference_genome",
    "chrom": "chrom chr chromosome contig",
    "vcf_pos": "positionvcf",
    "vcf_ref": "referenceallelevcf",
    "vcf_alt": "alternateallelevcf",
    "genomic_pos": "genomic_pos genomic_position",
    "pos": "pos position",
    "start": "start start_position",
    "end": "end end_position stop",
    "ref": "ref reference_allele ref_allele referenceallele reference",
    "alt": "alt tumor_seq_allele2 alternate_allele alt_allele alternateallele alternate"
    " alternative obs",
    "other_alt": "tumor_seq_allele1",
    "transcript": "transcript transcript_id refseq refseq_id refseq_transcript",
    "protein": "uniprot accession protein",
    "gene": "symbol gene_symbol hugo_symbol genesymbol gene_name gene",
    "wt": "wt wild wild_type",
    "mut": "mut mutant",
    "hgvsc": "hgvsc hgvs_c cdna cdna_change coding_change nucleotide_change dna_change c_dot",
    "change": "change hgvsp hgvs_p hgvsp_short protein_change aa_change amino_acid_change p_dot",
    "variant": "variant hgvs hgvsg mutation",
    "rsid": "rsid rs_id dbsnp",
}
#: Those of all columns that say which variant a row is.
VARIANT_TITLES = frozenset(" ".join(_TITLES.values()).split())
_SITES = (
    "{chrom}:{vcf_pos}:{vcf_ref}:{vcf_alt}",
    "{chrom}:{genomic_pos}:{ref}:{alt}",
    "{chrom}:{pos}:{ref}:{alt}",
    "{chrom}:{start}-{end}:{ref}:{alt}",
    "{chrom}:{start}:{ref}:{alt}",
)
_SUBJECTS = ("{transcript}({gene}):", "{transcript}:", "{gene} {protein} ", "{gene}:", "{protein}:")
_CHANGES = ("{hgvsc} ({change})", "{variant} ({change})", "{hgvsc}", "{change}", "{wt}{pos}{mut}")
# A row is named by the first of these whose cells it has.
_LAYOUTS = [
    "{protein}:{wt}{pos}{mut}",
    *map("".join, product(("{assembly}:", ""), ("{transcript} ", ""), _SITES)),
    *(subject + change for change in _CHANGES for subject in _SUBJECTS),
    *map("".join, product(("{assembly}:", ""), (*_SUBJECTS, ""), ("{variant}",))),
    *("{hgvsc} ({change})", "{hgvsc}", "{gene}:{protein}", "{change}", "{rsid}"),
]
_FIELD = re.compile(r"{(\w+)}")
_NO_ALLELE = frozenset(["", ".", "na", "NA", "N/A", "n/a", "#N/A", "nan", "NaN", "NULL", "None"])
_NOTHING = _NO_ALLELE | {"-", "-1"}
_BUILDS = {"36": "NCBI36", "37": "GRCh37", "38": "GRCh38", "19": "GRCh37"}
NEEDED = "variant; or chrom, pos, ref, alt; or gene, change; or protein, pos, wt, mut"


def _columns(titles: Sequence[str]) -> dict[str, int]:
    plain = list(map(plain_title, titles))
    if "alleleid" in plain:
        # ClinVar's Name has the transcript, and its GeneSymbol may be a list.
        plain = [{"name": "variant", "genesymbol": ""}.get(title, title) for title in plain]
    if "tumor_seq_allele2" in plain:
        # A MAF's transcript is its annotator's choice, and no part of the call.
        plain = [title * (title not in _TITLES["transcript"].split()) for title in plain]
    known = {c: [t for t in names.split() if t in plain] for c, names in _TITLES.items()}
    return {column: plain.index(found[0]) for column, found in known.items() if found}


class Layout:
    """The ways in which the rows under a header may give a variant. It is false without any."""

    def __init__(self, titles: Sequence[str]) -> None:
        self._titles, self.width, at = titles, len(titles), _columns(titles)
        self._forms = [form for form in _LAYOUTS if at and at.keys() >= {*_FIELD.findall(form)}]
        used = {"other_alt", *_FIELD.findall("".join(self._forms))}
        self._at = {column: index for column, index in at.items() if column in used}
        #: The indexes of the columns that make the names.
        self.used = list(self._at.values())

    def __bool__(self) -> bool:
        return bool(self._forms)

    def check(self, name: str) -> None:
        plain = list(map(plain_title, self._titles))
        if twice := [plain[at] for at in self.used if plain.count(plain[at]) > 1]:
            raise DataError(f"{name}: two columns are read as {twice[0]!r}; rename one")

    def names(self, rows: Sequence[Sequence[str]]) -> Strings:
        """For rows of `width` cells."""
        cells = {at: Strings.of(map(itemgetter(at), rows)).stripped() for at in self.used}
        return self.names_in(cells)

    def names_in(self, columns: Mapping[int, Strings]) -> Strings:
        """For the `used` columns. A name has `?` for each cell that its row lacks."""
        table = _tidied({field: columns[at] for field, at in self._at.items()})
        given = {
            field: ~column.among(_NO_ALLELE if field in ("ref", "alt") else _NOTHING)
            for field, column in table.items()
        }
        left, fillings = np.ones(len(columns[self.used[0]]), bool), []
        for form in self._forms:
            has = np.logical_and.reduce([left, *map(given.__getitem__, _FIELD.findall(form))])
            if has.any():
                fillings += _fillings(form, table, np.flatnonzero(has))
                left &= ~has
        if len(rows := np.flatnonzero(left)):
            fillings.append((rows, [_incomplete(self._forms[0], table, rows)]))
        return filled(len(left), fillings)


def _pieces(form: str, table: Mapping[str, Strings], rows: np.ndarray) -> list[Strings | str]:
    return [table[part][rows] if at % 2 else part for at, part in enumerate(_FIELD.split(form))]


def _fillings(form: str, table: Mapping[str, Strings], rows: np.ndarray) -> list[Filling]:
    forms = [(form, rows)]
    if "{chrom}" in form and table["chrom"].size.max() > len("NC_000"):
        # With colons it would be SPDI, which counts from 0.
        contigs, index = table["chrom"][rows].distinct()
        refseq = np.array(["NC_" in contig.upper() for contig in contigs])[index]
        forms = [(form, rows[~refseq]), (form.replace(":", " "), rows[refseq])]
    return [(some, _pieces(own, table, some)) for own, some in forms]


def _incomplete(form: str, table: Mapping[str, Strings], rows: np.ndarray) -> Strings:
    shown = {field: Strings.of(cell or "?" for cell in table[field][rows]) for field in table}
    names = filled(len(rows), _fillings(form, shown, np.arange(len(rows))))
    return Strings.of(name if "?" in name else f"{name} ?" for name in names)


def _tidied(table: dict[str, Strings]) -> dict[str, Strings]:
    """The cells as the grammar of names wants them."""
    if table.keys() >= {"ref", "alt", "other_alt"}:
        no_change = table["alt"].equal(table["ref"]) | (table["alt"].size == 0)
        table["alt"] = either(no_change, table["other_alt"], table["alt"])
    if table.keys() >= {"start", "end", "ref"}:
        # Without its end, a single base is a plain name.
        single = (table["ref"].size == 1) & ~table["ref"].among("-")
        table["end"] = table["end"].only(~(single & table["start"].equal(table["end"])))
    if "assembly" in table:
        words, index = table["assembly"].distinct()
        table["assembly"] = Strings.of(_BUILDS.get(w.removesuffix(".0"), w) for w in words)[index]
    if "hgvsc" in table:
        bare = table["hgvsc"].first_bytes() - np.uint8(ord("0")) < 10
        table["hgvsc"] = joined(Strings.of(["", "c."])[bare.view(np.uint8)], table["hgvsc"])
    if table.keys() >= {"pos", "wt"}:
        table["pos"] = table["pos"].without_suffix(".0")
    return table
