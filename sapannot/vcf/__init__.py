"""Reading VCF and BCF, and splicing annotations into them."""
