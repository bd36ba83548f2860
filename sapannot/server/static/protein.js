// The protein page: loads its data, and keeps the address and the text in step with the heat map.
// Text goes in only as text.
import { flush, remember } from "./address.js";
import { HeatMap, ORDER, shade } from "./heatmap.js";
import { effectWords, element, scoreText } from "./list/shortlist.js";
import { listenToKeys, listenToPointer } from "./map_input.js";

const MOST_ROWS = 200, MOST_RANGES = 4;
const byId = (id) => document.getElementById(id);
const { root, accession, assembly } = byId("protein").dataset;
const variantPage = (name, on) => `${root}variant/${encodeURIComponent(name)}?assembly=${encodeURIComponent(on)}`;

async function load(path) {
  const reply = await fetch(`${root}api/protein/${encodeURIComponent(accession)}${path}`);
  const content = await reply.json();
  if (!reply.ok) throw new Error(content.error);
  return content;
}

function listVariants(variants, complete) {
  const worst = variants.toSorted((a, b) => a.tier - b.tier || (b.score_max ?? 1) - (a.score_max ?? 1)).slice(0, MOST_ROWS);
  byId("count").textContent = `${complete ? "" : "At least "}${variants.length ? variants.length.toLocaleString("en") : "None"} in this protein`
    + (worst.length < variants.length ? `; these are the ${MOST_ROWS} that rank first.` : ".");
  byId("yours").querySelector("table").hidden = !variants.length;
  byId("yours").querySelector("tbody").append(...worst.map((one) => {
    const swatch = element("i", { className: "swatch", style: `background: ${shade(1000 * one.score_max)}` });
    const link = element("a", { href: variantPage(one.variant, one.assembly) }, one.variant.slice(0, 40));
    const cells = [
      [link, " ", element("span", { className: "small" }, one.name ?? "")],
      [element("a", { href: `?assembly=${encodeURIComponent(assembly)}&at=${one.position}` }, one.position)],
      [one.hgvsp ?? one.candidates?.replace(/:[\d.]+/g, "").replaceAll("|", " or ") ?? one.hgvsc ?? "",
        one.protein !== accession && element("span", { className: "small" }, ` on ${one.refseq ?? one.transcript}`)],
      [effectWords(one.effect)],
      scoreText(one) ? [swatch, scoreText(one)] : [],
      [element("span", { className: one.class ?? "" }, one.class ?? ""), " ", one.known && element("span", { className: "tag" }, `known: ${one.known}`)],
      [one.track],
    ];
    return element("tr", {}, ...cells.map((children) => element("td", {}, ...children)));
  }));
}

// The ranges of a lane whose labels have pages of their own, such as Pfam's domains.
function listLinked(lane) {
  const found = new Map();
  for (const { start, end, label, name } of lane.ranges) {
    label.split("|").forEach((id, at) => {
      const { ranges } = found.get(id) ?? found.set(id, { title: name?.split("|")[at] ?? id, ranges: [] }).get(id);
      // A range ends wherever another begins to overlap it.
      if (ranges.at(-1)?.[1] === start - 1) ranges.at(-1)[1] = end;
      else ranges.push([start, end]);
    });
  }
  if (!found.size) return;
  byId("domains").hidden = false;
  byId("domains").append(element("b", {}, lane.title), ...[...found].map(([id, { title, ranges }]) => {
    const link = element("a", { href: lane.link.replace("{}", encodeURIComponent(id)) }, title === id ? id : `${title} (${id})`);
    const where = ranges.length > MOST_RANGES ? `in ${ranges.length} places` : ranges.map((ends) => ends.join("–")).join(", ");
    return element("span", {}, " ", link, ` ${where}`);
  }));
}

function scoreOf(protein, { at, mutant }) {
  return protein.score_thousandths[at][protein.amino_acids.indexOf(mutant)] ?? null;
}

// The page of a cell, unless that is the wild type or only a residue is meant.
function pageOf({ sequence }, { at, mutant }) {
  return mutant && mutant !== sequence[at] ? variantPage(`${accession}:${sequence[at]}${at + 1}${mutant}`, assembly) : null;
}

