"""The keys of UniProt's feature table that have a column, in the vocabulary of Dobson et al."""

from sapannot import Pack

SITES, DOMAINS = "sites", "domains"
#: A site is near a feature within this many residues.
NEAR = 4
FUNCTIONAL = {
    "act_site": "active site",
    "binding": "binding site",
    "mod_res": "modified residue",
    "site": "site of interest",
    "lipid": "lipid attachment",
    "metal": "metal binding",
    "disulfid": "disulfide bond",
    "crosslnk": "cross-link",
    "transmem": "transmembrane region",
    "signal": "signal peptide",
    "propep": "propeptide",
}
KEYS = FUNCTIONAL | {
    "dna_bind": "DNA binding",
    "np_bind": "nucleotide binding",
    "mutagen": "tested by mutagenesis",
    "carbohyd": "glycosylation",
}


def family_names(pack: Pack) -> dict[str, str]:
    """The names of Pfam families by accession, as far as the pack has them."""
    return pack.track(DOMAINS).meta.get("names", {}) if DOMAINS in pack.track_names else {}
