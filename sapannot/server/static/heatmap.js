// Draws a protein's heat map and its lanes. Only what is in view is drawn, pooled to the pixel.
const STRIP = 16, RULER = 26, MARKS = 16, ROW = 15, GAP = 6;
// On a narrow screen the lanes' titles stand above them, which leaves the width to the protein.
const WIDE = { left: 138, lane: 30, title: 0, closeUp: 60, least: 30 };
const NARROW = { left: 16, lane: 22, title: 16, closeUp: 20, least: 10 }, NARROW_BELOW = 560;
// No score has a colour near that of the wild type.
const WILD = "#111", INK = "#1c2430", SOFT = "#5a6473", FONT = getComputedStyle(document.body).fontFamily;
// Similar residues stand together.
export const ORDER = "GAVLIMFWYCPSTNQHKRDE";

const style = getComputedStyle(document.documentElement);
const channels = (colour) => colour.match(/\w\w/g).map((byte) => parseInt(byte, 16));
const ramp = ["neutral", "middle", "deleterious"].map((name) => channels(style.getPropertyValue(`--${name}`)));
const SHADES = Array.from({ length: 101 }, (_, at) => {
  const [from, to, part] = at < 50 ? [ramp[0], ramp[1], at / 50] : [ramp[1], ramp[2], at / 50 - 1];
  return `rgb(${from.map((value, channel) => Math.round(value + (to[channel] - value) * part))})`;
});
export const shade = (thousandths) => SHADES[Math.round(thousandths / 10)];

// Dark or white text, by the luma (ITU-R BT.601) of a colour that is written as #rrggbb.
function inkOn(colour) {
  const [red, green, blue] = channels(colour);
  return 0.299 * red + 0.587 * green + 0.114 * blue > 150 ? INK : "#fff";
}

// A function that gives the mean of the known values in a range, or NaN, in constant time.
function means(length, valueAt) {
  const sums = new Float64Array(length + 1), counts = new Int32Array(length + 1);
  for (let at = 0; at < length; at++) {
    const value = valueAt(at), known = value !== null && !Number.isNaN(value);
    sums[at + 1] = sums[at] + (known ? value : 0);
    counts[at + 1] = counts[at] + known;
  }
  return (from, to) => (sums[to] - sums[from]) / (counts[to] - counts[from]);
}

// `chosen` is a 0-based residue `at`, with a row's letter as `mutant` if a cell is chosen.
export class HeatMap {
  chosen = null;
  onchange = () => {};

  constructor(canvas, protein, variants) {
    Object.assign(this, { canvas, protein, variants, length: protein.sequence.length });
    const columns = [...ORDER].map((letter) => protein.amino_acids.indexOf(letter));
    this.rows = columns.map((column) => means(this.length, (at) => protein.score_thousandths[at][column]));
    this.overall = means(this.length, (at) => means(20, (column) => protein.score_thousandths[at][column])(0, 20));
    this.laneMeans = protein.lanes.map((lane) => lane.values?.length && means(this.length, (at) => lane.values[at]));
    this.top = STRIP + RULER + (variants.length ? MARKS : 0);
    this.lanesTop = this.top + ORDER.length * ROW + 2 * GAP;
    this.show(0, this.length);
  }

  get layout() { return this.canvas.clientWidth < NARROW_BELOW ? NARROW : WIDE; }
  get closeUp() { return this.layout.closeUp; }
  get pitch() { return this.layout.title + this.layout.lane + GAP; }
  get height() { return this.lanesTop + this.protein.lanes.length * this.pitch; }
  get cell() { return this.width / this.inView; }
  x(at) { return this.left + (at - this.start) * this.cell; }

  // Shows `inView` residues from the 0-based `start`.
  show(start, inView = this.inView) {
    this.inView = Math.min(Math.max(Math.round(inView), this.layout.least), this.length);
    this.start = Math.min(Math.max(Math.round(start), 0), this.length - this.inView);
    this.draw();
    this.onchange();
  }

  centre(at, inView = this.inView) {
    const shown = Math.min(Math.max(inView, this.layout.least), this.length);
    this.show(at - shown / 2, shown);
  }

  holds(at) { return this.start <= at && at < this.start + this.inView; }

  zoom(factor) {
    const at = this.chosen && this.holds(this.chosen.at) ? this.chosen.at : this.start + this.inView / 2;
    this.centre(at, this.inView * factor);
  }

