"""How pages and genome browsers name a variant's values, and which effects they set apart."""

# In the order of a pop-up, by table column or by key in the JSON for igv.js.
POP_UP = {
    "score": "Score",
    "score_max": "Highest score",
    "class": "Class",
    "gene": "Gene",
    "hgvsp": "Protein change",
    "effect": "Effect",
    "known": "Known as",
    "disease": "Diseases",
    "joint": "With a neighbour",
    "candidates": "Possible changes",
    "by_one_base": "By one base",
    "acmg": "ACMG evidence",
    "hgvsc": "Coding change",
    "transcript": "Transcript",
    "other": "Other genes",
    "variant": "Variant",
    "id": "ID in the VCF",
    "filter": "Filter",
    "note": "Notes",
    "mean": "Mean score",
    "records": "Records",
    "truncating": "Truncating records",
    "about": "About",
    "link": "Details",
}
LABELS = POP_UP | {
    "other": "Elsewhere",
    "protein": "Protein",
    "refseq": "RefSeq",
    "exon": "Exon",
    "confidence": "Confidence",
    "known_id": "Ids",
    "known_source": "Source",
    "known_same_change": "Same change (PS1)",
    "known_same_residue": "Same residue (PM5)",
    "loeuf": "LOEUF",
    "pli": "pLI",
    "missense_z": "Missense Z",
    "gene_disease": "Gene's diseases",
    "gene_pathogenic": "Pathogenic in gene",
    "quality": "Quality",
    "frequency": "Frequency",
    "inheritance": "Inheritance",
    "father": "Father's GT:DP",
    "mother": "Mother's GT:DP",
}
TRUNCATING = {
    "splice_acceptor_variant",
    "splice_donor_variant",
    "stop_gained",
    "frameshift_variant",
    "start_lost",
}
# These change a protein and leave its frame.
IN_FRAME = {"stop_lost", "inframe_insertion", "inframe_deletion", "missense_variant"}


def plain_words(message: str) -> str:
    """A message of the command line, as a sentence for a page."""
    message = message.replace("`", "").rstrip(".")
    return f"{message[:1].upper()}{message[1:]}."
