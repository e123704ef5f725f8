// Taking it away. None of this needs the server.

import { BOX } from "./chart.js";
import { assign, svg } from "./dom.js";

const PAINT =
  "fill fill-opacity fill-rule stroke stroke-width stroke-opacity stroke-dasharray stroke-linecap stroke-linejoin";
const TYPE = "font-family font-size font-style font-weight text-anchor dominant-baseline paint-order";
const HEADING = 80;
/** Where a spreadsheet would begin a formula, as in `toolkit predict`. */
const FORMULA = /(^|[;\n])(?=[\s"]*[-+=@－＋＝＠])(?![-+]\d*$)/g;

/** What follows the # in a link. @type {(scene: Scene) => string} */
export const fragment = (scene) => encodeURIComponent(JSON.stringify(scene)).replaceAll("%2C", ",");

/** An apostrophe keeps text from being run as a formula. @param {Label} value */
function cell(value) {
  if (typeof value !== "string") return String(value);
  const text = value.replace(FORMULA, "$1'");
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** @param {Scene} scene */
export function csv({ points, names, classes }) {
  const rows = [[...names, "label"], ...points.map(([x, y, side]) => [x, y, classes[side]])];
  return rows.map((row) => `${row.map(cell).join(",")}\n`).join("");
}

/** A copy that looks the same without the style sheet. @param {Element} original */
function styled(original) {
  const copy = /** @type {Element} */ (original.cloneNode(true));
  const copies = copy.querySelectorAll("path, rect, text");
  original.querySelectorAll("path, rect, text").forEach((element, index) => {
    const style = getComputedStyle(element);
    const names = element.tagName === "text" ? `${PAINT} ${TYPE}` : PAINT;
    for (const name of names.split(" ")) copies[index].setAttribute(name, style.getPropertyValue(name));
  });
  copy.querySelector(".hint")?.remove();
  return copy;
}

/** Both pictures, side by side. @param {HTMLElement} root */
export function picture(root) {
  const { color, backgroundColor } = getComputedStyle(root);
  const [left, , width, height] = BOX;
  const type = { fill: color, "font-size": 44, "font-family": "sans-serif" };
  const panels = [...root.querySelectorAll("figure")].flatMap((figure, index) => {
    const panel = styled(/** @type {Element} */ (figure.querySelector(":scope > svg")));
    const text = figure.querySelector("h2")?.textContent ?? "";
    return [
      svg("text", { text, x: index * width - left, y: 0.7 * HEADING, ...type }),
      assign(panel, { x: index * width, y: HEADING, width, height }),
    ];
  });
  const paper = svg("rect", { width: "100%", height: "100%", fill: backgroundColor });
  return new XMLSerializer().serializeToString(
    svg("svg", { viewBox: `0 0 ${2 * width} ${height + HEADING}` }, paper, ...panels),
  );
}

/** @type {(name: string, type: string, text: string) => void} */
export function download(name, type, text) {
  const link = document.createElement("a");
  link.download = name;
  link.href = `data:${type};charset=utf-8,${encodeURIComponent(text)}`;
  link.click();
}
