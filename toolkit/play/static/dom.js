// Making elements. Text only ever goes in as text, never as markup.

/**
 * An attribute that is false is left out.
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 */
export function assign(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "text") write(element, String(value));
    else if (value === false) element.removeAttribute(name);
    else if (element.getAttribute(name) !== String(value)) element.setAttribute(name, String(value));
  }
  return element;
}

/**
 * Leaves unchanged text alone, so that it can be selected and is not read out again.
 * @param {Element} element
 * @param {string} text
 */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function html(tag, attributes = {}, ...children) {
  const element = assign(document.createElement(tag), attributes);
  element.append(...children);
  return element;
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {Node[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  const element = assign(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  element.append(...children);
  return element;
}

/**
 * Gives a group one child for each set of attributes, reusing those that it has.
 * @param {Element} group
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes[]} children
 */
export function fill(group, tag, children) {
  while (group.children.length > children.length) group.lastElementChild?.remove();
  children.forEach((attributes, index) => {
    assign(group.children[index] ?? group.appendChild(svg(tag)), attributes);
  });
}

/**
 * Skips a part's drawing while what it depends on stays the same.
 * @param {() => unknown[]} inputs
 * @param {() => void} render
 */
export function whenChanged(inputs, render) {
  /** @type {unknown[]} */
  let seen = [];
  return () => {
    const now = inputs();
    if (now.some((each, index) => each !== seen[index])) render();
    seen = now;
  };
}

/**
 * @param {string} text
 * @param {() => unknown} action
 * @param {Attributes} attributes
 */
export function button(text, action, attributes = {}) {
  const element = html("button", { type: "button", ...attributes }, text);
  element.addEventListener("click", action);
  return element;
}

/** A number or a label, with a proper minus sign. @param {Label} value */
export function shown(value) {
  return typeof value === "number" ? String(value).replace("-", "−") : String(value);
}

/** @type {(scene: Scene, side: number) => string} */
export const className = ({ classes }, side) =>
  side && String(classes) === "-1,1" ? "+1" : shown(classes[side]);