// Lines of text, of which the first names the cell.
function describe({ protein, variants }, cell) {
  const { at, mutant, lane } = cell, site = `${protein.sequence[at]}${at + 1}`, score = scoreOf(protein, cell);
  const change = `${site}${mutant}: ${score === null ? "no score" : (score / 1000).toFixed(3)}`;
  const lines = [!mutant ? site : mutant === protein.sequence[at] ? `${site}: the wild type` : change];
  if (lane) {
    const range = lane.ranges?.find((one) => one.start <= at + 1 && at < one.end);
    const value = lane.values ? lane.values[at] : range?.name ?? range?.label;
    lines.push(`${lane.title}${lane.caveat ? ` (${lane.caveat})` : ""}: ${String(value ?? "none known").replaceAll("|", ", ")}`);
  }
  const yours = variants.filter((one) => one.position === at + 1).slice(0, 5);
  return [...lines, ...yours.map((one) => `${one.track}: ${one.variant.slice(0, 40)} ${one.hgvsp ?? ""}`)];
}

function choose(map, cell) {
  const [title, ...rest] = describe(map, cell), href = pageOf(map.protein, cell);
  const link = href ? [element("a", { href }, "See the evidence"), " "] : [];
  byId("reading").replaceChildren(element("b", {}, title), " ", ...link, element("span", { className: "small" }, rest.join("; ")));
  map.choose(cell);
}

function hover(map, cell, event) {
  const tip = byId("tip");
  tip.hidden = !cell;
  if (!cell) return;
  tip.textContent = describe(map, cell).join("\n");
  tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
  tip.style.top = `${event.clientY + 14}px`;
}

// The address has the chosen residue as `at`, its new residue as `to`, and the range as `view`.
function followAddress(map) {
  const given = new URLSearchParams(location.search), at = Number(given.get("at")) - 1;
  const [, first, last] = /^(\d{1,9})-(\d{1,9})$/.exec(given.get("view")) ?? [];
  if (Number.isInteger(at) && map.holds(at)) {
    choose(map, { at, mutant: [...ORDER].find((letter) => letter === given.get("to")) });
    map.centre(at, map.closeUp);
  }
  if (first) map.show(first - 1, last - first + 1);
  map.onchange = () => {
    const { chosen, inView, length, canvas } = map, view = chosen || inView < length ? canvas.dataset.shown : null;
    remember({ at: chosen && chosen.at + 1, to: chosen?.mutant ?? null, view });
  };
}

function listen(map) {
  const actions = {
    choose: (cell) => choose(map, cell),
    hover: (cell, event) => hover(map, cell, event),
    open(cell) {
      flush();
      if (pageOf(map.protein, cell)) location = pageOf(map.protein, cell);
    },
  };
  listenToPointer(map, actions);
  listenToKeys(map, actions);
  byId("in").onclick = () => map.zoom(0.5);
  byId("out").onclick = () => map.zoom(2);
  byId("all").onclick = () => map.show(0, map.length);
  byId("jump").onsubmit = (event) => {
    event.preventDefault();
    if (!event.target.at.value) return;
    choose(map, { at: event.target.at.value - 1 });
    map.centre(map.chosen.at, map.closeUp);
    map.canvas.focus({ preventScroll: true });
  };
  addEventListener("resize", () => map.draw());
}

try {
  const [protein, tracks] = await Promise.all([load(""), byId("yours") ? load("/variants") : []]);
  const variants = tracks.flatMap(({ track, assembly, variants }) => variants.map((one) => ({ ...one, track, assembly })));
  const map = new HeatMap(byId("map"), protein, variants);
  byId("reading").replaceChildren(element("span", { className: "small" }, "Choose a cell to read its score."));
  followAddress(map);
  listen(map);
  protein.lanes.filter((lane) => lane.link && lane.ranges).forEach(listLinked);
  byId("about").append(...protein.lanes.map((lane) => element("li", {}, element("b", {}, lane.title), `: ${lane.about}.`)));
  if (byId("yours")) listVariants(variants, tracks.every((track) => track.complete));
} catch (error) {
  byId("reading").textContent = `The protein could not be drawn: ${error.message}`;
}
