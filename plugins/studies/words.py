"""The words that both studies use."""

MCC_AXIS = "Matthews correlation coefficient"
# A page explains those of these that it uses.
TERMS = {
    "MCC": "Matthews correlation coefficient: 1 if every call is right, and 0 for guessing",
    "PSIC": "position-specific independent counts: how much better the wild residue fits the"
    " homologs than the new one",
    "1R": "one rule: a classifier that uses a single attribute",
    "SVM": "support vector machine",
    "UMDA": "univariate marginal distribution algorithm: an evolutionary search for the SVM's"
    " columns and parameters",
    "TP": "true positives: deleterious variants that are called deleterious",
    "FN": "false negatives: deleterious variants that are called neutral",
    "FP": "false positives: neutral variants that are called deleterious",
    "TN": "true negatives: neutral variants that are called neutral",
    "GO": "Gene Ontology",
}
