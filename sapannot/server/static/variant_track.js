// A track for the server's variants. igv.js's own paints them from left to right, so that a harmless
// one hides a harmful one, and it keeps the bins of a wide view however far one zooms in.
const TYPE = "sapannot", BOX = 13, NARROWEST = 3, REACH = 2, MOST_IN_POPUP = 3;
// In bases per pixel. In wider views a label would seem to name the empty stretch under it.
const LABELLED_BELOW = 2000;
const worstFirst = (a, b) => b.drawn.rank - a.drawn.rank;

// Gives each feature the top row in which no worse one lies, or `rows` if there is none.
function arrange(boxes, rows, width) {
  const taken = Array.from({ length: rows }, () => new Uint8Array(width));
  for (const box of boxes) {
    const free = taken.findIndex((row) => !row.subarray(box.left, box.right).includes(1));
    box.feature.row = free < 0 ? rows : free;
    taken[free]?.fill(1, box.left, box.right);
  }
  return taken;
}

function writeLabels(pen, boxes, taken, top) {
  Object.assign(pen, { fillStyle: "#1c2430", font: "11px sans-serif", textBaseline: "middle", textAlign: "left" });
  for (const { feature: { row, drawn: { label } }, right } of boxes) {
    if (!label || !taken[row] || taken[row][right + 1]) continue;
    const end = Math.ceil(right + pen.measureText(label).width) + 8;
    if (taken[row].subarray(right, end).includes(1)) continue;
    taken[row].fill(1, right, end);
    pen.fillText(label, right + 3, top(row) + BOX / 2 + 1);
  }
}

// Returns the track's type. igv.js must have been loaded.
export function registerVariantTrack() {
  igv.registerTrackClass(TYPE, class extends igv.TrackBase {
    // This makes igv.js ask again whenever the scale has doubled or halved.
    resolutionAware = true;
    newest = new WeakMap();

    get rows() { return Math.max(Math.floor((this.height - this.config.margin) / this.config.expandedRowHeight), 1); }

    async getFeatures(chr, start, end, bpPerPixel, viewport = this) {
      const address = this.config.source.url.replace("$CHR", encodeURIComponent(chr)).replace("$START", start).replace("$END", end);
      const asked = fetch(address);
      this.newest.set(viewport, asked);
      const reply = await asked, content = await reply.json();
      if (!reply.ok) throw new Error(content.error);
      // A wide view answers slowly, and must not replace the narrow one that followed it.
      return this.newest.get(viewport) === asked ? content.sort(worstFirst) : undefined;
    }

    computePixelHeight() { return this.height; }

    draw({ context: pen, features, bpStart, bpPerPixel, pixelWidth }) {
      const { margin, expandedRowHeight } = this.config, { rows } = this;
      const top = (row) => margin + Math.min(row, rows - 1) * expandedRowHeight;
      const boxes = features.map((feature) => {
        const [from, to] = [feature.start, feature.end].map((at) => Math.round((at - bpStart) / bpPerPixel));
        const left = to - from < NARROWEST ? Math.floor((from + to - NARROWEST + 1) / 2) : from;
        return { feature, left: Math.max(left, 0), right: Math.min(Math.max(to, left + NARROWEST), pixelWidth) };
      }).filter(({ left, right }) => left < right);
      const taken = arrange(boxes, rows, Math.ceil(pixelWidth));
      for (const { feature, left, right } of boxes.toReversed()) {
        pen.fillStyle = feature.color;
        pen.fillRect(left, top(feature.row), right - left - (right - left > 5), BOX);
      }
      if (bpPerPixel < LABELLED_BELOW) writeLabels(pen, boxes, taken, top);
    }

    popupData({ viewport, genomicLocation: at, y, referenceFrame: { bpPerPixel } }) {
      const row = Math.floor((y - this.config.margin) / this.config.expandedRowHeight);
      const reach = bpPerPixel > 1 / NARROWEST ? REACH * bpPerPixel : 0;
      const found = viewport.cachedFeatures.filter((one) =>
        Math.min(one.row, this.rows - 1) === row && one.start - reach <= at && at < one.end + reach);
      const shown = found.slice(0, MOST_IN_POPUP).flatMap((one) => [{ html: "<hr>" }, ...this.extractPopupData(one)]).slice(1);
      const more = found.length - MOST_IN_POPUP;
      return more > 0 ? [...shown, { html: `<hr><div>Zoom in for ${more} more.</div>` }] : shown;
    }
  });
  return TYPE;
}
