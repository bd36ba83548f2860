"""The grammar of variant names. It knows nothing of genes: a name is cut into its parts.

HGVS parsers refuse much of what reports hold, such as `BRAF V600E` or `c.524G > A`.
"""

import re
from typing import NamedTuple

from sapannot.lists.edits import BaseEdit, ResidueEdit, base_edits, residue_edits

LONGEST_NAME = 25_000
#: What may stand between the parts of a name.
GAP = r"[\s:,;()|]"
SUBJECT = r"[A-Z0-9][\w.@-]{0,39}"
CONTIG = r"[A-Z0-9][\w.]{0,39}?"
ASSEMBLY = (
    r"(?:GRC[hm]|NCBI|hg)\d\d(?:\.p\d\d?|-lite)?|b3[678]|hs37d5|mm(?:9|10|39)|(?:T2T|CHM13)[\w.-]*"
)
#: Its version tells the assembly, and with colons after it the name is SPDI.
REFSEQ_CONTIG = re.compile(r"NC_\d{6}\.\d\d?", re.I)

_END = rf"(?={GAP}|$)"
_NUMBER = r"(?:\d{1,3}(?:,\d{3}){1,3}|\d{1,12})(?:\.0)?"
_ALLELES = r"(?P<ref>[ACGTN]+|[-0])(?:[-:_/>,;|]|\s+(?:/\s+)?)(?P<alt>{0}(?:[,/]{0})*)".format(
    r"(?:[ACGTN]+|[-*.0]|<[\w:*]+>)"
)
_PARTS = {
    "assembly": ASSEMBLY,
    "spdi": rf"({REFSEQ_CONTIG.pattern}):(\d{{1,12}}):([ACGTN]*|\d{{1,4}}):([ACGTN]*)",
    "site": rf"(?![cgmp]\.)(?P<contig>{CONTIG})[-:_\s,;|]+(?P<start>{_NUMBER})"
    rf"(?:[-:_\s,;|]+(?P<end>{_NUMBER}))?[-:_\s,;|]*?{_ALLELES}",
    "bases": r"([cgm])\.(\[[^\]]+\]|[^\s:,;()|]+)",
    "rsid": r"rs(\d{1,12})",
    # ANNOVAR's exon, and the gene's sequence before a transcript in brackets.
    "aside": r"exon\d{1,3}|N[CG]_\d+\.\d+(?=\((?:N[MR]_|ENST))",
    "residues": r"(p\.)?(\(?\[[^\]]+\]\)?|\([^\s:,;()|]+\)|[^\s:,;()|]+)",
    "subject": SUBJECT,
}
_PATTERNS = [(kind, re.compile(rf"(?:{part}){_END}", re.I)) for kind, part in _PARTS.items()]
_GAPS = re.compile(f"{GAP}*")
# What follows a name in SAP_OTHER, SAP_JOINT and SAP_CANDIDATES.
_VERDICT = re.compile(r"(?::[a-z]+_[a-z_]+)?:(?:\.|[01]\.\d{3})$")
_LOOSE = re.compile(r" ?(>) ?|(?<![\w.])([cgmp]\.) |(?<=\d) (?=del|dup|ins)|(?<=\d) ([+-]) (?=\d)")
_TYPESET = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\u200b\ufeff\"'\u201c\u201d")
    | {"\u2192": ">", "\u2217": "*", "\u0394": "delta", "\u2206": "delta"}
)
_IDENTIFIER = re.compile(r"[NXY][MP]_\d|ENS[TP]\d", re.I)
_MITOCHONDRION = {"M", "MT", "CHRM", "CHRMT", "NC_012920", "NC_012920.1"}
_MOST_SUBJECTS = 6


class Site(NamedTuple):
    """Alleles on a contig, from a 0-based position. `fits` is false where the end contradicts REF,
    or an insertion has no side."""

    contig: str
    position: int
    ref: str
    alts: tuple[str, ...]
    fits: bool = True


