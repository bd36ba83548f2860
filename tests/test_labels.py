import gzip
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sapannot import DataError
from sapannot.context import Context
from sapannot.learn.labels import map_labels, merge_labels

HUMSAVAR = """\
----------------------------------------------------------------------------
Description: Human polymorphisms and disease mutations: index
Name:        humsavar.txt
----------------------------------------------------------------------------

      {0}   2
      {1}   1

Main      Swiss-Prot             AA             Type of
gene name AC         FTId        change         variant       dbSNP       Disease name
_________ __________ ___________ ______________ _____________ ___________ _____________________
A1BG      P04217     VAR_018369  p.His52Arg     {1:13} rs893184    -
TP53      P04637     VAR_005932  p.Arg175His    {0:13} rs28934578  A syndrome; type 1, mild
-         P15056     VAR_018629  p.Val600Glu    {0:13} -           A cancer [MIM:114500]
TP53      P04637     VAR_000001  p.Arg175Gly    {2:13} -           -
TP53      P04637     VAR_000002  p.Trp175Gly    {0:13} -           -

----------------------------------------------------------------------------
"""
EXPECTED = {"P04217:H52R": 0, "P04637:R175H": 1, "P15056:V600E": 1}
VCF_HEADER = """\
##fileformat=VCFv4.1
##source=ClinVar
##reference={}
##INFO=<ID=CLNSIG,Number=.,Type=String,Description="Aggregate germline classification">
##INFO=<ID=CLNSIGCONF,Number=.,Type=String,Description="Conflicting classifications">
##INFO=<ID=MC,Number=.,Type=String,Description="Molecular consequences">
##contig=<ID=7>
#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO
"""
BRAF = {"GRCh38": 140753336, "GRCh37": 140453136}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    context, path = Context(), tmp_path_factory.mktemp("labels") / "labels"

    def read(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return map_labels(context, path)

    return read


def labels_of(data):
    return dict(zip(data.batch.names(), data.labels.tolist(), strict=True))


def clinvar(*infos, assembly="GRCh38"):
    records = (f"7\t{BRAF[assembly]}\t13961\tA\tT\t.\t.\t{info}\n" for info in infos)
    return VCF_HEADER.format(assembly) + "".join(records)


@pytest.mark.parametrize("words", ["LP/P LB/B US", "Disease Polymorphism Unclassified"])
def test_humsavar_in_both_vocabularies(read, words):
    text = HUMSAVAR.format(*words.split())
    for content in (text, gzip.compress(text.replace("\n", "\r\n").encode("utf-8-sig"))):
        data = read(content)
        assert labels_of(data) == EXPECTED
        assert data.lines == {"without a definite label": [15], "wild_type_mismatch": [16]}


def test_a_damaged_humsavar_is_refused(read):
    with pytest.raises(DataError, match="line 12: 'Harmless' is no label"):
        read(HUMSAVAR.format("LP/P", "Harmless", "US"))
    with pytest.raises(DataError, match="line 13: cut short"):
        read(HUMSAVAR.format("LP/P", "LB/B", "US").partition("175His")[0])


@pytest.mark.parametrize("assembly", BRAF)
def test_clinvar_terms(read, assembly):
    terms = {
        "Pathogenic": 1,
        "Likely_pathogenic|drug_response": 1,
        "Pathogenic/Likely_pathogenic/Pathogenic,_low_penetrance|other": 1,
        "Pathogenic,_risk_factor": 1,
        "Benign/Likely_benign": 0,
        "Likely_benign": 0,
        "Uncertain_significance": None,
        "Conflicting_classifications_of_pathogenicity;CLNSIGCONF=Pathogenic(1)|Benign(1)": None,
        "Conflicting_interpretations_of_pathogenicity|risk_factor": None,
        "Likely_risk_allele": None,
        "not_provided": None,
        "A_term_of_the_future": None,
    }
    missense = "MC=SO:0001583|missense_variant,SO:0001627|intron_variant"
    others = ["CLNSIGINCL=1:Pathogenic", "CLNSIG=Benign;MC=SO:0001627|intron_variant"]
    data = read(clinvar(*(f"CLNSIG={t};{missense}" for t in terms), *others, assembly=assembly))
    assert data.labels.tolist() == [label for label in terms.values() if label is not None]
    assert set(data.batch.names()) == {"P15056:V600E"}
    assert data.unusable == {"without a definite label": 6, "without CLNSIG": 1, "not missense": 1}
    assert data.lines["not missense"] == [22]


@pytest.mark.parametrize("form", "zb")
def test_clinvar_as_bcftools_writes_it(read, form):
    text = clinvar("CLNSIG=Pathogenic").encode()
    written = subprocess.run(["bcftools", "view", f"-O{form}"], input=text, capture_output=True)
    assert labels_of(read(written.stdout)) == {"P15056:V600E": 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (clinvar("CLNSIG=1"), "line 9: CLNSIG is a number"),
        (clinvar("DP=3"), "1 without CLNSIG"),
        (clinvar("CLNSIG=Benign") + "7\t12\n", "line 10: 2 columns"),
        ("variant,label\nBRAF:V600E,maybe\n", "line 2: 'maybe' is no label"),
        ("variant,label\nBRAF:V600E,0.7\n", "line 2: '0.7' is no label"),
        ("variant,score\nBRAF:V600E,1\n", "no header row"),
        ("", "no header row"),
    ],
)
def test_bad_files_are_refused_by_cause(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


@pytest.mark.parametrize(
    "text",
    [
        "uniprot\tpos\twt\tmut\tlabel\nP04217\t52\tH\tR\t0\nP04637\t175\tR\tH\t1\n"
        "P15056\t600\tV\tE\t1\n",
        "My variants;;;;\n\nGene;Position;Wild type;Mutant;Label\r\nA1BG;52.0;His;Arg;Likely benign"
        '\r\n;;;;\r\nTP53;175;Arg;His;"Pathogenic; other"\r\nBRAF;600;Val;Glu;1,0',
        "variant,label\nA1BG p.His52Arg,neutral\nTP53:R175H,LP\n7-140753336-A-T,TRUE\n",
    ],
)
def test_tables(read, text):
    assert labels_of(read(text)) == EXPECTED


def test_unusable_rows_are_named_by_line(read):
    rows = [
        "TP53:R175H,1",
        "TP53:R175*,1",
        "what,0",
        "NOSUCH1:A2V,0",
        "TP53:A999V,0",
        "TP53:R175G,",
    ]
    assert read("\n".join(["variant,label", *rows])).lines == {
        "stop_gained": [3],
        "unreadable": [4],
        "unknown_gene": [5],
        "past_end": [6],
        "without a definite label": [7],
    }


def test_conflicts_and_one_class_are_refused(read):
    first = read("variant,label\nTP53:R175H,1\nBRAF:V600E,1\nBRAF:p.Val600Glu,1\n")
    second = read("variant,label\nP04637:R175H,0\nA1BG:H52R,0\n")
    with pytest.raises(DataError, match="must have both classes"):
        merge_labels([first])
    with pytest.raises(DataError, match="labelled both ways, such as P04637:R175H"):
        merge_labels([first, second])
    merged = merge_labels([first, second], drop_conflicts=True)
    assert labels_of(merged) == {"P15056:V600E": 1, "P04217:H52R": 0}


@given(
    st.sampled_from([HUMSAVAR.format("LP/P", "LB/B", "US"), clinvar("CLNSIG=Benign", "CLNSIG=.")]),
    st.integers(0, 400),
    st.binary(max_size=4),
)
def test_a_damaged_file_gives_labels_or_a_data_error(read, text, back, noise):
    content = text.encode()
    at = len(content) - back
    try:
        assert set(read(content[:at] + noise + content[at + 3 :]).labels) <= {0, 1}
    except DataError as error:
        assert "labels" in str(error)
