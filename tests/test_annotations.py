"""The hook for annotation plugins, `--lookup`, and tables by gene."""

import re
import tracemalloc
from pathlib import Path

import numpy as np
import pysam
import pysam.bcftools
import pytest
from helpers import BRAF, LENGTHS, body, infos, table, vcf

import sapannot
from sapannot import Annotation, AnnotationPlugin, check_annotation_plugin

KEYS = [
    '##INFO=<ID=AF,Number=A,Type=Float,Description="Frequency">',
    '##INFO=<ID=AD,Number=R,Type=Integer,Description="Reads">',
    '##INFO=<ID=CLNDN,Number=.,Type=String,Description="Diseases">',
    '##INFO=<ID=lcr,Number=0,Type=Flag,Description="Low complexity">',
]
SOURCE = [
    "chr7 1000 A C,G AF=0.1,0.25;AD=9,8,7;lcr",
    "chr7 2000 AT GT,A AF=.,1e-05",
    "chr7 117559591 TCTT T AF=0.01;CLNDN=a%3Db,c",
    "chr7 140753336 A T AF=0.5",
]
CONTIG = "##contig=<ID=chr7,length=159345973>"


def indexed(folder, records=SOURCE, header=CONTIG, bcf=False):
    (text := folder / "source.vcf").write_text(vcf(*records, header="\n".join([header, *KEYS])))
    path = folder / ("source.bcf" if bcf else "source.vcf.gz")
    pysam.bcftools.view("-Ob" if bcf else "-Oz", "-o", str(path), str(text), catch_stdout=False)
    pysam.bcftools.index("-f", str(path))
    return path


def annotated(folder, content, name="out.vcf", jobs=1, **settings):
    (folder / "in.vcf").write_text(content)
    annotator = sapannot.Annotator(plugins=sapannot.Registry(settings=settings))
    summary = annotator.annotate_vcf(folder / "in.vcf", folder / name, jobs=jobs)
    return (folder / name).read_text(), str(summary)


@pytest.mark.parametrize("bcf", [False, True])
def test_lookup_matches_normalised_alleles(tmp_path, bcf):
    lookup = [f"{indexed(tmp_path, bcf=bcf)}:AF,reads=AD,CLNDN,lcr"]
    records = "7 1000 a g,T,c AF=1;SAP_MINE=2", "7 1000 T G", "7 2000 A G", "7 2000 ATC AC"
    content = vcf(*records, "7 117559590 ATCT A", BRAF, "8 1000 A C", "other 1000 A C")
    text, summary = annotated(tmp_path, content, lookup=lookup)
    found = infos(text)
    assert [one.get("af") for one in found] == [
        "0.25,.,0.1",
        None,
        None,
        "1e-05",
        "0.01",
        "0.5",
        None,
        None,
    ]
    assert body(text)[0].endswith("AF=1;SAP_MINE=2;SAP_AF=0.25,.,0.1;SAP_READS=7,.,8;SAP_LCR=1,.,1")
    assert "SAP_CLNDN=a%3Db%2Cc" in text and "5 found in" in summary
    assert "##INFO=<ID=SAP_AF,Number=A,Type=Float," in text
    assert annotated(tmp_path, text, lookup=lookup, jobs=2)[0] == text
    assert annotated(tmp_path, text)[0] == annotated(tmp_path, content)[0]
    rows = table(annotated(tmp_path, content, "out.tsv", lookup=lookup)[0])
    assert [(row["gene"], row["af"]) for row in rows] == [("CFTR", "0.01"), ("BRAF", "0.5")]


@pytest.mark.parametrize(
    ("header", "keys", "cause"),
    [
        (LENGTHS["GRCh37"], ":AF", "not on GRCh38"),
        ("##contig=<ID=7>\n##reference=GRCh37", ":AF", "is on GRCh37"),
        (LENGTHS["GRCh38"], ":AC", "no INFO key 'AC', only AF, AD"),
        (LENGTHS["GRCh38"], "", "name the keys"),
        (LENGTHS["GRCh38"], ":score=AF", "already a column score"),
    ],
)
def test_lookup_refuses(tmp_path, header, keys, cause):
    source = indexed(tmp_path, ["7 1000 A C AF=1"], header)
    with pytest.raises(sapannot.SapannotError, match=cause):
        annotated(tmp_path, vcf(BRAF), lookup=[f"{source}{keys}"])


