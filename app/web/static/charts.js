// Small charts. The marks are SVG; the words around them are HTML, so they wrap and keep their size.

import { h, svg } from "./dom.js";

const WIDTH = 360;
const HEIGHT = 240;
// How long the names of values may be: all of them across a phone's screen, and each one at the side.
const LETTERS_ACROSS = 60;
const LETTERS_AT_SIDE = 20;
// Okabe and Ito's palette, which colour-blind readers can tell apart.
const COLOURS = ["#0072b2", "#e69f00", "#cc79a7", "#009e73", "#d55e00", "#56b4e9", "#b8a800", "#444"];

export const colour = (index) => COLOURS[index] ?? `hsl(${(index * 137.5) % 360} 55% 45%)`;
export const toX = (place) => place * WIDTH;
export const toY = (place) => (1 - place) * HEIGHT;

export const legend = (names) =>
  h("div", { class: "legend" }, names.map((name, index) =>
    h("span", {}, h("span", { class: "swatch", style: { background: colour(index) } }), name),
  ));

/** Names that would run into each other give way to letters, which the title then explains. */
function fitted({ title, ticks }, mostLetters) {
  const isTooLong = ([, text]) => /\p{L}{2}/u.test(text) && text.length > mostLetters;
  if (!ticks.some(isTooLong)) return { title, ticks };
  const letter = (index) => String.fromCharCode("A".charCodeAt(0) + index);
  return {
    title: `${title}. ${ticks.map(([, text], index) => `${letter(index)}: ${text}`).join("; ")}`,
    ticks: ticks.map(([place], index) => [place, letter(index)]),
  };
}

function plot(attributes, y, marks) {
  const grid = y.ticks.map(([place]) => svg("line", { class: "gridline", x1: toX(0), x2: toX(1), y1: toY(place), y2: toY(place) }));
  return svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", ...attributes }, grid, marks);
}

function withAxes(picture, x, y) {
  const across = fitted(x, LETTERS_ACROSS / x.ticks.length);
  const up = fitted(y, LETTERS_AT_SIDE);
  const room = `${100 / x.ticks.length}%`;
  const tickAcross = ([place, text]) =>
    h("span", { class: /\p{L}{2}/u.test(text) && "named", style: { left: `${100 * place}%`, maxWidth: room } }, String(text));
  const tickUp = ([place, text]) => h("span", { style: { bottom: `${100 * place}%` } }, String(text));
  return h("div", { class: "chart" },
    h("p", { class: "title-up" }, up.title),
    h("div", { class: "ticks-up", "aria-hidden": "true" }, up.ticks.map(tickUp)),
    picture,
    h("div", { class: "ticks-across", "aria-hidden": "true" }, across.ticks.map(tickAcross)),
    h("p", { class: "title-across" }, across.title),
  );
}

/** An axis is {title, ticks: [[place from 0 to 1, text]]}. The marks are placed by `toX` and `toY`. */
export const frame = (description, x, y, ...marks) => withAxes(plot({ "aria-label": description }, y, marks), x, y);

/** Up to six round ticks from `low` to `high`. */
export function axis(title, low, high, format = String) {
  const rough = (high - low) / 5 || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((size) => size * power >= rough * 0.99);
  const place = (value) => (value - low) / (high - low || 1);
  const ticks = [];
  for (let n = Math.ceil(low / step - 1e-9); n * step <= high + step * 1e-9; n++) {
    ticks.push([place(n * step), format(Number((n * step).toPrecision(12)))]);
  }
  return { title, ticks, place, format };
}

/** A line in words, for those who cannot see it. */
function course(points, y) {
  const values = points.map(([, value]) => value);
  const [first, last, least, most] = [values[0], values.at(-1), Math.min(...values), Math.max(...values)]
    .map((value) => y.format(Number(value.toPrecision(3))));
  return `starts at ${first}, ends at ${last}, and stays between ${least} and ${most}`;
}

/** `series` is a list of point lists; a `band` is a list of [x, low, high]. */
export function lines(description, x, y, series, band = []) {
  const at = ([a, b]) => [toX(x.place(a)), toY(y.place(b))];
  const outline = [...band.map(([a, low]) => [a, low]), ...band.map(([a, , high]) => [a, high]).reverse()];
  const marks = [
    svg("polygon", { class: "band", points: outline.map(at).join(" ") }),
    series.map((points, index) => points.length > 0 && [
      svg("polyline", { class: "line", stroke: colour(index), points: points.map(at).join(" ") }),
      // A stroke of no length stays a round dot, however the plot is stretched.
      svg("path", { class: "end", stroke: colour(index), d: `M${at(points.at(-1))}h0` }),
    ]),
  ];
  const courses = series.map((points, index) => (points.length ? `Line ${index + 1} ${course(points, y)}.` : ""));
  const words = { "aria-label": description, "aria-description": courses.join(" ") };
  return withAxes(plot({ class: "stretched", preserveAspectRatio: "none", ...words }, y, marks), x, y);
}
