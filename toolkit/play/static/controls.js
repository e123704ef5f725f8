// The side panel: the points, the method, and those of its options that apply.

import { assign, button, className, html, shown, whenChanged, write } from "./dom.js";
import { relabel, remove, setSnap } from "./points.js";
import { AFRESH } from "./store.js";

const OWN = "Your data";
const KERNELS = { linear: "Linear", poly: "Polynomial", rbf: "RBF" };

/** 1, 2, 5, 10, … from one power of ten to another. @type {(low: number, high: number) => number[]} */
function ladder(low, high) {
  const rung = (/** @type {number} */ i) => Number(`${[1, 2, 5][i % 3]}e${low + Math.floor(i / 3)}`);
  return Array.from({ length: 3 * (high - low) + 1 }, (_, i) => rung(i));
}

/** @type {(element: Element, render: () => void) => Part} */
const part = (element, render) => ({ element, render });

/**
 * @param {string} label
 * @param {[value: string | number, text: string][]} choices
 * @param {(value: string) => void} action
 */
function select(label, choices, action) {
  const input = html(
    "select",
    { "aria-label": label },
    ...choices.map(([value, text]) => html("option", { value }, text)),
  );
  input.addEventListener("change", () => action(input.value));
  return input;
}

/** @type {(text: string, input: Element) => HTMLElement} */
const labelled = (text, input) => html("label", { class: "field" }, html("span", {}, text), input);

/** @type {(label: string, get: () => boolean, action: (on: boolean) => void) => Part} */
function checkbox(label, get, action) {
  const input = html("input", { type: "checkbox" });
  input.addEventListener("change", () => action(input.checked));
  return part(html("label", { class: "check" }, input, label), () => {
    input.checked = get();
  });
}

/**
 * @param {Store} store
 * @param {"rate" | "b" | "max_epochs" | "penalty" | "C" | "gamma" | "degree"} field
 * @param {string} label
 * @param {(number | null)[]} stops
 * @param {string} none What null is called.
 */
function slider(store, field, label, stops, none = "") {
  const input = html("input", { type: "range", max: stops.length - 1, "aria-label": label });
  const value = html("b");
  let sliding = false;
  input.addEventListener("input", () => {
    store[sliding ? "set" : "change"]({ [field]: stops[input.valueAsNumber], by_hand: null });
    sliding = true;
  });
  input.addEventListener("change", () => {
    sliding = false;
  });
  return part(html("label", { class: "slider" }, html("span", {}, label), value, input), () => {
    const now = store.scene[field];
    const text = now === null ? none : shown(now);
    input.valueAsNumber = stops.findIndex(
      (stop) => stop === now || (stop !== null && now !== null && stop > now),
    );
    assign(input, { "aria-valuetext": text });
    write(value, text);
  });
}

/** The choice of two columns and two classes. @type {(store: Store, own: NonNullable<Menu["own"]>) => [HTMLElement, () => void]} */
function ownData(store, own) {
  const chosen = { columns: [0, 1], classes: [...own.chosen] };
  const load = () => store.load("own", chosen);
  /** @type {(label: string, kind: "columns" | "classes", slot: number) => [HTMLElement, () => void]} */
  const chooser = (label, kind, slot) => {
    const names = kind === "columns" ? own.names : own.classes;
    const input = select(
      label,
      names.map((name, index) => [index, shown(name)]),
      (value) => {
        const pair = chosen[kind];
        if (pair[1 - slot] === Number(value)) pair[1 - slot] = pair[slot]; // so the two always differ
        pair[slot] = Number(value);
        for (const [, show] of choosers) show();
        load();
      },
    );
    const show = () => {
      input.value = String(chosen[kind][slot]);
    };
    show();
    return [labelled(label, input), show];
  };
  const choosers = [
    chooser("Across", "columns", 0),
    chooser("Up", "columns", 1),
    chooser("Positive", "classes", 1),
    chooser("Negative", "classes", 0),
  ];
  return [html("div", { class: "fields" }, ...choosers.map(([element]) => element)), load];
}

