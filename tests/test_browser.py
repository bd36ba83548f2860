"""The pages, igv.js and Dalliance's parser, in headless Chromium that can reach only loopback."""

import base64
import hashlib
import shutil
import threading
from pathlib import Path

import flask
import pytest
from clients.serving import NODE_MODULES, npm_file, patient_file, serving
from werkzeug.serving import make_server

from sapannot.server.features import DELETERIOUS
from sapannot.server.pages import IGV_HASH

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)

# Whether igv.js has painted a track's canvas in some colour, or in any but grey if that is null.
PAINTED = """([name, colour]) => {
  const view = window.browser?.trackViews?.find((one) => one.track.name === name);
  const canvas = view?.viewports[0].canvas;
  if (!canvas?.width) return false;
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let count = 0;
  for (let at = 0; at < data.length; at += 4) {
    const [red, green, blue, alpha] = data.slice(at, at + 4);
    count += alpha > 0 && (colour ? `${[red, green, blue]}` === `${colour}` : red !== blue);
  }
  return count > 50;
}"""
ORANGE = list(bytes.fromhex(DELETERIOUS[1:]))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("browser")


@pytest.fixture(scope="module")
def server(folder):
    with serving(patient_file(folder), "--igv", npm_file("igv/dist/igv.min.js")) as server:
        yield server


@pytest.fixture(scope="module")
def other_site(folder):
    """The address of a static host on another origin, with `folder` and node_modules."""
    app = flask.Flask("other", static_folder=NODE_MODULES, static_url_path="/npm")
    app.get("/", endpoint="home")(lambda: "<!doctype html><link rel=icon href=data:,><div></div>")
    app.get("/<name>")(lambda name: flask.send_from_directory(folder, name, mimetype="text/plain"))
    host = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=host.serve_forever).start()
    yield f"http://127.0.0.1:{host.port}/"
    host.shutdown()


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium, which .ci/clients installs")
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
    with playwright.sync_playwright() as driver:
        flags = ["--disable-background-networking", *offline]
        yield driver.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def page(browser):
    page, problems = browser.new_page(viewport={"width": 1200, "height": 900}), []
    page.on("pageerror", problems.append)
    page.on("request", lambda r: r.url.startswith("http://127.0.0.1") or problems.append(r.url))
    yield page
    page.close()
    assert not problems


def search(page, server, text):
    page.goto(server.url)
    page.get_by_role("searchbox").fill(text)
    page.keyboard.press("Enter")


def test_search_for_a_gene_and_open_a_variant_from_its_heat_map(page, server, annotator):
    search(page, server, "braf")
    canvas = page.locator("#map")
    expect(canvas).to_have_attribute("data-shown", "1-766")
    expect(page.locator("#about")).to_contain_text("predicted from sequence")
    expect(page.locator("#about")).to_contain_text("a whole exon is marked")
    expect(page.locator("#yours tbody tr")).to_have_count(4)
    expect(page.locator("#yours")).to_contain_text("<img/src=x")
    page.get_by_label("Go to residue").fill("600")
    page.keyboard.press("Enter")
    expect(canvas).to_have_attribute("data-shown", "570-629")
    # The last row is glutamate's, and the cells start after the labels.
    cell = {"x": 138 + (canvas.bounding_box()["width"] - 138) * 30.5 / 60, "y": 350}
    score = f"{annotator.score('BRAF:V600E')[0]['score']:.3f}"
    canvas.hover(position=cell)
    expect(page.locator("#tip")).to_contain_text(f"V600E: {score}")
    canvas.click(position=cell)
    expect(page.locator("h1")).to_contain_text("BRAF p.Val600Glu")
    expect(page.locator("#score")).to_have_text(score)
    expect(page.locator(".lines")).to_contain_text("BLOSUM62")


def test_titin_is_drawn_whole(page, server):
    search(page, server, "TTN")
    expect(page.locator("#map")).to_have_attribute("data-shown", "1-34350")
    page.get_by_label("Zoom in").click()
    expect(page.locator("#map")).to_have_attribute("data-shown", "8589-25763")


def test_igv_draws_the_tracks_and_shows_a_vcfs_text_as_text(page, server):
    search(page, server, "chr7:140753336")
    for track in (["Highest score", ORANGE], ["Possible missense", None], ["Genes", None]):
        page.wait_for_function(PAINTED, arg=track, polling=200)
    page.wait_for_function(PAINTED, arg=["patient", None], polling=200)
    track = page.locator(".igv-viewport", has_text="patient")
    track.click(position={"x": track.bounding_box()["width"] / 2, "y": 15})
    expect(page.get_by_text("<img/src=x/onerror")).to_be_visible()
    link = page.get_by_role("link", name="Explanation")
    expect(link).to_have_attribute("href", f"{server.url}variant/7-140753336-A-T?assembly=GRCh38")


def test_the_pinned_hash_is_that_of_npms_igv():
    digest = hashlib.sha384(npm_file("igv/dist/igv.min.js").read_bytes()).digest()
    assert f"sha384-{base64.b64encode(digest).decode()}" == IGV_HASH


def test_igv_on_another_site_draws_an_export_and_the_live_vcf(
    page, server, other_site, folder, run
):
    run("export", "-o", folder, "--gene", "BRAF")
    page.goto(other_site)
    page.add_script_tag(url="npm/igv/dist/igv.min.js")
    page.evaluate(
        """async (live) => {
          const config = await (await fetch("GRCh38.igv.json")).json();
          const moved = { name: "live", url: live, indexURL: `${live}.tbi` };
          config.tracks.push({ ...config.tracks.at(-1), ...moved });
          config.locus = "chr7:140753300-140753400";
          window.browser = await igv.createBrowser(document.querySelector("div"), config);
        }""",
        f"{server.url}tracks/sapannot_GRCh38.vcf.gz",
    )
    for name in ("Highest score", "sapannot_GRCh38", "live"):
        page.wait_for_function(PAINTED, arg=[name, ORANGE], polling=200)


def test_dalliance_reads_the_features_from_another_origin(page, server, other_site, annotator):
    npm_file("dalliance/js/das.js")
    page.goto(other_site)
    for name in ("utils", "color", "das"):
        page.add_script_tag(url=f"npm/dalliance/js/{name}.js")
    script = (Path(__file__).parent / "clients" / "dalliance.js").read_text()
    where = [f"{server.url}das/sources", "sapannot_GRCh38", ["7", 140753275, 140753393]]
    read = page.evaluate(script, where)
    assert read["coords"] == [{"auth": "GRCh", "taxon": "9606", "version": "38"}]
    assert {"BOX", "HISTOGRAM"} < {one["style"]["glyph"] for one in read["styles"]}
    rows = annotator.score(feature["id"] for feature in read["features"])
    assert len(rows) > 250
    for feature, row in zip(read["features"], rows, strict=True):
        assert (float(feature["score"]), feature["type"]) == (row["score"], row["class"])
        assert feature["min"] == int(row["variant"].split("-")[1]) and feature["links"]

    assert "patient" not in read["names"]
    with pytest.raises(playwright.Error, match="Failed to fetch"):
        page.evaluate("(url) => fetch(url)", f"{server.url}tracks/patient.vcf.gz")
