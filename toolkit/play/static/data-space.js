// Data space: the points, which follow the pointer at once, over the latest frame.

import {
  arrow,
  Chart,
  circle,
  diamond,
  fromPlace,
  hint,
  mark,
  markRadius,
  multiples,
  NEAR,
  nearest,
  SIDE,
  star,
  toPlace,
  toward,
} from "./chart.js";
import { assign, className, shown } from "./dom.js";
import { add, gridSteps, moved, relabel, remove } from "./points.js";

/** @import {Shape} from "./chart.js" */

const HINT = "Drag a point, or click to add one";
const KEYS =
  "N and P select the next and previous point, arrows move it, R relabels it, Delete removes it, and A adds one.";
/** A press that moves less is a click. */
const SLIP = 8;
const ARROW = 150;
const AXES = ["x₁", "x₂"];

/** @type {(view: Extent) => Path} */
function grid(view) {
  const [across, up] = gridSteps(view);
  const columns = multiples(view[0], view[1], across).map((x) => `M${toPlace(view, [x, 0])[0]} 0v${SIDE}`);
  const rows = multiples(view[2], view[3], up).map((y) => `M0 ${toPlace(view, [0, y])[1]}h${SIDE}`);
  return [...columns, ...rows].join("");
}

/** @type {(store: Store, chart: Chart) => void} */
function listen(store, chart) {
  const at = (/** @type {Place} */ place) => fromPlace(store.scene.view, place);
  const placeOf = (/** @type {Point} */ point) => toPlace(store.scene.view, point);
  const under = (/** @type {Place} */ [x, y], near = NEAR) =>
    nearest(
      store.scene.points.map(placeOf).map(([px, py]) => Math.hypot(px - x, py - y)),
      near,
    );

  chart.onPointer(
    (place) => store.light(place && under(place)),
    (pressed, near) => {
      store.selected = under(pressed, near);
      const isNew = store.selected === null;
      if (isNew && !add(store, at(pressed))) return;
      store.lit = store.selected;
      store.refresh();
      let begun = false;
      return (place) => {
        if (!begun && Math.hypot(place[0] - pressed[0], place[1] - pressed[1]) < SLIP) return;
        store[begun || isNew ? "set" : "change"]({ points: moved(store, at(place)) });
        begun = true;
      };
    },
  );

  const select = (/** @type {number} */ by) => {
    const count = store.scene.points.length;
    if (count) store.selected = ((store.selected ?? (by > 0 ? -1 : 0)) + by + count) % count;
    store.lit = null;
    store.refresh();
  };
  chart.onKeys(
    (across, up) => {
      if (store.selected === null) return select(1);
      const [x, y] = store.scene.points[store.selected];
      const [dx, dy] = gridSteps(store.scene.view).map((step) => (store.snap ? step : step / 10));
      store.change({ points: moved(store, [x + across * dx, y + up * dy]) });
    },
    {
      n: () => select(1),
      p: () => select(-1),
      a: () => add(store, at([SIDE / 2, SIDE / 2])),
      r: () => relabel(store),
      delete: () => remove(store),
      backspace: () => remove(store),
      escape: () => {
        store.selected = null;
        store.refresh();
      },
    },
  );
}

/** What is known of the point in hand. @type {(store: Store, index: number | null) => string} */
function readout({ scene, frame, matches }, index) {
  if (index === null || !scene.points[index]) return "";
  const where = scene.points[index].slice(0, 2).map((value) => shown(Number(value.toPrecision(6))));
  const more = matches && frame.readouts ? `: ${frame.readouts[index]}` : "";
  return `Point ${index + 1} at (${where.join(", ")})${more}`;
}

/** @type {(store: Store) => Part} */
export function dataSpace(store) {
  const chart = new Chart("data");
  listen(store, chart);

  function render() {
    const { scene, lit, selected } = store;
    const data = String(store.drawn?.view) === String(scene.view) ? store.frame.data : {};
    const { wrong = [], alpha = [], witnesses = [], corrected = null } = store.matches ? data : {};
    const places = scene.points.map(
      (point) => /** @type {Place} */ (toPlace(scene.view, point).map(Math.round)),
    );
    const r = markRadius(places.length);
    const ring = (/** @type {number | null} */ index, /** @type {number} */ radius) =>
      index !== null && places[index] && circle(places[index], radius);
    const isWrong = new Set(wrong);
    const w = data.arrow;
    /** @type {Shape[]} */
    const dots = scene.points.map(([, , side], i) => [
      `point side${side}${isWrong.has(i) ? " wrong" : ""}`,
      mark(places[i], side, r),
    ]);
    /** @type {Shape[]} */
    const support = alpha.flatMap((share, i) =>
      share ? [["support", ring(i, Math.round(r * (1.35 + 1.3 * Math.sqrt(share))))]] : [],
    );
    const names = scene.names.map((name, axis) => (name === AXES[axis] ? name : `${AXES[axis]}: ${name}`));

    chart.caption("Data space", store.frame.equation ?? "", KEYS);
    assign(chart.picture, { class: lit === null ? "adds" : "grabs" });
    chart.draw(
      [
        ["region side0", data.regions?.[0]],
        ["region side1", data.regions?.[1]],
        ["grid", store.snap && grid(scene.view)],
        ["axis", chart.axes(scene.view, names)],
        ["hull side0", data.hulls?.[0]],
        ["hull side1", data.hulls?.[1]],
        ["before", data.before],
        ["margins", data.margins],
        ["boundary", data.boundary],
        ["spokes", data.spokes],
        ["vector", w ? arrow([w[0], w[1]], toward(w, ARROW, w[2])) : ""],
        ["glow", ring(lit, r + 24)],
        ["corrected", ring(corrected, r + 18)],
        ...dots,
        ...support,
        ["witnesses", witnesses.map((i) => diamond(places[i], 2.2 * r)).join("")],
        ["selected", ring(selected, r / 3)],
        ["witness", data.witness && star(data.witness, 34)],
      ],
      [
        ["letter", w ? "w" : "", w ? toward(w, ARROW + 32, w[2]) : [0, 0]],
        ["readout", readout(store, lit ?? selected), [SIDE / 2, 32]],
        hint(!store.past.length && HINT),
      ],
    );
    chart.legend([
      ["point side1", mark([0, 0], 1, 16), className(scene, 1), true],
      ["point side0", mark([0, 0], 0, 16), className(scene, 0), true],
      ["point wrong", mark([0, 0], 1, 14), "misclassified", wrong.length],
      ["margins", "M-30 0H30", "margins", data.margins],
      ["support", circle([0, 0], 20), "support vector, sized by α", support.length],
      ["corrected", circle([0, 0], 18), "just corrected", corrected !== null],
      ["before", "M-30 0H30", "last boundary", data.before],
      ["witness", star([0, 0], 24), scene.offset ? "in both hulls" : "the origin", data.witness],
      ["witnesses", diamond([0, 0], 22), "witness", witnesses.length],
    ]);
  }
  return { element: chart.element, render };
}
