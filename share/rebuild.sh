#!/usr/bin/env bash
# Makes the embedded pack and the shipped models anew, in a checkout that is installed with
# `pip install -e '.[language]'`. It needs DIAMOND. CREDITS.md says where the files come from.
set -euo pipefail

usage() {
    cat >&2 << 'END'
Usage: share/rebuild.sh [OPTION...] DATA HOMOLOGS.fasta [JOBS [STEP...]]
  -m MODEL   the ESM-2 model; by default facebook/esm2_t30_150M_UR50D
  -d DEVICE  where it runs: cpu, cuda or mps
  -c FOLDER  where searches and embeddings are kept
  -o FOLDER  write `pack` and `models` there, and leave the embedded ones as they are
  -g FILE    only the genes whose symbols the file lists, one on each line; it needs -o
By default the steps are `genes isoforms known versions models summaries`, which keep the tracks of
the Swiss-Prot proteins. `all` has `bare tracks` for the first two, and computes those too, in days.
`recode` makes only the language and structure tracks anew; follow it with `models summaries`.
END
    exit 2
}

share=$(realpath "$(dirname "$0")")
esm=facebook/esm2_t30_150M_UR50D device=cpu cache="" out=$share only=""
while getopts m:d:c:o:g: option; do
    case $option in
        m) if [ -d "$OPTARG" ]; then esm=$(realpath "$OPTARG"); else esm=$OPTARG; fi ;;
        d) device=$OPTARG ;;
        c) mkdir -p "$OPTARG" && cache=$(realpath "$OPTARG") ;;
        o) mkdir -p "$OPTARG" && out=$(realpath "$OPTARG") ;;
        g) only=$(realpath "$OPTARG") ;;
        *) usage ;;
    esac
done
shift $((OPTIND - 1))
if [ $# -lt 2 ] || [[ $only && $out == "$share" ]]; then usage; fi
embeddable=$(realpath "$1")/embeddable external=$(realpath "$1")/external
homologs=$(realpath "$2") jobs=${3:-2} steps=${*:4}
steps=${steps:-genes isoforms known versions models summaries}
steps=${steps/#all/bare tracks known versions models summaries}
for step in $steps; do
    [[ $step =~ ^(genes|bare|isoforms|tracks|recode|adjust|known|versions|models|summaries)$ ]] || usage
done
cd "$out"
labels=("$share/humsavar.tsv.gz" "$external"/labels/clinvar_{with_peers,2025_genomic.GRCh38}.tsv.gz)

# No step may see what this user has set up.
SAPANNOT_DATA=$(mktemp -d)
export SAPANNOT_DATA
trap 'rm -r "$SAPANNOT_DATA"' EXIT

add() { sapannot build --pack pack -o pack -j "$jobs" ${cache:+--cache "$cache"} "$@"; }

# The tables of genes and proteins, cut down to the genes that are asked for.
cut_down() {
    local file keep
    for file in {refseq,gencode31}.GRCh3{7,8}.genepred mane_1.5_summary.tsv swissprot_human.fasta; do
        case $file in
            *.genepred) keep='$13 in wanted' ;;
            *.tsv) keep='FNR == 1 || $4 in wanted' ;;
            *) keep='/^>/ { gene = $0; sub(/.* GN=/, "", gene); sub(/ .*/, "", gene) } gene in wanted' ;;
        esac
        gzip -dc "$embeddable/$file.gz" | awk -F '\t' "NR == FNR { wanted[\$1]; next } $keep" "$only" - |
            gzip > "$SAPANNOT_DATA/$file.gz"
    done
}

genes() {
    local from=$embeddable
    if [ "$only" ]; then
        cut_down
        from=$SAPANNOT_DATA
    fi
    sapannot build -o new -j "$jobs" --partial --utr-bases 500 "$@" \
        --genes "$from"/{refseq,gencode31}.GRCh38.genepred.gz \
        --fasta "$embeddable/GRCh38.partial.fa.gz" \
        --genes "$from"/{refseq,gencode31}.GRCh37.genepred.gz \
        --fasta "$embeddable/GRCh37.partial.fa.gz" \
        --proteins "$from/swissprot_human.fasta.gz" \
        --mane "$from/mane_1.5_summary.tsv.gz" --hgnc "$embeddable/hgnc.tsv.gz"
    rm -rf pack
    mv new pack
}

bare() { genes --no-tracks; }

isoforms() {
    add --more-homologs "$homologs" --esm "$esm" --device "$device" --adjust-homologs "$homologs"
}

tracks() {
    add --homologs "$homologs" \
        --modified-residues "$embeddable/modified_residues.tsv.gz" \
        --domains "$embeddable/pfam_domains.tsv.gz" \
        --pfam-names "$embeddable/pfam_names.tsv.gz" \
        --interface-exons "$embeddable/interface_exons.GRCh38.tsv.gz"
    recode
}

recode() {
    add --esm "$esm" --device "$device" "${labels[@]/#/--encoder-labels=}" \
        --encoder-scans "$external/labels/mutational_scans.tsv.gz" \
        --encoder-accessibility "$external/protein/pdb_residues.tsv.gz" \
        --encoder-secondary "$external/protein/alphafold_dssp8.tsv.gz"
    adjust
}

adjust() { add --adjust-homologs "$homologs" "${labels[@]/#/--adjust-labels=}"; }

known() {
    add --constraint "$embeddable/gene_constraint.tsv.gz" \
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
    add --older-genes GRCh37 "$SAPANNOT_DATA/refseq.genepred" \
        --older-genes GRCh38 "$embeddable/gencode31.GRCh38.genepred.gz"
}

models() {
    local train=(sapannot train --pack pack -j "$jobs") predictor
    mkdir -p models
    "${train[@]}" -o models/default.sap --drop-conflicts "${labels[@]}"
    for predictor in oner tree svm umda-svm; do
        "${train[@]}" --predictor "$predictor" -o "models/$predictor.sap"
    done
    sapannot verify --renew models
}

summaries() { sapannot export --summary --pack pack --model models/default.sap -o pack -j "$jobs"; }

for step in $steps; do
    echo "rebuild: $step" >&2
    "$step"
done
sapannot verify --renew pack
