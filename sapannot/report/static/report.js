// Follows shortlist.js in the report, and answers it from the rows that the page holds.
const { columns, rows, evidence, pageRows, ...settings } = JSON.parse(document.getElementById("data").textContent);
const [TIER, GENE, SCORE] = ["tier", "gene", "score_max"].map((key) => columns.indexOf(key));
const texts = rows.map((row) => row.toLowerCase()), cells = rows.map((row) => row.split("\t"));
const ORDERS = {
  rank: (a, b) => a - b,
  gene: (a, b) => cells[a][GENE].localeCompare(cells[b][GENE], "en"),
  score: (a, b) => (cells[b][SCORE] || -1) - (cells[a][SCORE] || -1),
};

function load({ q, tier, sort, reverse, page }) {
  const words = (q ?? "").toLowerCase().split(/\s+/);
  const chosen = [...rows.keys()].filter((at) => (!tier || cells[at][TIER] === tier) && words.every((word) => texts[at].includes(word)));
  chosen.sort(ORDERS[sort ?? "rank"]);
  if (reverse) chosen.reverse();
  page ??= 1;
  const shown = chosen.slice((page - 1) * pageRows, page * pageRows).map((at) => ({
    ...Object.fromEntries(columns.map((key, column) => [key, cells[at][column]]).filter(([, text]) => text)),
    evidence: evidence[at],
  }));
  return { total: chosen.length, page, pages: Math.ceil(chosen.length / pageRows), rows: shown };
}

showList({ ...settings, load });