  // Moves as little as it takes to show a residue, at a scale at which its cells can be told apart.
  reveal(at) {
    if (this.cell < 4) this.centre(at, this.closeUp);
    else this.show(Math.min(Math.max(this.start, at + 1 - this.inView), at));
  }

  choose(cell) {
    this.chosen = cell;
    this.show(this.start);
  }

  // What lies at a point: a residue, with the strip, a row's letter or a lane.
  hit(x, y) {
    if (x < this.left || x >= this.left + this.width) return null;
    if (y < STRIP + GAP) return { strip: true, at: Math.floor((x - this.left) / this.width * this.length) };
    const at = this.start + Math.floor((x - this.left) / this.cell);
    const lane = this.protein.lanes[Math.floor((y - this.lanesTop) / this.pitch)];
    return { at, lane, mutant: ORDER[Math.floor((y - this.top) / ROW)] };
  }

  // Calls `paint` for each residue of a range, or for each pixel if there are more residues.
  each(start, inView, paint) {
    const steps = Math.min(inView, Math.floor(this.width));
    for (let step = 0; step < steps; step++) {
      const [left, right] = [step, step + 1].map((edge) => this.left + Math.round(edge * this.width / steps));
      const [from, to] = [step, step + 1].map((edge) => start + Math.floor(edge * inView / steps));
      paint(left, right - left, from, to);
    }
  }

