#!/usr/bin/env bash
# Makes the embedded pack and the shipped models anew, in a checkout that is installed with
# `pip install -e '.[language]'`. It needs DIAMOND. CREDITS.md says where the files come from.
# Usage: share/rebuild.sh DATA HOMOLOGS.fasta [JOBS]
set -euo pipefail
embeddable=$(realpath "$1")/embeddable external=$(realpath "$1")/external
homologs=$(realpath "$2") jobs=${3:-2}
cd "$(dirname "$0")"
labels=(humsavar.tsv.gz "$external"/labels/clinvar_{with_peers,2025_genomic.GRCh38}.tsv.gz)

rm -r pack
sapannot build -o pack -j "$jobs" --embedded-sources "$embeddable" --homologs "$homologs" \
    --modified-residues "$embeddable/modified_residues.tsv.gz" \
    --domains "$embeddable/pfam_domains.tsv.gz" \
    --pfam-names "$embeddable/pfam_names.tsv.gz" \
    --interface-exons "$embeddable/interface_exons.GRCh38.tsv.gz"

# More known codons make more of the genomic labels usable. They stay out of the pack.
SAPANNOT_DATA=$(mktemp -d)
export SAPANNOT_DATA
sapannot setup --cds "$external/genome/ensembl110_cds.partial.fa.gz"
sapannot setup --fasta "$external/genome/GRCh38.chr21.fa.gz"

sapannot build --pack pack -o pack -j "$jobs" --esm facebook/esm2_t30_150M_UR50D \
    "${labels[@]/#/--encoder-labels=}" \
    --encoder-scans "$external/labels/mutational_scans.tsv.gz" \
    --encoder-accessibility "$external/protein/pdb_residues.tsv.gz" \
    --encoder-secondary "$external/protein/alphafold_dssp8.tsv.gz"
sapannot train -o models/default.sap -j "$jobs" --drop-conflicts "${labels[@]}"
rm -r "$SAPANNOT_DATA"

# The rest must see the pack's own codons alone.
mkdir "$SAPANNOT_DATA"
for predictor in oner tree svm umda-svm; do
    sapannot train --predictor "$predictor" -o "models/$predictor.sap" -j "$jobs"
done
sapannot export --summary -o pack -j "$jobs"
rmdir "$SAPANNOT_DATA"
