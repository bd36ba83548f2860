"""The pages, igv.js and Dalliance's parser, in headless Chromium that can reach only loopback."""

import re
import shutil
import threading
from pathlib import Path

import flask
import pytest
from clients.serving import NODE_MODULES, PATIENT, npm_file, patient_file, serving
from helpers import vcf
from werkzeug.serving import make_server

from sapannot.genes.places import place_of
from sapannot.tracks import colours
from sapannot.tracks.browsers import IGV_URL
from sapannot.tracks.saturation import coding_blocks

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
ORANGE = list(bytes.fromhex(colours.DELETERIOUS[1:]))
# The colour that a track has in its top row at a position, once it is drawn for the present scale.
TOP_COLOUR = """([name, position]) => {
  const [view] = window.browser?.trackViews.find((one) => one.track.name === name).viewports ?? [];
  const drawn = view?.canvas?._data;
  if (!drawn || view.needsRepaint() || view.loading) return null;
  const x = (position - 0.5 - drawn.bpStart) / drawn.bpPerPixel;
  const [red, green, blue, alpha] = drawn.context.getImageData(x, 32, 1, 1).data;
  return alpha && `#${(1 << 24 | red << 16 | green << 8 | blue).toString(16).slice(1)}`;
}"""
CELL_COLOUR = """(canvas, { x, y }) =>
  [...canvas.getContext("2d").getImageData(x - 5, y - 5, 1, 1).data.slice(0, 3)]"""
ROWS, V600E = "GAVLIMFWYCPSTNQHKRDE", 140_753_336
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("browser")


@pytest.fixture(scope="module")
def server(folder, annotator):
    """`dense` has a record every 700 bases around BRAF, as a whole genome has."""
    assembly = annotator.assembly("GRCh38")
    coding, origin = coding_blocks(assembly), place_of(assembly.contig_number("7"), 0)
    everywhere = range(origin + 130_000_000, origin + 146_000_000, 700)
    silent = [
        f"7 {at - origin} A C" for at in everywhere if not coding.within(at - 9, at + 9).bases
    ]
    (folder / "dense.vcf").write_text(vcf(*silent, f"7 {V600E} A T", f"7 {V600E} A AC"))
    (folder / "sparse.vcf").write_text(vcf(*silent[::10], f"7 {V600E} A T", "7 140753337 C T"))
    hg19 = "##contig=<ID=chr7,length=159138663>\n##contig=<ID=chrM,length=16571>"
    (folder / "hg19.vcf").write_text(vcf("chrM 8994 T G", header=hg19))
    files = [
        patient_file(folder),
        *(folder / f"{name}.vcf" for name in ("dense", "sparse", "hg19")),
    ]
    with serving(*files, "--igv", npm_file("igv/dist/igv.min.js")) as server:
        yield server


@pytest.fixture(scope="module")
def other_site(folder, run):
    """The address of a static host on another origin, with an export and node_modules."""
    run("export", patient_file(folder), "-o", folder / "export", "--gene", "BRAF")
    app = flask.Flask("other", static_folder=NODE_MODULES, static_url_path="/npm")
    app.get("/", endpoint="home")(lambda: "<!doctype html><link rel=icon href=data:,><div></div>")

    @app.get("/<name>")
    def file(name):
        kind = "text/html" if name.endswith(".html") else "text/plain"
        return flask.send_from_directory(folder / "export", name, mimetype=kind)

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
def page(browser, request):
    page = browser.new_page(
        **getattr(request, "param", {"viewport": {"width": 1200, "height": 900}})
    )
    problems, allowed = [], ("http://127.0.0.1", IGV_URL)
    page.on("pageerror", problems.append)
    page.on("request", lambda r: r.url.startswith(allowed) or problems.append(r.url))
    yield page
    page.close()
    assert not problems


def cell(page, position, letter, left=138):
    """The middle of a cell on the heat map of a protein that has variants."""
    canvas = page.locator("#map")
    first, last = map(int, canvas.get_attribute("data-shown").split("-"))
    width = (canvas.bounding_box()["width"] - left) / (last - first + 1)
    return {"x": left + width * (position - first + 0.5), "y": 58 + 15 * (ROWS.index(letter) + 0.5)}


def top_colour(page, track, position):
    return page.wait_for_function(TOP_COLOUR, arg=[track, position], polling=50).json_value()


def click_track(page, name, y=32, **options):
    track = page.locator(".igv-viewport", has_text=name)
    track.click(position={"x": track.bounding_box()["width"] / 2, "y": y}, **options)


