#!/usr/bin/env bash
# Makes the embedded pack and the shipped models anew, in a checkout that is installed with
# `pip install -e '.[language]'`. It needs DIAMOND. CREDITS.md says where the files come from.
# Usage: share/rebuild.sh DATA HOMOLOGS.fasta [JOBS [STEP...]]
# By default the steps are `genes isoforms known versions models summaries`, which keep the tracks
# of the Swiss-Prot proteins. With `bare tracks` for the first two it computes those too, in days.
set -euo pipefail
embeddable=$(realpath "$1")/embeddable external=$(realpath "$1")/external
homologs=$(realpath "$2") jobs=${3:-2} steps=${*:4}
cd "$(dirname "$0")"
labels=(humsavar.tsv.gz "$external"/labels/clinvar_{with_peers,2025_genomic.GRCh38}.tsv.gz)
esm=facebook/esm2_t30_150M_UR50D

# No step may see what this user has set up.
SAPANNOT_DATA=$(mktemp -d)
export SAPANNOT_DATA
trap 'rm -r "$SAPANNOT_DATA"' EXIT

genes() {
    sapannot build -o new -j "$jobs" --partial --utr-bases 500 "$@" \
        --genes "$embeddable"/{refseq,gencode31}.GRCh38.genepred.gz \
        --fasta "$embeddable/GRCh38.partial.fa.gz" \
        --genes "$embeddable"/{refseq,gencode31}.GRCh37.genepred.gz \
        --fasta "$embeddable/GRCh37.partial.fa.gz" \
        --proteins "$embeddable/swissprot_human.fasta.gz" \
        --mane "$embeddable/mane_1.5_summary.tsv.gz" --hgnc "$embeddable/hgnc.tsv.gz"
    rm -r pack
    mv new pack
}

bare() { genes --no-tracks; }

isoforms() {
    sapannot build --pack pack -o pack -j "$jobs" --more-homologs "$homologs" --esm "$esm"
}

tracks() {
    sapannot build --pack pack -o pack -j "$jobs" --homologs "$homologs" \
        --modified-residues "$embeddable/modified_residues.tsv.gz" \
        --domains "$embeddable/pfam_domains.tsv.gz" \
        --pfam-names "$embeddable/pfam_names.tsv.gz" \
        --interface-exons "$embeddable/interface_exons.GRCh38.tsv.gz"
    sapannot build --pack pack -o pack -j "$jobs" --esm "$esm" \
        "${labels[@]/#/--encoder-labels=}" \
        --encoder-scans "$external/labels/mutational_scans.tsv.gz" \
        --encoder-accessibility "$external/protein/pdb_residues.tsv.gz" \
        --encoder-secondary "$external/protein/alphafold_dssp8.tsv.gz"
}

known() {
    sapannot build --pack pack -o pack --constraint "$embeddable/gene_constraint.tsv.gz" \
        --known-clinvar "$embeddable/known_clinvar.GRCh38.tsv.gz" 2024-12-15 \
        --known-uniprot "$embeddable/known_uniprot.tsv.gz" undated
}

# RefSeq's transcripts of about 2012 come as BED12, which awk turns into genePred.
versions() {
    gzip -dc "$embeddable/refseq_cds.partial.hg19.bed.gz" | awk -v OFS='\t' '{
        split($11, sizes, ","); split($12, offsets, ","); starts = ends = ""
        for (i = 1; i <= $10; i++) {
            starts = starts ($2 + offsets[i]) ","; ends = ends ($2 + offsets[i] + sizes[i]) ","
        }
        print $4, $1, $6, $2, $3, $7, $8, $10, starts, ends
    }' > "$SAPANNOT_DATA/refseq.genepred"
    sapannot build --pack pack -o pack --older-genes GRCh37 "$SAPANNOT_DATA/refseq.genepred" \
        --older-genes GRCh38 "$embeddable/gencode31.GRCh38.genepred.gz"
}

models() {
    sapannot train -o models/default.sap -j "$jobs" --drop-conflicts "${labels[@]}"
    for predictor in oner tree svm umda-svm; do
        sapannot train --predictor "$predictor" -o "models/$predictor.sap" -j "$jobs"
    done
}

summaries() { sapannot export --summary -o pack -j "$jobs"; }

for step in ${steps:-genes isoforms known versions models summaries}; do
    "$step"
done
sapannot verify --renew pack