/** @type {(store: Store) => Part} */
function pointControls(store) {
  const { own, examples } = store.menu;
  const [columns, loadOwn] = own ? ownData(store, own) : [html("div", { hidden: true }), () => {}];
  const names = own ? [OWN, ...examples] : examples;
  // It goes back to its prompt, since the points are soon edited, and so that an example can be loaded again.
  const source = select(
    "Start from",
    [["", "Start from…"], ...names.map((name) => /** @type {[string, string]} */ ([name, name]))],
    (name) => {
      source.value = "";
      columns.hidden = name !== OWN;
      if (name === OWN) loadOwn();
      else store.load("example", { name });
    },
  );
  source.options[0].hidden = true;

  const sides = [1, 0].map((side) => {
    const choose = () => {
      store.side = side;
      store.refresh();
    };
    return { side, element: button("", choose, { class: `pen side${side}` }) };
  });
  const edits = [button("Relabel", () => relabel(store)), button("Delete", () => remove(store))];
  const [undo, redo] = [button("Undo", () => store.undo()), button("Redo", () => store.redo())];
  const snap = checkbox(
    "Snap to a grid",
    () => store.snap,
    (on) => setSnap(store, on),
  );
  const title = "Give each column the mean 0 and the variance 1";
  const standardise = button("Standardise", () => store.load("standardise", { scene: store.scene }), {
    title,
  });
  const pens = html(
    "div",
    { class: "pairs", role: "group", "aria-label": "Class to add" },
    html("span", {}, "Class to add"),
    ...sides.map(({ element }) => element),
  );
  const buttons = html("div", { class: "pairs" }, ...edits, undo, redo);

  return part(
    html("section", {}, html("h2", {}, "Points"), source, columns, pens, buttons, standardise, snap.element),
    () => {
      for (const { side, element } of sides) {
        assign(element, {
          text: className(store.scene, side),
          title: className(store.scene, side),
          "aria-pressed": String(side === store.side),
        });
      }
      for (const edit of edits)
        assign(edit, { disabled: store.selected === null, title: "Click a point to select it" });
      undo.disabled = !store.past.length;
      redo.disabled = !store.future.length;
      standardise.disabled = !store.scene.points.length;
      snap.render();
    },
  );
}

/** @type {(store: Store) => Part} */
function methodControls(store) {
  const { methods, kernels, degrees } = store.menu;
  const method = select(
    "Method",
    Object.entries(methods).map(([name, { title }]) => [name, title]),
    (name) => store.change({ method: name, b: methods[name].b, rate: null, step: null, by_hand: null }),
  );
  const kernel = select("Kernel", Object.entries(KERNELS), (name) =>
    store.change({ kernel: name, by_hand: null }),
  );
  /** @type {(label: string, field: "batch" | "offset" | "quadratic", reset: Partial<Scene>) => Part} */
  const flag = (label, field, reset) =>
    checkbox(
      label,
      () => store.scene[field],
      (on) => store.change({ [field]: on, ...reset }),
    );
  const rates = [...ladder(-5, 0), 1.5, 1.9, 2, 2.5, 5, 10];
  /** @type {Record<string, Part>} */
  const options = {
    kernel: part(labelled("Kernel", kernel), () => {
      kernel.value = store.scene.kernel;
    }),
    C: slider(store, "C", "Cost C", [...ladder(-3, 3), null], "hard margin"),
    gamma: slider(store, "gamma", "Gamma γ", [null, ...ladder(-3, 2)], "automatic"),
    degree: slider(store, "degree", "Degree", degrees),
    rate: slider(store, "rate", "Rate η", [null, ...rates], "automatic"),
    b: slider(store, "b", "Target b", [0, ...ladder(-1, 1)]),
    penalty: slider(store, "penalty", "Penalty λ", [0, ...ladder(-4, 1)]),
    max_epochs: slider(store, "max_epochs", "Most passes", ladder(0, 3)),
    batch: flag("Batch", "batch", { step: null }),
    offset: flag("Offset", "offset", AFRESH),
    quadratic: flag("Quadratic features", "quadratic", AFRESH),
  };

  const elements = Object.values(options).map(({ element }) => element);
  return part(html("section", {}, html("h2", {}, "Method"), method, ...elements), () => {
    const { scene } = store;
    const applying = [...methods[scene.method].options];
    applying.push(
      ...(applying.includes("kernel") && scene.kernel !== "linear" ? kernels[scene.kernel] : ["quadratic"]),
    );
    method.value = scene.method;
    for (const [name, option] of Object.entries(options)) {
      assign(option.element, { hidden: !applying.includes(name) });
      option.render();
    }
  });
}

/** @type {(store: Store) => Part} */
export function controls(store) {
  const parts = [pointControls(store), methodControls(store)];
  const progress = html("p", { class: "progress" });
  // Dragging a point changes none of these.
  const inputs = () => [
    ...Object.values({ ...store.scene, points: store.scene.points.length }),
    ...[
      store.side,
      store.selected,
      store.snap,
      store.past.length,
      store.future.length,
      store.python.compiling,
    ],
  ];
  function render() {
    const { compiling } = store.python;
    write(progress, compiling ? `Compiling ahead: ${compiling} to go` : "");
    for (const each of parts) each.render();
  }
  return part(
    html("aside", {}, ...parts.map(({ element }) => element), progress),
    whenChanged(inputs, render),
  );
}
