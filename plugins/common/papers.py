"""The attributes of Dobson et al. (2006) and of Chen et al. (2013), as columns."""

DOBSON_CONSERVATION = ("conservation.psic",)
DOBSON_SEQUENCE = (
    "physicochemical.wild",
    "physicochemical.mutant",
    *(
        f"physicochemical.{name}_{of}"
        for name in ("mass", "volume", "hydrophobicity")
        for of in ("wild", "mutant", "change")
    ),
    "physicochemical.pam120",
    "sites.functional",
    "interaction.region",
)
DOBSON_STRUCTURE = (
    "structure.secondary",
    "structure.rsa",
    "structure.rsa_normalised",
    "structure.exposure",
    "structure.buried_charge",
    "interaction.contact",
)
DOBSON = (*DOBSON_CONSERVATION, *DOBSON_SEQUENCE, *DOBSON_STRUCTURE)

# The ten of Hu and Yan (2008), which are Chen's baseline.
HU = (
    "sites.hla",
    "sites.near_metal",
    "sites.near_modified",
    "conservation.frequency_difference_normalised",
    *(
        f"physicochemical.{name}"
        for name in ("pam250", "blosum80", "feng", "johnson", "rao", "composition_change")
    ),
)
CHEN = (
    "conservation.frequency_wild",
    "conservation.frequency_mutant",
    "conservation.frequency_difference",
    "conservation.entropy_before_*",
    "conservation.entropy",
    "conservation.entropy_after_*",
    "conservation.homologs",
    "motif.deleterious_*",
    "motif.neutral_*",
    *(
        f"physicochemical.{name}_{of}"
        for name in ("mass", "pi", "hydrophobicity", "mutability")
        for of in ("wild", "mutant", "change", "context*")
    ),
    "substitution.log_ratio",
    "physicochemical.fifth",
    *HU,
)

# The tracks that the smaller models do without. Dobson's are then the paper's sets 3 and 4.
OPTIONAL_TRACKS = (("structure",), ("conservation",))
