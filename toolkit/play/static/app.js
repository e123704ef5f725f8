// Puts the page together. It only draws: every number comes from Python.

import { CROWD } from "./chart.js";
import { controls } from "./controls.js";
import { dataSpace } from "./data-space.js";
import { assign, button, html, write } from "./dom.js";
import { csv, download, fragment, picture } from "./export.js";
import { Python } from "./python.js";
import { messageOf, Store } from "./store.js";
import { timeline } from "./timeline.js";
import { weightSpace } from "./weight-space.js";

const STOPPED =
  "The server has stopped. Your points are kept: save them as CSV, or run “toolkit play” again.";

/** The one thing most worth saying about the page itself. @type {(store: Store) => string} */
function notice({ python, note }) {
  if (!python.up) return STOPPED;
  if (python.slow) return "Python is busy, most likely compiling. You can keep going.";
  return note;
}

/** The scheme is the button's or the notebook's, or else the system's. @type {(root: Element) => boolean} */
function isDark(root) {
  const scheme = getComputedStyle(root).colorScheme;
  return scheme === "light dark" ? matchMedia("(prefers-color-scheme: dark)").matches : scheme === "dark";
}

/** @type {(store: Store, buttons: Element) => Part} */
function verdict(store, buttons) {
  const [headline, advice] = [html("h1"), html("p", { class: "advice" })];
  const message = html("p", { class: "notice", role: "status" });
  const lines = html("div", { class: "lines" }, advice, message);
  const element = html("header", {}, html("div", { role: "status" }, headline), buttons, lines);
  function render() {
    const { frame } = store;
    assign(headline, { text: frame.headline, "data-status": frame.status ?? false });
    write(advice, frame.advice);
    assign(message, { text: notice(store), "data-alert": !store.python.up });
  }
  return { element, render };
}

/** @type {(store: Store, root: HTMLElement, home: string) => Part} */
function takeaways(store, root, home) {
  const [title, text] = [html("h2"), html("pre", { tabindex: 0 })];
  const copy = button("Copy", async () => {
    getSelection()?.selectAllChildren(text);
    await navigator.clipboard.writeText(text.textContent ?? "");
    write(copy, "Copied");
  });
  /** @type {HTMLDialogElement} */
  const dialog = html(
    "dialog",
    {},
    html(
      "div",
      { class: "row" },
      title,
      copy,
      button("Close", () => dialog.close()),
    ),
    text,
  );

  /** @type {(heading: string, content: Promise<string> | string) => Promise<void>} */
  async function show(heading, content) {
    write(title, heading);
    write(copy, "Copy");
    assign(text, { text: "Working…", class: typeof content === "string" && "wraps" });
    dialog.showModal();
    const answer = await Promise.resolve(content).catch(messageOf);
    if (title.textContent === heading) write(text, answer);
  }
  const ask = (/** @type {string} */ what) => store.python.ask(what, { scene: store.scene });
  const needResult = [
    button("Worked solution", () => show("The worked solution", ask("explain"))),
    button("Python", () => show("The same result in Python", ask("code"))),
  ];
  const others = [
    button("CSV", () => download("points.csv", "text/csv", csv(store.scene)), { title: "Save the points" }),
    button("SVG", () => download("playground.svg", "image/svg+xml", picture(root)), {
      title: "Save the pictures",
    }),
    button("Link", () =>
      show("This link restores the scene while toolkit play is running", `${home}/#${fragment(store.scene)}`),
    ),
    button(
      "◐",
      () => {
        root.style.colorScheme = isDark(root) ? "light" : "dark";
      },
      { "aria-label": "Light or dark", title: "Light or dark" },
    ),
  ];

  function render() {
    for (const each of needResult) each.disabled = !store.python.up || !store.frame.working;
  }
  return { element: html("nav", { class: "row" }, ...needResult, ...others, dialog), render };
}

/**
 * @param {HTMLElement} parent
 * @param {Transport} transport
 * @param {string} [home] Where links lead. By default, to `toolkit play` on its usual port.
 * @param {string} [link] The fragment of a link to open.
 */
export async function mount(parent, transport, home, link) {
  const root = parent.appendChild(
    html("div", { class: "tk-play" }, html("p", { class: "notice" }, "Waiting for Python…")),
  );
  const python = new Python(transport);
  await python.ready;
  const store = new Store(python, await python.ask("menu"));
  if (link) await store.follow(link);

  const buttons = takeaways(store, root, home ?? `http://127.0.0.1:${store.menu.port}`);
  const parts = [
    verdict(store, buttons.element),
    dataSpace(store),
    weightSpace(store),
    timeline(store),
    controls(store),
  ];
  root.replaceChildren(html("div", { class: "layout" }, ...parts.map(({ element }) => element)));
  store.watch(() => {
    for (const part of [buttons, ...parts]) part.render();
    assign(root, {
      "aria-busy": String(store.drawn !== store.scene),
      "data-crowded": store.scene.points.length > CROWD,
      "data-stale": python.slow || !python.up,
    });
  });
  parent.addEventListener("keydown", (event) => {
    if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
    event.preventDefault();
    store[event.shiftKey ? "redo" : "undo"]();
  });
  python.onChange = () => store.refresh();
  store.refresh();
  return store;
}
