import json
import os
import shutil
import subprocess
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from clients.serving import patient_file, serving
from helpers import LENGTHS, infos, vcf
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import sapannot
from sapannot.genes.codons import NO_BASE
from sapannot.genes.places import CONTIG_SHIFT, LAST_POSITION

GENOME, EXON = "sapannot_GRCh38", "7:140753275,140753393"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(patient_file(tmp_path_factory.mktemp("das"))) as server:
        yield server


@pytest.fixture(scope="module")
def older():
    return sapannot.Annotator(assembly="GRCh37")


def scored_by_vcf(run, ids):
    text = vcf(*(name.replace("-", " ") for name in ids), header=LENGTHS["GRCh38"])
    return infos(run("vcf", "-", input=text).stdout)


def test_bio_das_lite_reads_every_command_and_the_scores_of_vcf(server, run):
    script = ["perl", str(Path(__file__).parent / "clients" / "das_lite.pl")]
    if not shutil.which("perl") or subprocess.run(["perl", "-MBio::Das::Lite", "-e1"]).returncode:
        pytest.skip("needs Bio::Das::Lite, which .ci/clients installs")
    read = json.loads(subprocess.check_output([*script, f"{server.url}das/{GENOME}", EXON]))
    assert set(read["statuses"]) == {"200 OK"}
    (source,) = read["sources"][0]["source"]
    (coordinates,) = source["version"][0]["coordinates"]
    assert (source["source_uri"], coordinates["coordinates_version"]) == (GENOME, "38")
    assert GENOME in [one["source_id"] for one in read["dsns"]]
    assert {"neutral", "deleterious", "residue"} < {one["type_id"] for one in read["types"]}
    lengths = {s["segment_id"]: s["segment_stop"] for s in read["entry_points"][0]["segment"]}
    assert (lengths["7"], len(lengths)) == ("159345973", 25)
    styles = {t["type_id"]: t for c in read["stylesheet"][0]["category"] for t in c["type"]}
    assert styles["deleterious"]["glyph"][0]["box"][0]["bgcolor"].startswith("#")
    features = read["features"]
    assert len(features) > 250
    for one, info in zip(
        features, scored_by_vcf(run, [f["feature_id"] for f in features]), strict=True
    ):
        assert (one["score"], one["type"]) == (info["score"], info["class"])
        assert one["feature_label"] == info["hgvsp"]
        assert f"confidence={info['conf']}" in one["note"]
        assert one["link"][0]["href"].startswith(f"{server.url}variant/{one['feature_id']}")


@settings(max_examples=25)
@given(data=st.data())
def test_features_are_the_missense_ones_among_all_pairs_of_bases(server, older, data):
    assembly = older.assembly("GRCh37")
    exons, pick = assembly.mapper.coding_exons(assembly.scored), data.draw(st.integers(0, 200_000))
    edge = int((exons.end if data.draw(st.booleans()) else exons.start)[pick])
    assume(NO_BASE not in assembly.dna.at(np.arange(exons.start[pick], exons.end[pick])))
    contig, start = assembly.contigs[edge >> CONTIG_SHIFT], (edge & LAST_POSITION) - 7
    pairs = list(permutations("ACGT", 2))
    rows = older.score(
        f"{contig}-{at}-{r}-{a}" for at in range(start, start + 16) for r, a in pairs
    )
    found = server.das_features("sapannot_GRCh37", f"segment={contig}:{start},{start + 15}")
    expected = {row["variant"]: row["score"] for row in rows if row["score"] is not None}
    assert {f["id"]: float(f["score"]) for f in found if "confidence" in f} == expected


def test_an_unknown_codon_is_a_feature_for_its_residue(server, annotator):
    (feature,) = server.das_features(GENOME, "segment=11:89284793,89284793")
    assert (feature["type"], feature["label"]) == ("residue", "p.Arg402")
    assert (feature["start"], feature["end"]) == ("89284792", "89284794")
    near, far = (
        dict(p.split(":") for p in feature[k].split("|")) for k in ("by_one_base", "by_more_bases")
    )
    assert "His" in near and "Ala" in far and len(near | far) == 19
    rows = annotator.score(f"TYR:p.Arg402{mutant}" for mutant in near | far)
    assert [row["score"] for row in rows] == list(map(float, (near | far).values()))
    assert feature["score"] == max(near.values())


