// Weight space, where each point is a line and the classifier is a point. A kernel has its multipliers here.

import {
  arrow,
  Chart,
  circle,
  decade,
  fromPlace,
  hint,
  MANY,
  mark,
  markRadius,
  NEAR,
  nearest,
  rounded,
  SIDE,
  toward,
} from "./chart.js";
import { assign, whenChanged } from "./dom.js";

/** @import {Shape} from "./chart.js" */

/** @type {Place} */
const ORIGIN = [SIDE / 2, SIDE / 2];
const LONG = 2 * SIDE;
const NUDGE = SIDE / 50;
const HINT = "Drag w to try your own weights";
const FAR = "The points are far from 0: try “Standardise”";
const BLOCK = "M-26 -18h52v36h-52Z";

/** @type {(line: Line | null | undefined) => Path} */
function segment(line) {
  if (!line) return "";
  const [[x1, y1], [x2, y2]] = [toward(line, LONG, line[2] - 90), toward(line, LONG, line[2] + 90)];
  return `M${Math.round(x1)} ${Math.round(y1)} ${Math.round(x2)} ${Math.round(y2)}`;
}

/** The side on which the point's score falls short. @type {(line: Line) => Path} */
const badSide = (line) => `${segment(line)} ${toward(line, 100 * SIDE, line[2] + 180)}Z`;

/** @type {(line: Line | null, place: Place) => number} */
function distance(line, [x, y]) {
  if (!line) return Infinity;
  const [across, down] = toward([0, 0], 1, line[2]);
  return Math.abs((x - line[0]) * across + (y - line[1]) * down);
}

/** @type {(store: Store, chart: Chart) => void} */
function listen(store, chart) {
  /** The weights that are shown, with w₁ and w₂ at a place. @type {(place: Place) => Partial<Scene>} */
  function byHand(place) {
    const { a, weights } = store.frame;
    if (!a || !weights) return {};
    const { extent } = weights;
    const [w1, w2] = fromPlace(extent, place).map((w, axis) =>
      rounded(w, decade(extent[2 * axis + 1] / 100)),
    );
    return { by_hand: [a[0], w1, w2, ...a.slice(3)] };
  }

  chart.onPointer(
    (place) => {
      const { weights, multipliers } = store.frame;
      if (!place || !store.matches) return store.light(null);
      const away = (/** @type {Place} */ [x, y]) => Math.hypot(x - place[0], y - place[1]);
      if (!weights) return store.light(nearest(multipliers?.places.map(away) ?? []));
      store.light(
        nearest(
          weights.lines.map((line) => distance(line, place)),
          NEAR / 2,
        ),
      );
    },
    (pressed) => {
      if (!store.frame.weights) return;
      store.lit = null;
      store.change(byHand(pressed));
      return (place) => store.set(byHand(place));
    },
  );
  chart.onKeys(
    (across, up) => {
      const at = store.frame.weights?.at;
      if (at) store.change(byHand([at[0] + across * NUDGE, at[1] - up * NUDGE]));
    },
    { escape: () => store.set({ by_hand: null }) },
  );
}