def shown_locus(page):
    page.wait_for_function("() => window.browser", polling=50)
    return page.locator(".igv-search-input").input_value().replace(",", "")


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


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
    expect(page.locator("#yours tbody tr")).to_have_count(8)
    expect(page.locator("#yours")).to_contain_text("<img/src=x")
    page.get_by_label("Go to residue").fill("600")
    page.keyboard.press("Enter")
    expect(canvas).to_have_attribute("data-shown", "570-629")
    score = f"{annotator.score('BRAF:V600E')[0]['score']:.3f}"
    assert max(canvas.evaluate(CELL_COLOUR, cell(page, 590, "V"))) < 40
    canvas.hover(position=cell(page, 600, "E"))
    expect(page.locator("#tip")).to_contain_text(f"V600E: {score}")
    pfam = page.get_by_role("link", name="PF07714")
    expect(pfam).to_have_attribute("href", re.compile("/pfam/PF07714/$"))
    canvas.click(position=cell(page, 600, "E"))
    expect(page.locator("h1")).to_contain_text("BRAF p.Val600Glu")
    expect(page.locator("#score")).to_have_text(score)
    expect(page.locator(".lines")).to_contain_text("BLOSUM62")
    page.go_back()
    expect(canvas).to_have_attribute("data-shown", "570-629")
    expect(page.locator("#reading")).to_contain_text(f"V600E: {score}")


def test_the_keys_move_a_cursor_whose_place_outlives_a_reload_and_the_assembly(page, server):
    page.goto(f"{server.url}protein/BRAF?at=599&to=D")
    canvas, reading = page.locator("#map"), page.locator("#reading")
    expect(reading).to_contain_text("T599D")
    pictures = set()
    for key in ("ArrowRight", "ArrowDown", "ArrowUp", "ArrowDown", "+"):
        pictures.add(canvas.evaluate("(canvas) => canvas.toDataURL()"))
        canvas.press(key)
    # The cursor has been on three cells.
    assert len(pictures) == 3
    expect(page).to_have_url(f"{server.url}protein/BRAF?at=600&to=E&view=585-614")
    page.reload()
    expect(canvas).to_have_attribute("data-shown", "585-614")
    page.get_by_label("Assembly").select_option("GRCh37")
    expect(page.locator("h1")).to_contain_text("7:1404")
    expect(canvas).to_have_attribute("data-shown", "585-614")
    expect(reading).to_contain_text("V600E")
    canvas.press("Enter")
    expect(page).to_have_url(re.compile("V600E.assembly=GRCh37"))


@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_on_a_phone_all_fits_and_a_tap_reads_a_score_first(page, server):
    page.goto(f"{server.url}protein/BRAF")
    canvas = page.locator("#map")
    expect(canvas).to_have_attribute("data-shown", "1-766")
    box = canvas.bounding_box()
    assert box["x"] + box["width"] <= 390 and fits_the_screen(page)
    canvas.tap(position=cell(page, 600, "K", left=16))
    expect(canvas).to_have_attribute("data-shown", re.compile(r"5[89]\d-6[01]\d"))
    canvas.tap(position=cell(page, 600, "E", left=16))
    expect(page.locator("#reading")).to_contain_text(re.compile(r"V600E: 0\.\d{3}"))
    assert "/protein/" in page.url
    canvas.tap(position=cell(page, 600, "E", left=16))
    expect(page.locator("h1")).to_contain_text("p.Val600Glu")
    assert fits_the_screen(page)
    page.get_by_role("link", name="Genome view").tap()
    assert shown_locus(page) and fits_the_screen(page)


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
    click_track(page, "patient")
    expect(page.get_by_text("<img/src=x/onerror")).to_be_visible()
    rows = page.locator(".igv-ui-popover span")
    assert rows.all_inner_texts()[:4] == ["Score", "Class", "Gene", "Protein change"]
    # A row that its section cuts off is "visible" too.
    rows.last.evaluate("(row) => scrollBy(0, row.getBoundingClientRect().top - 300)")
    expect(rows.last).to_be_in_viewport(ratio=0.9)
    link = page.get_by_role("link", name="Explanation")
    expect(link).to_have_attribute("href", f"{server.url}variant/7-140753336-A-T?assembly=GRCh38")


def test_the_worst_variant_is_on_top_in_a_whole_chromosome(page, server, annotator):
    page.goto(f"{server.url}genome?locus=7")
    worst = max(row["score"] for row in annotator.score(["BRAF:V600E", "BRAF:V600M"]))
    assert top_colour(page, "sparse", V600E) == colours.on_white(worst)
    assert top_colour(page, "dense", V600E) == colours.TRUNCATING


def test_bins_of_a_whole_genome_give_way_to_variants_when_the_mouse_zooms_in(page, server):
    page.goto(f"{server.url}genome?locus=7:{V600E - 4_000_000}-{V600E + 4_000_000}")
    labels = """() => window.browser.trackViews.find((one) => one.track.name === "dense")
      .viewports[0].cachedFeatures.map((one) => one.drawn.label)"""
    assert top_colour(page, "dense", V600E) and not any(page.evaluate(labels))
    click_track(page, "dense", 75, click_count=2)
    expect(page.locator(".igv-windowsize-panel-container")).to_have_text(re.compile("^4"))
    assert top_colour(page, "dense", V600E) and "Val600Glu" in page.evaluate(labels)