def test_an_unknown_codon_that_an_intron_cuts_has_a_feature_in_each_exon(server):
    found = server.das_features(GENOME, "segment=11:89177954,89295366")
    pieces = [int(f["end"]) - int(f["start"]) + 1 for f in found if f["label"] == "p.Gly346"]
    assert sorted(pieces) == [1, 2]
    assert len({f["label"] for f in found}) == 528 < len({f["id"] for f in found}) == len(found)


def test_protein_coordinates(server, annotator):
    found = server.das_features("sapannot_protein", "segment=P15056:600,601")
    rows = annotator.score(feature["id"] for feature in found)
    assert [float(f["score"]) for f in found] == [row["score"] for row in rows]
    assert [f["start"] for f in found] == ["600"] * 19 + ["601"] * 19
    points = server.xml("sapannot_protein/entry_points?rows=3-4")[0]
    assert (len(points), points.get("start"), points.get("total")) == (
        2,
        "3",
        str(len(annotator.pack)),
    )


def test_sources_name_their_coordinates_and_a_range_that_works(server):
    sources = {source.get("uri"): source for source in server.xml("sources")}
    assert list(sources) == [GENOME, "sapannot_GRCh37", "sapannot_protein", "patient"]
    for name in sources:
        coordinates = sources[name].find("VERSION/COORDINATES")
        assert coordinates.get("source") == ("Protein Sequence" if "prot" in name else "Chromosome")
        assert server.das_features(name, f"segment={coordinates.get('test_range')}")
    for path in (GENOME, f"{GENOME}/", f"{GENOME}/sources"):
        assert [source.get("uri") for source in server.xml(path)] == [GENOME]


def test_good_and_bad_segments_mix(server):
    query = "segment=chr7:140753336,140753336&segment=nowhere;segment=7:9,1;segment=7:1,10"
    query += ";segment=MT:20000,20001;feature_id=7-140753336-A-T;feature_id=7-140753336-C-T"
    for reply in (
        server.xml(f"{GENOME}/features?{query}"),
        server.xml(f"{GENOME}/features", method="POST", body=query),
    ):
        assert [(one.tag, one.get("id"), len(one)) for one in reply[0]] == [
            ("SEGMENT", "7", 1),
            ("UNKNOWNFEATURE", "7-140753336-C-T", 0),
            ("SEGMENT", "chr7", 3),
            ("UNKNOWNSEGMENT", "nowhere", 0),
            ("ERRORSEGMENT", "7", 0),
            ("SEGMENT", "7", 0),
            ("ERRORSEGMENT", "MT", 0),
        ]


@pytest.mark.parametrize(
    ("path", "http", "das"),
    [
        ("sources", 200, 200),
        (f"{GENOME}/dance", 400, 400),
        (f"{GENOME}/features/more", 404, 400),
        ("nothing/features?segment=1", 404, 401),
        (f"{GENOME}/features", 400, 402),
        (f"{GENOME}/features?segment=1;maxbins=0", 400, 402),
        (f"{GENOME}/features?segment=1;type=deleterious", 400, 402),
        (f"{GENOME}/features?{'segment=1;' * 101}", 400, 402),
        (f"{GENOME}/entry_points?rows=9-2", 400, 402),
        (f"{GENOME}/features?segment=1:a,b", 400, 405),
        (f"{GENOME}/sequence?segment=1:1,9", 400, 501),
    ],
)
def test_statuses_and_headers(server, path, http, das):
    headers = server.get(f"/das/{path}", http).headers
    assert (headers["X-DAS-Status"], headers["X-DAS-Version"]) == (str(das), "DAS/1.6")
    assert "features/1.1" in headers["X-DAS-Capabilities"]
    assert headers["X-DAS-Server"].startswith("sapannot/")
    assert "X-DAS-Status" in headers["Access-Control-Expose-Headers"]


