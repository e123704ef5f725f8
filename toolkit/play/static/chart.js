// A square picture with axes and a legend, and the marks that go in it.

import { assign, fill, html, svg, write } from "./dom.js";

export const SIDE = 1000;
/** The square with its labels: left, top, width and height. */
export const BOX = [-125, -8, 1145, 1112];
/** How near the pointer must come to a mark. */
export const NEAR = 32;
const FINGER = 2 * NEAR;
const MOST_TICKS = 7;

/** @typedef {[kind: string, path: Path | false | undefined]} Shape */
/** @typedef {[kind: string, text: string, place: Place]} Letter */

/** A tip at the foot of a picture. @type {(text: string | false) => Letter} */
export const hint = (text) => ["readout hint", text || "", [SIDE / 2, SIDE - 36]];

/** @type {(place: Place, radius: number) => Path} */
export const circle = ([x, y], r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0Z`;

/** @type {(place: Place, radius: number) => Path} */
export const diamond = ([x, y], r) => `M${x - r} ${y}l${r} ${-r} ${r} ${r} ${-r} ${r}Z`;

/** @type {(place: Place, radius: number) => Path} */
const square = ([x, y], r) => `M${x - r} ${y - r}h${2 * r}v${2 * r}h${-2 * r}Z`;

/** A class has a shape as well as a colour. @type {(place: Place, side: number, radius: number) => Path} */
export const mark = (place, side, r) => (side ? circle(place, r) : square(place, r - 1));

/** More points than the first are drawn smaller, and than the second, plainer too. */
export const [MANY, CROWD] = [40, 100];

/** @type {(count: number) => number} */
export const markRadius = (count) => (count > CROWD ? 10 : count > MANY ? 13 : 17);

/** The place at a distance and an angle from another. @type {(from: Place | Line, distance: number, degrees: number) => Place} */
export function toward([x, y], distance, degrees) {
  const angle = (degrees * Math.PI) / 180;
  return [x + distance * Math.cos(angle), y + distance * Math.sin(angle)];
}

/** @type {(place: Place, radius: number) => Path} */
export const star = (place, r) =>
  `M${Array.from({ length: 10 }, (_, i) => toward(place, i % 2 ? 0.45 * r : r, 36 * i - 90)).join(" ")}Z`;

/** @type {(from: Place, to: Place, head?: number) => Path} */
export function arrow(from, to, head = 30) {
  const back = (Math.atan2(from[1] - to[1], from[0] - to[0]) * 180) / Math.PI;
  return `M${from} ${to}M${toward(to, head, back - 25)} ${to} ${toward(to, head, back + 25)}`;
}

/** @type {(extent: Extent, point: number[]) => Place} */
export const toPlace = ([left, right, bottom, top], [x, y]) => [
  (SIDE * (x - left)) / (right - left),
  (SIDE * (top - y)) / (top - bottom),
];

/** @type {(extent: Extent, place: Place) => Place} */
export const fromPlace = ([left, right, bottom, top], [x, y]) => [
  left + ((right - left) * x) / SIDE,
  top - ((top - bottom) * y) / SIDE,
];

/** The greatest power of ten that is no more than a length. @type {(length: number) => number} */
export const decade = (length) => 10 ** Math.floor(Math.log10(length));

/** The nearest multiple of a step, without stray digits. @type {(value: number, step: number) => number} */
export const rounded = (value, step) => Number((Math.round(value / step) * step).toPrecision(15));

/** The index of the least distance, if it is near. @type {(distances: number[], near?: number) => number | null} */
export function nearest(distances, near = NEAR) {
  const least = Math.min(...distances);
  return least <= near ? distances.lastIndexOf(least) : null;
}

/** @type {(low: number, high: number, step: number) => number[]} */
export function multiples(low, high, step) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) =>
    rounded((first + i) * step, step),
  );
}

/** @type {(value: number) => string} */
function tickText(value) {
  const [plain, short] = [String(value), value.toExponential().replace("+", "")];
  return (plain.length > 7 && short.length < plain.length ? short : plain).replaceAll("-", "−");
}

/** Fewer if they are long. @type {(low: number, high: number) => number[]} */
function ticks(low, high) {
  const unit = decade((high - low) / MOST_TICKS);
  const choices = [1, 2, 5, 10, 20, 50].map((factor) => multiples(low, high, factor * unit));
  return choices.find((each) => each.length <= MOST_TICKS && each.map(tickText).join("").length < 32) ?? [];
}

export class Chart {
  title = html("h2");
  subtitle = html("span");
  #shapes = svg("g");
  #letters = svg("g");
  #labels = svg("g");
  #legend = html("ul", { class: "legend" });
  #legendKey = "";
  #plot = svg("svg", { width: SIDE, height: SIDE }, this.#shapes, this.#letters);
  #border = svg("rect", { class: "border", width: SIDE, height: SIDE });
  picture = svg(
    "svg",
    { viewBox: BOX.join(" "), tabindex: 0, role: "application" },
    this.#plot,
    this.#border,
    this.#labels,
  );

  /** @param {string} name */
  constructor(name) {
    const heading = html("figcaption", {}, this.title, this.subtitle);
    this.element = html("figure", { class: name }, heading, this.picture, this.#legend);
  }

  /**
   * @param {string} title
   * @param {string} subtitle
   * @param {string} keys What the keyboard does here.
   */
  caption(title, subtitle, keys) {
    write(this.title, title);
    assign(this.subtitle, { text: subtitle, title: subtitle });
    assign(this.picture, { "aria-label": `${title}. ${keys}` });
  }

  /**
   * Labels the axes, and gives the path of those that pass through 0.
   * @param {Extent | undefined} extent
   * @param {string[]} names
   */
  axes(extent, names) {
    if (!extent) {
      fill(this.#labels, "text", []);
      return "";
    }
    /** @type {(text: string, kind: string, x: number, y: number, turn: number) => Attributes} */
    const label = (text, kind, x, y, turn) => ({
      text,
      class: kind,
      transform: `translate(${x} ${y}) rotate(${turn})`,
    });
    const ups = ticks(extent[2], extent[3]);
    const long = ups.some((y) => tickText(y).length > 4);
    fill(this.#labels, "text", [
      label(names[0], "name", SIDE / 2, SIDE + 78, 0),
      label(names[1], "name", -100, SIDE / 2, -90),
      ...ticks(extent[0], extent[1]).map((x) =>
        label(tickText(x), "tick", toPlace(extent, [x, 0])[0], SIDE + 30, 0),
      ),
      ...ups.map((y) => {
        const height = toPlace(extent, [0, y])[1];
        return long
          ? label(tickText(y), "tick", -30, height, -90)
          : label(tickText(y), "tick end", -12, height, 0);
      }),
    ]);
    const [x, y] = toPlace(extent, [0, 0]).map((along) => Math.max(-SIDE, Math.min(along, 2 * SIDE)));
    return `M${x} 0V${SIDE}M0 ${y}H${SIDE}`;
  }

  /**
   * @param {Shape[]} shapes From back to front. Many small ones are painted faster than one that joins them.
   * @param {Letter[]} letters
   */
  draw(shapes, letters) {
    fill(
      this.#shapes,
      "path",
      shapes.map(([kind, d]) => ({ class: kind, d: d || "" })),
    );
    fill(
      this.#letters,
      "text",
      letters.map(([kind, text, [x, y]]) => ({ text, x, y, class: kind })),
    );
  }

  /** Samples are drawn round (0, 0). @param {[kind: string, sample: Path, text: string, present: unknown][]} entries */
  legend(entries) {
    const present = entries.filter((entry) => entry[3]).map(([kind, d, text]) => [kind, d, text]);
    if (JSON.stringify(present) === this.#legendKey) return;
    this.#legendKey = JSON.stringify(present);
    const sample = (/** @type {string} */ kind, /** @type {Path} */ d) =>
      svg("svg", { viewBox: "-30 -24 60 48", "aria-hidden": true }, svg("path", { class: kind, d }));
    this.#legend.replaceChildren(...present.map(([kind, d, text]) => html("li", {}, sample(kind, d), text)));
  }

  /** @type {(event: MouseEvent) => Place} */
  locate(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(
      this.picture.getScreenCTM()?.inverse(),
    );
    return [x, y];
  }

  /**
   * @param {(place: Place | null) => void} hover
   * @param {(place: Place, near: number) => ((place: Place) => void) | undefined} press Gives what to do as it is dragged.
   */
  onPointer(hover, press) {
    /** @type {((place: Place) => void) | undefined} */
    let drag;
    const inside = (/** @type {Place} */ place) =>
      /** @type {Place} */ (place.map((v) => Math.max(0, Math.min(v, SIDE))));
    this.picture.addEventListener("pointerdown", (event) => {
      const place = this.locate(event);
      if (event.button || !event.isPrimary || String(inside(place)) !== String(place)) return;
      this.picture.setPointerCapture(event.pointerId);
      drag = press(place, event.pointerType === "touch" ? FINGER : NEAR);
    });
    this.picture.addEventListener("pointermove", (event) => {
      if (!event.isPrimary) return;
      if (drag) drag(inside(this.locate(event)));
      else hover(this.locate(event));
    });
    this.picture.addEventListener("lostpointercapture", () => {
      drag = undefined;
    });
    this.picture.addEventListener("pointerleave", () => hover(null));
  }

  /**
   * @param {(across: number, up: number) => void} nudge For the arrow keys.
   * @param {Record<string, () => void>} others
   */
  onKeys(nudge, others) {
    /** @type {Record<string, () => void>} */
    const actions = {
      arrowleft: () => nudge(-1, 0),
      arrowright: () => nudge(1, 0),
      arrowup: () => nudge(0, 1),
      arrowdown: () => nudge(0, -1),
      ...others,
    };
    this.picture.addEventListener("keydown", (event) => {
      const action = actions[event.key.toLowerCase()];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    });
  }
}
