// Editing the points.

import { decade, rounded } from "./chart.js";

/** The grid's spacing along each axis. @type {(view: Extent) => number[]} */
export const gridSteps = ([left, right, bottom, top]) =>
  [right - left, top - bottom].map((span) => decade(span / 3) * (span / decade(span / 3) < 6 ? 0.5 : 1));

/** On the grid, or with no more digits than a hand can aim. @type {(store: Store, point: Point) => Point} */
function tidy(store, [x, y, side]) {
  const [across, up] = gridSteps(store.scene.view).map((step) =>
    store.snap ? step : decade(step * 2) / 100,
  );
  return [rounded(x, across), rounded(y, up), side];
}

/** @type {(store: Store, at: Place) => boolean} */
export function add(store, at) {
  const { points } = store.scene;
  if (points.length >= store.menu.mostPoints) {
    store.say(`The playground holds at most ${store.menu.mostPoints} points.`);
    return false;
  }
  store.change({ points: [...points, tidy(store, [...at, store.side])] });
  store.selected = points.length;
  store.lit = null;
  return true;
}

/** The points, with the selected one somewhere else. @type {(store: Store, to: Place) => Point[]} */
export const moved = (store, to) =>
  store.scene.points.map((point, index) =>
    index === store.selected ? tidy(store, [...to, point[2]]) : point,
  );

/** @param {Store} store */
export function relabel(store) {
  if (store.selected === null) return;
  const { points } = store.scene;
  store.change({
    points: points.map(([x, y, side], index) => [x, y, index === store.selected ? 1 - side : side]),
  });
}

/** @param {Store} store */
export function remove(store) {
  if (store.selected === null) return;
  store.change({ points: store.scene.points.filter((_, index) => index !== store.selected) });
  store.selected = store.lit = null;
}

/** @type {(store: Store, snap: boolean) => void} */
export function setSnap(store, snap) {
  store.snap = snap;
  if (snap) store.change({ points: store.scene.points.map((point) => tidy(store, point)) });
  else store.refresh();
}