/** @type {(store: Store, chart: Chart, weights: NonNullable<Frame["weights"]>) => void} */
function drawWeights(store, chart, weights) {
  const { at, trail, start } = weights;
  const { data, status } = store.frame;
  const { points } = store.drawn ?? store.scene;
  const focus = store.matches ? (store.lit ?? store.selected) : null;
  const lit = focus === null ? null : weights.lines[focus];
  const litSide = `side${points[focus ?? 0]?.[2]}`;
  const matters = (/** @type {number} */ i) =>
    data.alpha?.[i] || data.witnesses?.includes(i) || data.corrected === i;
  const segments = weights.lines.map(segment);
  const lines = (/** @type {number} */ side, /** @type {(index: number) => unknown} */ keep) =>
    segments.filter((_, i) => points[i][2] === side && keep(i)).join("");
  const thin = points.length > MANY ? "constraint faint" : "constraint";
  const hasWeights = status !== "NOT_SEPARABLE";
  const length = Math.hypot(at[0] - ORIGIN[0], at[1] - ORIGIN[1]);
  const isRound = weights.shortest && weights.extent[1].toPrecision(6) === weights.extent[3].toPrecision(6);
  const heading = (Math.atan2(at[1] - ORIGIN[1], at[0] - ORIGIN[0]) * 180) / Math.PI;

  chart.caption(
    "Weight space",
    weights.slice,
    "Arrows move the weights, and Escape goes back to the result.",
  );
  chart.draw(
    [
      ...weights.shades.map((d) => /** @type {Shape} */ (["shade", d])),
      ["solutions", weights.region],
      ["axis", chart.axes(weights.extent, ["w₁", "w₂"])],
      [`${thin} side0`, lines(0, () => true)],
      [`${thin} side1`, lines(1, () => true)],
      [`${thin} bold side0`, lines(0, matters)],
      [`${thin} bold side1`, lines(1, matters)],
      [`short ${litSide}`, lit ? badSide(lit) : ""],
      [`constraint lit ${litSide}`, segment(lit)],
      ["spokes", isRound && circle(ORIGIN, length)],
      ["trail earlier", weights.earlier],
      ["trail", trail.length > 1 && `M${trail.join(" ")}`],
      ["steps", trail.map((place) => circle(place, 6)).join("")],
      ["start", start ? circle(start, 12) : ""],
      ["vector", hasWeights && length > NEAR && arrow(ORIGIN, toward(at, -16, heading))],
      ["handle", hasWeights && circle(at, 17)],
    ],
    [
      ["letter", hasWeights ? "w" : "", toward(at, 52, heading)],
      hint(weights.far ? FAR : hasWeights && !store.past.length && HINT),
    ],
  );
  chart.legend([
    ["shade sample", BLOCK, `higher ${weights.loss}`, true],
    ["constraint bold side1", "M-26 14L26 -14", `a point scores ${weights.target}`, true],
    ["solutions", BLOCK, "solution region", weights.region],
    ["trail", "M-28 10L-8 -10 8 10 28 -10", "path", trail.length > 1],
    ["spokes", circle([0, 0], 18), "length of w", isRound],
  ]);
}

/** @type {(store: Store, chart: Chart, multipliers: Frame["multipliers"]) => void} */
function drawMultipliers(store, chart, multipliers) {
  const { points, kernel, method, C } = store.drawn ?? store.scene;
  const places = multipliers?.places ?? [];
  const r = markRadius(places.length);
  /** @type {Shape[]} */
  const dots = places.map((place, i) => [`point side${points[i][2]}`, mark(place, points[i][2], r)]);
  const focus = places[store.lit ?? store.selected ?? -1];
  if (method === "svm" && kernel !== "linear")
    chart.caption("Multipliers", "a kernel has too many weights to draw", "");
  else chart.caption("Weight space", "", "");
  chart.draw(
    [
      ["axis", chart.axes(multipliers?.extent, ["score, z·g(x)", "α"])],
      ["margins", multipliers?.guides],
      ["glow", focus && circle(focus, r + 24)],
      ...dots,
    ],
    multipliers ? [] : [["readout", "Nothing to show", ORIGIN]],
  );
  const text = `α = 0 beyond the margin${C === null ? "" : ", and α = C short of it"}`;
  chart.legend([["margins", "M-30 0H30", text, multipliers]]);
}

/** @type {(store: Store) => Part} */
export function weightSpace(store) {
  const chart = new Chart("weights");
  listen(store, chart);

  function render() {
    const { weights, multipliers } = store.frame;
    assign(chart.picture, { class: weights ? "grabs" : "" });
    if (weights) drawWeights(store, chart, weights);
    else drawMultipliers(store, chart, multipliers);
  }
  return {
    element: chart.element,
    render: whenChanged(() => [store.frame, store.lit, store.selected], render),
  };
}