def test_the_genome_view_keeps_its_place(page, server):
    page.goto(f"{server.url}genome?locus=7:{V600E - 200}-{V600E + 199}")
    assert shown_locus(page)
    page.locator(".igv-zoom-widget > div").last.click()
    expect(page).to_have_url(re.compile(f"locus={(locus := f'7:{V600E - 100}-{V600E + 99}')}"))
    page.reload()
    assert shown_locus(page) == locus
    page.get_by_label("Assembly").select_option("GRCh37")
    expect(page.locator("h1")).to_contain_text("GRCh37")
    assert shown_locus(page) == "7:140453036-140453235"
    expect(page.locator(".igv-current-genome")).to_have_text("GRCh37")
    page.go_back()
    expect(page.get_by_label("Assembly")).to_have_value("GRCh38")
    assert shown_locus(page) == locus


def test_hg19s_mitochondrion_is_drawn(page, server):
    page.goto(f"{server.url}genome?assembly=hg19&locus=chrM:8994")
    assert top_colour(page, "hg19", 8994) != colours.GREY
    page.wait_for_function(PAINTED, arg=["Genes", None], polling=50)


def test_a_configuration_that_cannot_be_fetched_is_explained(page, server):
    page.route("**/*.igv.json", lambda route: route.fulfill(status=502))
    page.goto(f"{server.url}genome")
    expect(page.get_by_role("alert")).to_contain_text("could not be loaded (status 502)")


def test_an_exports_page_opens_on_its_gene_with_npms_igv_under_the_pinned_hash(page, other_site):
    script, anyone = (
        npm_file("igv/dist/igv.min.js").read_bytes(),
        {"Access-Control-Allow-Origin": "*"},
    )
    answer = {"headers": anyone, "content_type": "text/javascript"}
    page.route(IGV_URL, lambda route: route.fulfill(body=script + b"\n", **answer), times=1)
    page.goto(f"{other_site}index.html")
    expect(page.get_by_role("alert")).to_contain_text("igv.js could not be loaded")
    page.route(IGV_URL, lambda route: route.fulfill(body=script, **answer))
    page.reload()
    contig, start, end = re.split("[:-]", shown_locus(page))
    assert contig == "chr7" and int(end) - 300_000 < int(start) < V600E < int(end)
    page.wait_for_function(PAINTED, arg=["Highest score", ORANGE], polling=50)

    page.goto(f"{other_site}index.html?locus=chr7:{V600E - 20}-{V600E + 20}")
    page.wait_for_function(PAINTED, arg=["patient", ORANGE], polling=50)
    click_track(page, "patient", 14)
    expect(page.locator(".igv-ui-popover")).to_contain_text("Protein change p.Val600Lys")
    expect(page.locator(".igv-ui-popover")).to_contain_text("<img/src=x/onerror")
    assert not page.locator(".igv-ui-popover img").count()


def test_igv_on_another_site_draws_an_export_and_the_live_vcf(page, server, other_site):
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


def test_a_ranked_list_keeps_its_view_and_leads_to_the_variant(page, server):
    page.goto(server.url)
    page.get_by_text("Your variants in patient").click()
    rows = page.locator(".shortlist tbody tr")
    expect(rows).to_have_count(5)
    page.get_by_label("Filter the list").fill("tp53")
    expect(rows).to_have_count(1)
    expect(page.locator("#download")).to_have_attribute("href", re.compile(r"\.tsv\?q=tp53$"))
    page.get_by_role("link", name="p.Arg175His").click()
    expect(page.locator("#known")).to_have_text("pathogenic")
    page.go_back()
    expect(rows).to_have_count(1)


@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_the_report_is_one_page_to_sort_and_filter(page, other_site, folder, run):
    markup = "</script><img/src=x/onerror=window.hacked=1>"
    (folder / "case.vcf").write_text(PATIENT.replace("SECRET_SAMPLE", markup))
    run("report", folder / "case.vcf", "-o", folder / "export" / "case.html")
    requests = []
    page.on("request", requests.append)
    page.goto(f"{other_site}case.html")
    genes = page.locator("td.gene")
    for _ in ("ascending", "descending"):
        page.locator("th.gene button").click()
    expect(genes).to_have_text(["TP53", *["BRAF"] * 4])
    page.get_by_label("Filter the list").fill("140753336")
    expect(genes).to_have_count(1)
    page.get_by_role("button", name="Details").click()
    for text in ("1/1", markup, "<img/src=x", "conserved"):
        expect(page.locator(".details")).to_contain_text(text)
    assert len(requests) == 1 and not page.evaluate("window.hacked")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
