// The page of an export. It follows address.js and viewer.js in one inline module, so that a page
// opened as a file can still say what is wrong.
const { configuration, labels, opening } = JSON.parse(document.getElementById("settings").textContent);
const escaped = (text) => String(text).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
// What igv.js lists before a record's INFO keys.
const COLUMNS = ["Chr", "Pos", "Loc", "ID", "Ref", "Alt", "Qual", "Filter", "Type"];

function described(values) {
  const ours = (key) => values.get(`SAP_${key.toUpperCase()}`);
  const variant = [values.get("Chr"), values.get("Pos").replaceAll(",", ""), values.get("Ref"), values.get("Alt")?.replace("&lt;", "<")];
  const given = { variant: variant.join("-"), id: values.get("ID"), filter: values.get("Filter") };
  if (ours("score") === ours("score_max")) values.delete("SAP_SCORE_MAX");
  for (const key of ["SAP_EFFECT", "SAP_ACMG", "SAP_NOTE"]) values.set(key, values.get(key)?.replaceAll("_variant", "").replaceAll("_", " "));
  const kept = [...values].filter(([key]) => !COLUMNS.includes(key) && !key.startsWith("SAP_"));
  return [...labels.map(([key, label]) => [label, given[key] ?? ours(key)]), ...kept]
    .filter(([, value]) => value)
    .map(([label, value]) => `<div><span>${escaped(label)}</span> ${escaped(value)}</div>`).join("");
}

// igv.js would write a VCF's text into its pop-up as HTML, and under the raw INFO keys.
function popup(track, rows) {
  if (track.type !== "variant") return true;
  const records = [];
  for (const { name, value } of rows) {
    if (name === "Chr") records.push(new Map());
    if (name && value !== ".") records.at(-1).set(name, String(value));
  }
  return records.map(described).join("<hr>") || false;
}

const asked = new URLSearchParams(location.search).get("locus");
const viewer = await startViewer(() => configuration, asked ?? opening, (locus) => remember({ locus }));
viewer?.on("trackclick", popup);
