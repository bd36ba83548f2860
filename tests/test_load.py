"""How much work one request may cause, counted and not timed."""

import threading

import pytest
from helpers import vcf

from sapannot.server import served_tracks, user_vcf
from sapannot.server.app import create_app
from sapannot.server.site import Settings, Site

DAS_FEATURES = "/das/{}/features?".format


@pytest.fixture(scope="module")
def app(annotator, tmp_path_factory):
    folder = tmp_path_factory.mktemp("load")
    (folder / "x.vcf").write_text(vcf(*(f"7 {position} A C" for position in range(1, 1001))))
    track = user_vcf.UserTrack(annotator, folder / "x.vcf", "x", [])
    return create_app(Site(annotator, [track], Settings("")))


def test_a_repeated_segment_is_worked_out_once_and_the_reply_stays_bounded(app, monkeypatch):
    calls, features = [], served_tracks.ServedTrack.das_features
    monkeypatch.setattr(
        served_tracks.ServedTrack, "das_features", lambda *a: calls.append(a) or features(*a)
    )
    for segment, count in (("7:140753336,140753336", 300), ("7:140734597,140924703", None)):
        text = (
            app.test_client()
            .get(DAS_FEATURES("sapannot_GRCh38") + f"segment={segment};" * 100)
            .text
        )
        assert text.count("<SEGMENT ") == 100
        assert text.count("<FEATURE ") == (count or text.count('<TYPE id="summary"'))
    assert len(calls) == 2


def test_overlapping_segments_may_not_pool_a_track_again_and_again(app, monkeypatch):
    monkeypatch.setattr(user_vcf, "MOST_POOLED", 10)
    ask = app.test_client().get
    assert (
        ask(DAS_FEATURES("x") + "maxbins=5;segment=7:1,500;segment=7:501,1000").status_code == 200
    )
    refusal = ask(DAS_FEATURES("x") + "maxbins=5;segment=7:1,1000;segment=7:2,1000")
    assert refusal.headers["X-DAS-Status"] == "402" and "1,000 records at most" in refusal.text


def test_heavy_requests_take_turns_and_light_ones_pass_them(app):
    turn, replies = app.extensions["sapannot_load"].heavy, []
    many = "".join(f"segment=7:{position},{position};" for position in range(1, 101))
    heavy = threading.Thread(
        target=lambda: replies.append(app.test_client().get(DAS_FEATURES("x") + many)), daemon=True
    )
    with turn:
        heavy.start()
        for path in (
            "/api/protein/BRAF",
            DAS_FEATURES("sapannot_GRCh38") + "segment=7:140734597,140924703",
        ):
            assert app.test_client().get(path).status_code == 200
        heavy.join(0.3)
        assert not replies
    heavy.join()
    assert replies[0].text.count("<FEATURE ") == 100 and not turn.locked()
    refused = app.test_client().get(DAS_FEATURES("x") + many[:-20] + ";segment=7:x")
    assert refused.status_code == 400 and not turn.locked()


def test_any_request_waits_while_the_light_turns_are_taken(app):
    turns, replies = app.extensions["sapannot_load"].light, []
    waiting = threading.Thread(
        target=lambda: replies.append(app.test_client().get("/api/sources")), daemon=True
    )
    with turns, turns, turns:
        waiting.start()
        waiting.join(0.1)
        assert not replies
    waiting.join()
    assert replies[0].status_code == 200
