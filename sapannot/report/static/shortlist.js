// A ranked list to sort, filter and page through, in the report and on the server.
// Text goes in only as text.
const MOST_CALLS = 3, TYPING_MS = 200;
const HEADS = { rank: "Rank", gene: "Gene", change: "Change", score: "Score", call: "Call", reason: "Why", more: "" };
const SORTS = { rank: false, gene: false, score: true };
const SHOWN_ABOVE = ["rank", "tier", "ref", "alt", "chrom", "pos", "links", "reason", "evidence", "note", "sample", "genotype", "depth", "allele_fraction"];

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

const small = (text) => (text ? element("div", { className: "small" }, text) : null);
const linked = (text, href) => (href ? element("a", { href }, text) : text);
const short = (text, most) => (text?.length > most ? `${text.slice(0, most)}…` : text);
const counted = (number) => number.toLocaleString("en");
// A highest score says nothing of a possible stop, nor of several residues together.
export function effectWords(effects) {
  return effects.replaceAll("_variant", "").replaceAll("_", " ").replaceAll("|", " or ");
}

export function scoreText({ score, score_max, effect, note }) {
  const bounded = /^(missense_variant|synonymous_variant|\|)+$/.test(effect) && !note?.includes("multiple_residues");
  if ((score_max ?? null) === null || !bounded) return "";
  return (score ?? -1) === score_max ? Number(score).toFixed(3) : `≤ ${Number(score_max).toFixed(3)}`;
}

function readable(key, text) {
  if (key === "effect") return effectWords(text);
  if (key === "acmg" || key === "inheritance") text = text.replaceAll("_", " ");
  return text.replace(/:\.(?=\||$)/g, "").replaceAll("|", "; ");
}

function calls(row, named) {
  const [samples, genotypes, depths, fractions] = ["sample", "genotype", "depth", "allele_fraction"].map((key) => row[key]?.split(",") ?? []);
  return genotypes.map((genotype, at) => {
    const reads = [depths[at] !== "." && `${depths[at]} reads`, fractions[at] !== "." && `${Math.round(100 * fractions[at])}%`];
    const about = [named && samples[at], ...reads].filter(Boolean).join(", ");
    return element("div", {}, genotype === "." ? "no genotype" : genotype, " ", element("span", { className: "small" }, about));
  });
}

function details(row, { labels, notes }) {
  const pairs = Object.entries(row).filter(([key]) => !SHOWN_ABOVE.includes(key) && !(key === "score_max" && row.score === row.score_max));
  const half = Math.ceil(pairs.length / 2);
  const values = [pairs.slice(0, half), pairs.slice(half)].map((some) => element("dl", {}, ...some.flatMap(([key, value]) => [
    element("dt", { title: labels[key]?.[1] ?? "" }, labels[key]?.[0] ?? key),
    element("dd", {}, short(readable(key, String(value)), 1000)),
  ])));
  const list = (title, items) => items.length ? element("div", {}, element("b", {}, title), element("ul", {}, ...items.map((one) => element("li", {}, ...one)))) : null;
  const onward = Object.entries(row.links ?? {}).filter(([, href]) => href).map(([text, href]) => linked(text, href));
  const side = element("div", {},
    onward.length ? element("p", { className: "chips" }, ...onward) : null,
    list("Calls", calls(row, true).map((one) => [one])),
    list("Notes", (row.note?.split("|") ?? []).map((name) => [notes[name] ?? name])),
    list("Evidence", (row.evidence ?? []).map(([sentence, weight]) => [sentence, " ", weight && element("b", {}, `(${weight})`)])));
  return element("div", { className: "columns" }, ...values, side);
}

function tableRow(row, columns, settings) {
  const links = row.links ?? {}, every = calls(row, settings.samples > 1);
  const more = element("button", { ariaExpanded: "false" }, "Details");
  const name = row.hgvsp ?? row.hgvsc ?? (row.effect && readable("effect", row.effect));
  const cells = {
    rank: [counted(Number(row.rank))],
    gene: [row.gene && linked(row.gene, links.Protein)],
    change: [linked(short(name ?? row.variant, 60), links.Variant), small(short(row.variant, 40))],
    score: [scoreText(row)],
    call: [...every.slice(0, MOST_CALLS), every.length > MOST_CALLS ? small(`and ${counted(every.length - MOST_CALLS)} more`) : null],
    reason: [row.reason[0].toUpperCase() + row.reason.slice(1), small(short((row.disease ?? (row.gene_disease && `Gene: ${row.gene_disease}`))?.replaceAll("|", "; "), 110))],
    more: [more],
  };
  const made = element("tr", {}, ...columns.map((key) => element("td", { className: key }, ...cells[key])));
  made.dataset.tier = row.tier;
  more.onclick = () => {
    const open = more.ariaExpanded === "true";
    more.ariaExpanded = String(!open);
    if (open) made.nextSibling.remove();
    else made.after(element("tr", { className: "details" }, element("td", { colSpan: columns.length }, details(row, settings))));
  };
  return made;
}

// `load(view)` gives the `total`, the `page`, the number of `pages` and the `rows` of a view, which
// has `q`, `tier`, `sort`, `reverse` and `page`. A row's `links` are addresses by their titles.
export function showList(settings, view = {}) {
  const find = (selector) => document.querySelector(`#shortlist ${selector}`);
  const columns = Object.keys(HEADS).filter((key) => key !== "call" || settings.samples);
  const tiers = document.querySelectorAll(".tiers button");
  let latest, timer;

  async function show(change) {
    const asked = latest = view = { ...view, page: null, ...change };
    try {
      const { total, page, pages, rows } = await settings.load(view);
      if (asked !== latest) return;
      find("tbody").replaceChildren(...rows.map((row) => tableRow(row, columns, settings)));
      find(".count").textContent = `${counted(total)} allele${total === 1 ? "" : "s"}`;
      find(".page").textContent = `Page ${counted(page)} of ${counted(pages)}`;
      find(".paging").hidden = pages < 2;
      for (const [selector, to] of [[".before", page - 1], [".after", page + 1]]) {
        const onclick = () => show({ page: to }).then(() => find(".controls").scrollIntoView());
        Object.assign(find(selector), { disabled: to < 1 || to > pages, onclick });
      }
    } catch (error) {
      find(".count").textContent = `The list could not be loaded: ${error.message}`;
    }
    for (const button of tiers) button.ariaPressed = String(button.dataset.tier === view.tier);
    find("thead tr").replaceChildren(...columns.map(head));
  }

  function head(key) {
    if (!(key in SORTS)) return element("th", { className: key }, HEADS[key]);
    const chosen = key === (view.sort ?? "rank"), descending = SORTS[key] !== Boolean(view.reverse);
    const onclick = () => show({ sort: key, reverse: chosen && !view.reverse ? "1" : null }).then(() => find(`th.${key} button`).focus());
    const ariaSort = chosen ? (descending ? "descending" : "ascending") : null;
    return element("th", { className: key, ariaSort }, element("button", { onclick }, HEADS[key]));
  }

  for (const button of tiers) button.onclick = () => show({ tier: view.tier === button.dataset.tier ? null : button.dataset.tier });
  find("input").value = view.q ?? "";
  find("input").oninput = ({ target }) => {
    clearTimeout(timer);
    timer = setTimeout(() => show({ q: target.value.trim() || null }), TYPING_MS);
  };
  return show({ page: view.page });
}