def test_lookup_says_when_nothing_matched(tmp_path):
    assert (
        "nothing matched"
        in annotated(tmp_path, vcf("7 5 A C"), lookup=[f"{indexed(tmp_path)}:AF"])[1]
    )


def test_a_table_by_gene_serves_every_effect(tmp_path):
    (path := tmp_path / "panel.csv").write_text(
        "Gene,Mode of inheritance,rank\ncftr,A;R,-1\nBRAF,,2\n"
    )
    content = vcf("7 117559590 ATCT A", BRAF, "11 5227002 T A")
    found = infos(annotated(tmp_path, content, table=[path])[0])
    assert [one.get("mode_of_inheritance") for one in found] == ["A;R", None, None]
    assert [one.get("rank") for one in found] == ["-1", "2", None]


def test_a_range_for_each_protein_takes_little_memory(pack, tmp_path):
    rows = (
        f"{pack.accession(p)}\t1\t{pack.lengths[p]}\t{p}" for p in range(0, pack.first_isoform, 8)
    )
    (path := tmp_path / "ranges.tsv").write_text("\n".join(["protein\tstart\tend\tn", *rows]))
    plugin = sapannot.Registry().feature("table")
    tracemalloc.start()
    values = sapannot.check_feature_plugin(
        plugin, pack.path, {"table": [path]}, [pack.accession(8)]
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert values["table.n"][0] == 8 and np.isnan(values["table.n"]).any() and peak < 50e6


def test_built_in_plugins_keep_the_contract(tmp_path):
    plugins, variants = sapannot.Registry().annotations, ["7-140753336-A-T"]
    settings = {"lookup": [f"{indexed(tmp_path)}:AF"]}
    for name, column, value in (
        ("known", "known", "pathogenic"),
        ("gene", "pli", 1),
        ("lookup", "AF", 0.5),
    ):
        assert check_annotation_plugin(plugins[name], None, settings, variants)[column] == [value]


@pytest.mark.parametrize(
    ("kind", "values", "cause"),
    [
        (
            "int",
            lambda batch: {"x": np.arange(len(batch))},
            "depends on chance or on the other rows",
        ),
        ("int", lambda batch: {"x": {0: 0.5}}, "must be whole"),
        ("text", lambda batch: {"x": {0: 5}}, "must give str"),
        ("float", lambda batch: {"x": {len(batch): 1}}, "does not fit a batch"),
        ("float", lambda batch: {"y": {}}, "none of its columns"),
        ("float", lambda batch: 1 / 0, "plugin bad: ZeroDivisionError"),
        ("flag", dict, "none of the types"),
    ],
)
def test_breaches_name_the_plugin_and_the_cause(kind, values, cause):
    class Bad(AnnotationPlugin):
        name = "bad"

        def columns(self):
            return [Annotation("x", kind, "Anything")]

        def annotate(self, batch):
            return values(batch)

    with pytest.raises(sapannot.PluginError, match=cause):
        check_annotation_plugin(Bad())


def test_the_manual_s_plugin_gets_the_places_that_it_names(tmp_path):
    manual = (Path(__file__).parent.parent / "docs" / "plugins.md").read_text()
    (file := tmp_path / "promoter.py").write_text(
        re.search(r"```python\n([^`]*class Promoter[^`]*)", manual)[1]
    )
    annotator = sapannot.Annotator(plugins=sapannot.Registry([file]))
    (tmp_path / "in.vcf").write_text(vcf("5 1295113 G A", "5 1395113 G A"))
    annotator.annotate_vcf(tmp_path / "in.vcf", tmp_path / "out.vcf")
    inside, outside = infos((tmp_path / "out.vcf").read_text())
    assert inside["promoter"] == "TERT" and outside == {}
