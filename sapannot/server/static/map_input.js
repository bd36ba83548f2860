// What the mouse, a finger and the keys do on the heat map. `choose` and `open` take a cell.
import { ORDER } from "./heatmap.js";

// In pixels: how far a press may stray and stay a click, and the narrowest cell that can be hit.
const SLACK = { mouse: 3, touch: 10 }, NARROWEST = { mouse: 2, touch: 10 };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const clamp = (value, size) => Math.min(Math.max(value, 0), size - 1);

export function listenToPointer(map, { choose, open, hover }) {
  const { canvas } = map;
  let press = null;
  canvas.onpointerdown = (event) => {
    if (event.button) return;
    const kind = event.pointerType === "mouse" ? "mouse" : "touch";
    press = { kind, x: event.offsetX, start: map.start, hit: map.hit(event.offsetX, event.offsetY), moved: false };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (press && (press.moved ||= Math.abs(event.offsetX - press.x) > SLACK[press.kind])) {
      const shift = event.offsetX - press.x;
      if (press.hit?.strip) map.centre(press.hit.at + shift / map.width * map.length);
      else map.show(press.start - shift / map.cell);
    }
    hover(press ? null : map.hit(event.offsetX, event.offsetY), event);
  };
  canvas.onpointerup = () => {
    const { hit, moved, kind } = press ?? {};
    press = null;
    if (!hit || moved) return;
    if (hit.strip) return map.centre(hit.at, map.inView < map.length ? map.inView : map.closeUp);
    const again = map.chosen?.at === hit.at && map.chosen.mutant === hit.mutant;
    choose(hit);
    if (map.cell < NARROWEST[kind]) map.centre(hit.at, map.closeUp);
    // A finger cannot hover, so its first tap only reads the score.
    else if (kind === "mouse" || again) open(hit);
  };
  canvas.onpointerleave = canvas.onpointercancel = () => { hover(null); press = null; };
}

export function listenToKeys(map, { choose, open }) {
  map.canvas.onkeydown = (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const { key } = event, { inView, length, chosen } = map;
    const jump = { PageUp: -inView, PageDown: inView, Home: -length, End: length }[key];
    const step = jump ? [jump, 0] : ARROWS[key], factor = { "+": 0.5, "=": 0.5, "-": 2 }[key];
    if (step) {
      const at = clamp((chosen?.at ?? map.start + Math.floor(inView / 2)) + step[0], length);
      const row = chosen?.mutant ? ORDER.indexOf(chosen.mutant) + step[1] : 0;
      choose({ at, mutant: ORDER[clamp(row, ORDER.length)] });
      map.reveal(at);
    } else if (factor) map.zoom(factor);
    else if (key === "Enter" && chosen) open(chosen);
    else return;
    event.preventDefault();
  };
}
