"""How genome browsers name a variant's values, and which effects they set apart."""

# In the order of a pop-up, by table column or by the key of a feature in JSON.
LABELS = {
    "score": "Score",
    "score_max": "Highest score",
    "class": "Class",
    "known": "Known as",
    "disease": "Diseases",
    "gene": "Gene",
    "hgvsp": "Protein change",
    "effect": "Effect",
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
TRUNCATING = {
    "splice_acceptor_variant",
    "splice_donor_variant",
    "stop_gained",
    "frameshift_variant",
    "start_lost",
}
# These change a protein and leave its frame.
IN_FRAME = {"stop_lost", "inframe_insertion", "inframe_deletion", "missense_variant"}
