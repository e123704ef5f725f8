// Under the pictures: the run's player, the working for the current step, and the loss curve.

import { assign, button, html, svg, write } from "./dom.js";

/** The first steps are shown for this long. Later ones come faster, and then several at a time. */
const STEP_MS = 900;
const LEISURELY_STEPS = 8;
const SINGLE_STEPS = 60;

/** @type {(store: Store) => Part} */
function player(store) {
  /** The scene that playing last set. Any other change pauses it. @type {Scene | null} */
  let playing = null;
  let timer = 0;
  const index = () => Math.min(store.scene.step ?? Infinity, store.frame.run?.last ?? 0);
  const go = (/** @type {number} */ step) => store.set({ step, by_hand: null });

  /** @param {number} step */
  function play(step) {
    const last = store.frame.run?.last ?? 0;
    go(Math.min(step, last));
    playing = step < last ? store.scene : null;
    const next = () => playing === store.scene && play(step + 1 + Math.floor(step / SINGLE_STEPS));
    clearTimeout(timer);
    timer = setTimeout(next, STEP_MS / Math.min(Math.max(step / LEISURELY_STEPS, 1), 20));
  }

  const toggle = button(
    "Play",
    () => {
      if (playing !== store.scene) return play(index() === store.frame.run?.last ? 0 : index() + 1);
      playing = null;
      store.refresh();
    },
    { class: "primary" },
  );
  const back = button("Back", () => go(Math.max(index() - 1, 0)));
  const forward = button("Step", () => go(index() === store.frame.run?.last ? 0 : index() + 1));
  const scrubber = html("input", { type: "range", "aria-label": "Step of the run" });
  scrubber.addEventListener("input", () => go(scrubber.valueAsNumber));
  const zero = button("Start from zero", () => store.change({ start: null, step: null }));

  const element = html("div", { class: "row player" }, toggle, back, forward, scrubber, zero);
  function render() {
    const { run } = store.frame;
    element.hidden = !run || store.scene.by_hand !== null;
    write(toggle, playing === store.scene ? "Pause" : "Play");
    assign(scrubber, { max: run?.last ?? 0 }).valueAsNumber = index();
    zero.hidden = !store.scene.start;
  }
  return { element, render };
}

/** What can be done with weights that were dragged. @type {(store: Store) => Part} */
function hand(store) {
  const offset = html("input", { type: "number", step: "any" });
  offset.addEventListener("input", () => {
    const { by_hand } = store.scene;
    if (by_hand && Number.isFinite(offset.valueAsNumber))
      store.set({ by_hand: [offset.valueAsNumber, ...by_hand.slice(1)] });
  });
  const field = html("label", { class: "row" }, "Offset w₀", offset);
  const start = button(
    "Start the run here",
    () => store.change({ start: store.scene.by_hand, by_hand: null, step: 0 }),
    { class: "primary" },
  );
  const element = html(
    "div",
    { class: "row" },
    start,
    button("Back to the result", () => store.change({ by_hand: null })),
    field,
  );
  function render() {
    const { by_hand, method } = store.scene;
    element.hidden = !by_hand;
    field.hidden = !store.scene.offset;
    start.hidden = !store.menu.methods[method].options.includes("start");
    if (by_hand && !offset.matches(":focus")) offset.value = String(Number(by_hand[0].toFixed(6)));
  }
  return { element, render };
}

/** @type {(store: Store) => Part} */
export function timeline(store) {
  const parts = [player(store), hand(store)];
  const [rule, first, second] = [html("p", { class: "rule" }), html("p"), html("p")];
  const [value, bound] = [html("p"), html("p", { class: "bound" })];
  const [curve, now] = [svg("path", { class: "curve" }), svg("path", { class: "now" })];
  const frame = {
    viewBox: "0 0 1000 1000",
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": "The loss at each step",
  };
  const loss = html(
    "div",
    { class: "loss" },
    value,
    svg("svg", frame, svg("path", { class: "floor", d: "M0 0V1000H1000" }), curve, now),
    bound,
  );
  const working = html(
    "div",
    { class: "working" },
    ...parts.map(({ element }) => element),
    rule,
    first,
    second,
  );

  const element = html("footer", {}, working, loss);

  function render() {
    const { run, working = [] } = store.frame;
    const { method, quadratic } = store.scene;
    assign(element, { class: method === "svm" ? "brief" : quadratic && "long" });
    for (const part of parts) part.render();
    write(rule, run?.rule ?? "");
    write(first, working[0] ?? "");
    write(second, working[1] ?? "");
    loss.hidden = !run || store.scene.by_hand !== null;
    if (!run) return;
    write(value, `Loss at this step: ${run.value}`);
    write(
      bound,
      run.bound
        ? `Novikoff’s bound: ${run.bound.toLocaleString("en", { maximumFractionDigits: 1 })} steps`
        : "",
    );
    assign(curve, { d: run.curve });
    assign(now, { d: `M${run.at}h0` });
  }
  return { element, render };
}