def test_types_count_what_a_filter_gives(server):
    counts = {
        t.get("id"): int(t.text) for t in server.xml(f"{GENOME}/types?segment={EXON}").iter("TYPE")
    }
    assert set(counts) == {"neutral", "deleterious"}
    for name, count in counts.items():
        found = server.das_features(GENOME, f"segment={EXON};type={name};maxbins=5")
        assert [feature["type"] for feature in found] == [name] * count


@pytest.mark.parametrize(
    ("source", "segment"),
    [
        (GENOME, "7:140734597,140924703"),
        (GENOME, "17:7669609,7676594"),
        ("sapannot_protein", "P69905"),
    ],
)
def test_a_bin_has_the_worst_score_of_its_features(server, source, segment):
    every = [f for f in server.das_features(source, f"segment={segment}") if f["score"] != "-"]
    bins = server.das_features(source, f"segment={segment};maxbins=20")
    assert 2 < len(bins) <= 20
    for one in bins:
        inside = [
            f
            for f in every
            if int(one["start"]) <= int(f["start"]) < int(f["end"]) + 1 <= int(one["end"]) + 1
        ]
        assert (one["type"], one["score"]) == ("summary", max(f["score"] for f in inside))
    assert server.das_features(source, f"segment={segment};maxbins=999999")[0]["type"] != "summary"


def test_a_wide_view_is_a_named_sample_until_a_summary_is_stored(run, tmp_path, annotator):
    model = annotator.scorer.model
    model._replace(fitted={**model.fitted, "spare": {"x": np.zeros(1)}}).save(
        tmp_path / "other.sap"
    )
    options = ["--assembly", "GRCh38", "--model", tmp_path / "other.sap"]
    env = {**os.environ, "SAPANNOT_DATA": str(tmp_path)}
    with serving(*options, env=env) as server:
        sampled = server.das_features(GENOME, "segment=21;maxbins=40")
        assert server.json(f"/api/igv/{GENOME}/highest?chr=21&start=0&end=46709983") == []
    assert {f["type"] for f in sampled} == {"sample"}
    assert all(f["score"] == f["mean"] and "random" in f["about"] for f in sampled)

    run("export", "--summary", "--region", "chr21", *options, env=env)
    with serving(*options, env=env) as server:
        stored = server.das_features(GENOME, "segment=21;maxbins=40")
        assert 10 < len(stored) <= 40 and all("stored summary" in f["about"] for f in stored)
        for one in stored[:3]:
            (live,) = server.das_features(
                GENOME, f"segment=21:{one['start']},{one['end']};maxbins=1"
            )
            assert "stored" not in live["about"] and live["score"] == one["score"]
            assert float(live["mean"]) == pytest.approx(float(one["mean"]), abs=0.03)
        assert server.das_features(GENOME, "segment=22;maxbins=40")[0]["type"] == "sample"


def test_a_users_track(server, run):
    found = {f["id"]: f for f in server.das_features("patient", "segment=chr7")}
    snvs = ["7-140753336-A-T", "7-140753337-C-T", "7-140753355-C-G", "7-140753355-C-T"]
    assert list(found) == [*snvs, "7-140755000-T-<DEL>"]
    alone = [i["score"] for i in scored_by_vcf(run, snvs)]
    assert [found[name]["score"] for name in snvs[2:]] == alone[2:]
    assert {found[name]["label"] for name in snvs[:2]} == {"p.Val600Lys"}
    assert found[snvs[0]]["note"] == "shared_codon"
    assert found[snvs[0]]["name"] == '<img/src=x/onerror=window.hacked=1>"&?'
    (deletion,) = server.das_features("patient", "segment=7:140755900,140755901")
    assert (deletion["type"], deletion["end"]) == ("unclassified", "140756000")
    assert "link" not in deletion
    (pooled,) = server.das_features("patient", "segment=7;maxbins=1")
    assert (pooled["records"], pooled["score"]) == ("4", max(found[n]["score"] for n in snvs))
    (other,) = server.das_features("patient", "segment=17")
    assert other["label"] == "p.Arg175His"
