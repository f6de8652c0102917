// Builds elements. Text always becomes text nodes, so users' words are never read as markup.

import { betweenClicks, keepingPlace } from "./undisturbed.js";

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return put(node, children);
}

export const byId = (id) => document.getElementById(id);

export function put(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

/** Sets the text only if it differs: else a screen reader would repeat it, and a selection be lost. */
export function say(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Like `put`, but a child that is there already is not moved, and so keeps the focus. */
export function keep(node, children) {
  const wanted = new Set(children);
  for (const child of [...node.children]) if (!wanted.has(child)) child.remove();
  children.forEach((child, index) => node.children[index] === child || node.insertBefore(child, node.children[index] ?? null));
}

/** Makes the part for each key once, to be used with `keep`. */
export function cached(make) {
  const made = new Map();
  return (key) => made.get(key) ?? made.set(key, make(key)).get(key);
}

export const h = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const hint = (...text) => h("p", { class: "hint" }, text);

/** The service's messages and notes come without a full stop. */
export const sentence = (text) => text.replace(/[^.?!]$/, "$&.");
export const asSentence = (text) => sentence(text.replace(/^./, (first) => first.toUpperCase()));

export const card = (title, ...children) =>
  h("section", { class: "card stack", "aria-label": title }, h("h2", {}, title), children);

export const tile = (title, figure, ...notes) =>
  h("section", { class: "card stack tile" }, h("h2", {}, title), h("p", { class: "figure" }, figure), notes);

export const field = (label, attributes) => h("label", {}, label, h("input", attributes));

export const textArea = (label, attributes) => h("label", {}, label, h("textarea", attributes));

export function choice(label, attributes, options, chosen) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  const items = pairs.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
  return h("label", {}, label, h("select", attributes, items));
}

const LONGEST_UNBROKEN = 24; // Letters. A longer text may break within a word.
/** By their headings. A table that is drawn again starts as it was, so that the page does not jump. */
const stackedTables = new Set();

function stackIfTooWide(node, key) {
  node.style.minHeight = `${node.offsetHeight}px`; // Or the trial could shorten the page, and so scroll it.
  node.classList.remove("stacked");
  if (node.classList.toggle("stacked", node.scrollWidth > node.clientWidth)) stackedTables.add(key);
  else stackedTables.delete(key);
  node.style.minHeight = "";
}

/** Where its columns do not fit side by side, each row becomes a block of headings and values. */
export function table(headings, rows) {
  function cell(tag, attributes, content) {
    const node = h(tag, attributes, h("div", {}, content));
    node.classList.toggle("long", node.textContent.length > LONGEST_UNBROKEN);
    return node;
  }
  // The roles are spelt out, as some browsers forget them once the rows are blocks.
  const row = (cells) => h("tr", { role: "row" }, cells);
  const head = headings.map((heading) => cell("th", { scope: "col", role: "columnheader" }, heading));
  const body = rows.map((cells) =>
    row(cells.map((content, column) => cell("td", { role: "cell", "data-heading": head[column]?.textContent }, content))));
  const ruler = h("div"); // Its size changes with the room, but not with the stacking.
  const node = h("div", { class: "table" }, ruler, h("table", { role: "table" }, h("thead", {}, row(head)), h("tbody", {}, body)));
  const key = head.map((heading) => heading.textContent).join();
  node.classList.toggle("stacked", stackedTables.has(key));
  new ResizeObserver(() => node.clientWidth && stackIfTooWide(node, key)).observe(ruler);
  return node;
}

/**
 * Gives a function that redraws `node` when its data differ, without disturbing whoever uses it.
 * What is drawn holds no field: make those once, and keep them current with `following` and `offer`
 * from forms.js.
 */
export function redrawing(node, draw) {
  let drawn;
  function redraw(data) {
    const key = JSON.stringify(data);
    if (key === drawn) return;
    keepingPlace(node, () => put(node, draw(...data)));
    if (node.querySelector("input, select, textarea")) throw new Error("What is redrawn must hold no field.");
    drawn = key;
  }
  return (...data) => betweenClicks(node, () => redraw(data));
}