class Name(NamedTuple):
    """The parts that a name has. `subjects` are genes, transcripts and proteins, and `genomic`
    edits are on `contig`. `residues` is empty for `p.?`."""

    subjects: tuple[str, ...] = ()
    assembly: str = ""
    site: Site | None = None
    contig: str = ""
    genomic: tuple[BaseEdit, ...] = ()
    coding: tuple[BaseEdit, ...] = ()
    residues: tuple[ResidueEdit, ...] = ()
    rsid: int = 0


def _site(match: re.Match[str]) -> Site:
    start, end = (int(float((match[key] or "0").replace(",", ""))) for key in ("start", "end"))
    ref, alts = match["ref"].upper(), re.split("[,/]", match["alt"].upper())
    if ref == "-":
        # MAF, ANNOVAR and Ensembl agree only in that it follows the lower of the two positions.
        start, ref, fits = min(start, end), "", bool(end) and abs(end - start) <= 1
    else:
        # ANNOVAR takes 0 for bases that the writer did not look up.
        ref = "N" * min(max(end - start + 1, 1), LONGEST_NAME) if ref == "0" else ref
        start, fits = start - 1, not end or end - start + 1 == len(ref)
    return Site(match["contig"], start, ref, tuple(alt.replace("-", "") for alt in alts), fits)


def _part(kind: str, match: re.Match[str], earlier: Name) -> dict | None:
    """The fields of a name that some text gives; None if it is not of this kind after all."""
    if kind == "spdi":
        ref = "N" * int(match[3]) if match[3].isdigit() else match[3].upper()
        return {"site": Site(match[1], int(match[2]), ref, (match[4].upper(),))}
    if kind == "site":
        # In `BRAF 7-140753336-A-T`, the 7 is no start.
        site = _site(match)
        return (
            None if match["end"] and len(match["start"]) < 3 and not site.fits else {"site": site}
        )
    if kind == "bases":
        frame, edits = match[1].lower(), base_edits(match[2])
        if not edits or frame == "c":
            return {"coding": edits} if edits else None
        if frame == "g":
            *genes, contig = earlier.subjects or ("",)
            return {"genomic": edits, "contig": contig, "subjects": (*genes,)} if contig else None
        others = (one for one in earlier.subjects if one.upper() not in _MITOCHONDRION)
        return {"genomic": edits, "contig": "MT", "subjects": (*others,)}
    if kind == "residues":
        # Genes such as A2M and C1R read as changes too.
        is_gene = not match[1] and (earlier == Name() or match.string.startswith("):", match.end()))
        residues = None if is_gene else residue_edits(match[2])
        return None if residues is None else {"residues": residues}
    if kind == "subject":
        late = earlier.site or earlier.coding or earlier.residues or earlier.genomic
        if late and not _IDENTIFIER.match(match[0]) and match.string[match.start() - 1] != "(":
            return None
        crowded = len(earlier.subjects) >= _MOST_SUBJECTS
        return None if crowded else {"subjects": (*earlier.subjects, match[0])}
    if kind == "rsid":
        # RS1 is a gene.
        return {"rsid": int(match[1])} if match[0] != "RS1" and int(match[1]) > 1 else None
    return {"assembly": match[0]} if kind == "assembly" else {}


def parse(text: str) -> Name | None:
    """None unless the whole text names one variant."""
    if len(text) > LONGEST_NAME:
        return None
    text = " ".join(text.translate(_TYPESET).replace("_p.", " p.").replace("%3D", "=").split())
    text = _LOOSE.sub(r"\1\2\3", _VERDICT.sub("", text.replace("&gt;", ">")))
    if not text.isascii():
        return None
    name, at = Name(), 0
    while (at := _GAPS.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        for kind, pattern in _PATTERNS:
            match = pattern.match(text, at)
            if match and (part := _part(kind, match, name)) is not None:
                break
        else:
            return None
        given = {field: getattr(name, field) for field in part if field != "subjects"}
        if any(value and value != part[field] for field, value in given.items()):
            return None
        name, at = name._replace(**part), match.end()
    if name.site and name.genomic:
        return None
    on_gene = name.subjects and (name.coding or name.residues)
    return name if name.site or name.genomic or name.rsid or on_gene else None
