// Starts igv.js, in the server's genome view and in the page of an export.
const CONTROLS = { showSVGButton: false, showSampleNameButton: false, showIdeogram: false };
// igv.js's own colours for bases set red against green.
const BASES = { A: "#009e73", C: "#0072b2", G: "#e6b800", T: "#cc79a7" };
// igv.js cuts a long row of a pop-up short, and its pop-ups and its bar are wider than a phone.
const STYLE = `
  .igv-ui-popover > div:last-child { max-width: min(420px, 100vw - 110px) !important; max-height: none !important; padding: 4px; line-height: 1.45; }
  .igv-ui-popover > div:last-child > div { white-space: normal !important; overflow-wrap: anywhere; }
  .igv-track-label { line-height: 1.3; }
  @media (max-width: 760px) {
    .igv-logo, .igv-current-genome, .igv-chromosome-select-widget-container, .igv-windowsize-panel-container,
    .igv-navbar-toggle-button-container { display: none !important; }
    .igv-search-container { width: min(240px, 100vw - 130px) !important; }
    .igv-zoom-in-notice-container { margin-top: 28px; white-space: nowrap; }
  }`;

function explain(id, error) {
  const note = document.getElementById(id);
  note.querySelector("samp")?.replaceChildren(error.message ?? error);
  note.hidden = false;
}

// `configure` gives the configuration, and `moved` is told of each new locus.
export async function startViewer(configure, locus, moved) {
  const view = document.getElementById("genome");
  if (!window.igv) return explain("no-igv");
  try {
    const browser = await igv.createBrowser(view, { ...await configure(), ...CONTROLS, nucleotideColors: BASES, locus });
    view.shadowRoot.append(Object.assign(document.createElement("style"), { textContent: STYLE }));
    browser.on("locuschange", ([{ chr, start, end }]) => moved(`${chr}:${Math.max(Math.round(start), 0) + 1}-${Math.round(end)}`));
    return window.browser = browser;
  } catch (error) {
    explain("no-tracks", error);
  }
}