  box(colour, x, y, width, height) {
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, y, width, height);
  }

  write(text, x, y, align = "right", colour = INK, size = 12) {
    Object.assign(this.pen, { fillStyle: colour, textAlign: align, textBaseline: "middle", font: `${size}px ${FONT}` });
    this.pen.fillText(text, x, y);
  }

  draw() {
    const { canvas } = this, ratio = devicePixelRatio;
    // Reading the layout for each cell would be slow.
    this.left = this.layout.left;
    this.width = canvas.clientWidth - this.left;
    canvas.style.height = `${this.height}px`;
    Object.assign(canvas, { width: canvas.clientWidth * ratio, height: this.height * ratio });
    this.pen = canvas.getContext("2d");
    this.pen.scale(ratio, ratio);
    this.drawStrip();
    this.drawCells();
    this.protein.lanes.forEach((lane, number) => this.drawLane(lane, number));
    this.drawVariants();
    this.drawChosen();
    canvas.dataset.shown = `${this.start + 1}-${this.start + this.inView}`;
  }

  drawStrip() {
    if (this.layout === WIDE) this.write("Mean, whole protein", this.left - 8, STRIP / 2 + 1);
    this.each(0, this.length, (x, width, from, to) => this.box(shade(this.overall(from, to)) ?? "#fff", x, 2, width, STRIP - 2));
    const scale = this.width / this.length;
    Object.assign(this.pen, { strokeStyle: INK, lineWidth: 2 });
    if (this.inView < this.length) this.pen.strokeRect(this.left + this.start * scale + 1, 1, Math.max(this.inView * scale - 2, 1), STRIP);
    const least = 70 / this.cell, power = 10 ** Math.floor(Math.log10(least));
    const step = Math.max([1, 2, 5, 10].find((factor) => factor * power >= least) * power, 1);
    for (let position = Math.ceil((this.start + 1) / step) * step; position <= this.start + this.inView; position += step) {
      const x = this.x(position - 0.5);
      // The name of the chosen residue stands here.
      const covered = this.chosen && Math.abs(x - this.x(this.chosen.at + 0.5)) < 50;
      if (!covered) this.write(position.toLocaleString("en"), Math.min(x, this.left + this.width - 18), STRIP + 13, "center", SOFT, 11);
      this.box(SOFT, Math.floor(x), STRIP + RULER - 6, 1, 5);
    }
  }

  drawCells() {
    const gap = this.cell >= 8 ? 1 : 0, { sequence } = this.protein;
    if (this.layout === WIDE) this.write("New residue", this.left - 34, this.top + ORDER.length * ROW / 2);
    [...ORDER].forEach((letter, row) => {
      const y = this.top + row * ROW;
      this.write(letter, this.left - 9, y + ROW / 2, "center", SOFT, 11);
      this.each(this.start, this.inView, (x, width, from, to) => {
        const wild = to - from === 1 && sequence[from] === letter;
        // Narrow black cells would speckle the map, so there the wild type takes its residue's mean.
        const colour = wild && this.cell >= 4 ? WILD : shade((wild ? this.overall : this.rows[row])(from, to));
        this.box(colour ?? "#fff", x, y, width - gap, ROW - gap);
        if (wild && width >= 11) this.write(letter, x + (width - gap) / 2, y + ROW / 2, "center", "#fff", 11);
      });
    });
  }

  drawLane(lane, number) {
    const { lane: height, title } = this.layout, y = this.lanesTop + number * this.pitch + title;
    const { colour } = lane;
    if (title) this.write(lane.title + (lane.caveat ? ` (${lane.caveat})` : ""), this.left, y - title / 2, "left");
    else this.write(lane.title, this.left - 8, y + (lane.caveat ? 9 : height / 2));
    if (lane.caveat && !title) this.write(lane.caveat, this.left - 8, y + 22, "right", SOFT, 11);
    this.box("#f3f4f6", this.left, y, this.width, height);
    if (!(lane.values ?? lane.ranges).length) this.write("none known", this.left + 8, y + height / 2, "left", SOFT, 11);
    if (this.laneMeans[number]) {
      this.each(this.start, this.inView, (x, width, from, to) =>
        this.box(colour, x, y + height, width - (this.cell >= 8), -height * this.laneMeans[number](from, to)));
    }
    for (const { start, end, label: full, name } of lane.ranges ?? []) {
      const label = (name ?? full).replaceAll(` (${lane.caveat})`, "").replaceAll("|", ", ");
      const [left, right] = [Math.max(start - 1, this.start), Math.min(end, this.start + this.inView)].map((at) => this.x(at));
      if (right <= left) continue;
      const width = right - left, letters = Math.floor((width - 10) / 7);
      this.box(lane.colours[full] ?? colour, left, y + height / 2 - 9, Math.max(width - (width > 4), 1), 18);
      const text = label.length <= letters ? label : letters >= 9 ? `${label.slice(0, letters - 1)}…` : "";
      this.write(text, left + width / 2, y + height / 2, "center", inkOn(this.pen.fillStyle), 11);
    }
  }

  drawChosen() {
    if (!this.chosen || !this.holds(this.chosen.at)) return;
    const { pen, chosen: { at, mutant } } = this, width = Math.max(this.cell, 4), x = this.x(at + 0.5) - width / 2 - 0.5;
    const frame = (y, height, strokeStyle, lineWidth) => Object.assign(pen, { strokeStyle, lineWidth }).strokeRect(x, y, width, height);
    pen.setLineDash([]);
    frame(this.top - 0.5, ORDER.length * ROW, INK, 1.5);
    this.box("#1c243022", x, this.lanesTop - 2 * GAP, width, this.height + GAP - this.lanesTop);
    if (mutant) for (const stroke of [["#fff", 5], [INK, 3]]) frame(this.top + ORDER.indexOf(mutant) * ROW - 0.5, ROW, ...stroke);
    const name = `${this.protein.sequence[at]}${at + 1}`, half = 4 * name.length + 6;
    const middle = Math.min(Math.max(x + width / 2, this.left + half), this.left + this.width - half);
    this.box(INK, middle - half, STRIP + 5, 2 * half, 16);
    this.write(name, middle, STRIP + 14, "center", "#fff", 11);
  }

  drawVariants() {
    const { pen } = this, radius = Math.min(Math.max(this.cell / 2 - 1, 4), 5.5);
    if (this.variants.length && this.layout === WIDE) this.write("Your variants", this.left - 8, this.top - MARKS / 2);
    for (const { position, mutants, score } of this.variants) {
      if (position <= this.start || position > this.start + this.inView) continue;
      const x = this.x(position - 0.5);
      pen.fillStyle = INK;
      pen.fill(new Path2D(`M${x} ${this.top - 2}l-5 -10h10z`));
      // Rings would hide the map if there were thousands.
      for (const letter of this.variants.length * this.inView < 300 * this.length ? mutants : "") {
        if (!ORDER.includes(letter) || letter === this.protein.sequence[position - 1]) continue;
        const ring = new Path2D();
        ring.arc(x - (this.cell >= 8) / 2, this.top + (ORDER.indexOf(letter) + 0.5) * ROW - 0.5, radius, 0, 2 * Math.PI);
        for (const [strokeStyle, lineWidth, dashes] of [["#fff", 4, []], [INK, 2, score === null ? [3, 2] : []]]) {
          Object.assign(pen, { strokeStyle, lineWidth }).setLineDash(dashes);
          pen.stroke(ring);
        }
      }
    }
  }
}
