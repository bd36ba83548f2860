// The ranked list of a VCF: asks the server for each page, and keeps the view in the address.
import { flush, remember } from "./address.js";
import { showList } from "./list/shortlist.js";

const KEYS = ["q", "tier", "sort", "reverse", "page"];
const { url, ...settings } = JSON.parse(document.getElementById("settings").textContent);
const given = new URLSearchParams(location.search);

async function load(view) {
  const query = new URLSearchParams(Object.entries(view).filter(([, value]) => value !== null));
  remember(view);
  flush();
  document.getElementById("download").search = query;
  const reply = await fetch(`${url}?${query}`), content = await reply.json();
  if (!reply.ok) throw new Error(content.error);
  return content;
}

showList({ ...settings, load }, Object.fromEntries(KEYS.map((key) => [key, given.get(key)])));
