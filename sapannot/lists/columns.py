"""Which columns of a table give a variant, and the name that their cells make."""

import re
from collections.abc import Sequence
from itertools import compress, product
from operator import itemgetter

from sapannot.errors import DataError
from sapannot.lists.cells import plain_title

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

    def __bool__(self) -> bool:
        return bool(self._forms)

    def check(self, name: str) -> None:
        plain = list(map(plain_title, self._titles))
        if twice := [plain[at] for at in self._at.values() if plain.count(plain[at]) > 1]:
            raise DataError(f"{name}: two columns are read as {twice[0]!r}; rename one")

    def names(self, rows: Sequence[Sequence[str]]) -> list[str]:
        """For rows of `width` cells. A name has `?` for each cell that its row lacks."""
        stripped = (map(str.strip, map(itemgetter(at), rows)) for at in self._at.values())
        table = _tidied(dict(zip(self._at, map(list, stripped), strict=True)))
        names, left = [""] * len(rows), list(range(len(rows)))
        for form in self._forms:
            fields = _FIELD.findall(form)
            whole = len(left) == len(rows)
            columns = [table[f] if whole else [table[f][row] for row in left] for f in fields]
            blanks = [_NO_ALLELE if f in ("ref", "alt") else _NOTHING for f in fields]
            if whole and all(map(frozenset.isdisjoint, blanks, columns)):
                return _filled(form, columns)
            has = [
                not any(map(frozenset.__contains__, blanks, r)) for r in zip(*columns, strict=True)
            ]
            filled = _filled(form, [list(compress(column, has)) for column in columns])
            for row, name in zip(compress(left, has), filled, strict=True):
                names[row] = name
            left = [row for row, done in zip(left, has, strict=True) if not done]
        fields = _FIELD.findall(self._forms[0])
        unknown = _filled(self._forms[0], [[table[f][row] or "?" for row in left] for f in fields])
        for row, name in zip(left, unknown, strict=True):
            names[row] = name if "?" in name else f"{name} ?"
        return names


def _filled(form: str, columns: Sequence[Sequence[str]]) -> list[str]:
    plain = _FIELD.sub("%s", form)
    fill = ":".join if plain == ":".join(["%s"] * len(columns)) else plain.__mod__
    names = list(map(fill, zip(*columns, strict=True)))
    if (
        "{chrom}" in form
        and "NC_" in "".join({*columns[_FIELD.findall(form).index("chrom")]}).upper()
    ):
        # With colons it would be SPDI, which counts from 0.
        return [name.replace(":", " ") if "NC_" in name.upper() else name for name in names]
    return names


def _tidied(table: dict[str, list[str]]) -> dict[str, list[str]]:
    """The cells as the grammar of names wants them."""
    if table.keys() >= {"ref", "alt", "other_alt"}:
        alleles = zip(table["ref"], table["alt"], table["other_alt"], strict=True)
        table["alt"] = [other if alt in (ref, "") else alt for ref, alt, other in alleles]
    if table.keys() >= {"start", "end", "ref"}:
        # Without its end, a single base is a plain name.
        sites = zip(table["start"], table["end"], table["ref"], strict=True)
        table["end"] = ["" if a == b and len(ref) == 1 and ref != "-" else b for a, b, ref in sites]
    if "assembly" in table:
        words = {c: _BUILDS.get(c.removesuffix(".0"), c) for c in set(table["assembly"])}
        table["assembly"] = list(map(words.__getitem__, table["assembly"]))
    if "hgvsc" in table:
        table["hgvsc"] = [f"c.{cell}" if cell[:1].isdigit() else cell for cell in table["hgvsc"]]
    if table.keys() >= {"pos", "wt"}:
        table["pos"] = [cell.removesuffix(".0") for cell in table["pos"]]
    return table
