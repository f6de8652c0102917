// Small SVG charts.

import { h, svg } from "./dom.js";

const WIDTH = 540;
const HEIGHT = 330;
// The margins around the plot.
const LEFT = 66;
const RIGHT = 16;
const TOP = 10;
const BOTTOM = 42;
// Okabe and Ito's palette, which colour-blind readers can tell apart.
const COLOURS = ["#0072b2", "#e69f00", "#cc79a7", "#009e73", "#d55e00", "#56b4e9", "#b8a800", "#444"];

export const colour = (index) => COLOURS[index] ?? `hsl(${(index * 137.5) % 360} 55% 45%)`;
export const toX = (place) => LEFT + place * (WIDTH - LEFT - RIGHT);
export const toY = (place) => HEIGHT - BOTTOM - place * (HEIGHT - TOP - BOTTOM);

export const legend = (names) =>
  h("div", { class: "legend" }, names.map((name, index) =>
    h("span", {}, h("span", { class: "swatch", style: { background: colour(index) } }), name),
  ));

/** An axis is {title, ticks: [[place from 0 to 1, text]]}. */
export function frame(description, x, y, ...marks) {
  const short = (text) => (String(text).length > 9 ? `${String(text).slice(0, 8)}…` : text);
  return svg("svg", { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": description },
    y.ticks.map(([place, text]) => [
      svg("line", { class: "grid", x1: toX(0), x2: toX(1), y1: toY(place), y2: toY(place) }),
      svg("text", { x: LEFT - 6, y: toY(place) + 4, "text-anchor": "end" }, short(text)),
    ]),
    x.ticks.map(([place, text]) => svg("text", { x: toX(place), y: toY(0) + 17, "text-anchor": "middle" }, short(text))),
    svg("text", { x: toX(0.5), y: HEIGHT - 4, "text-anchor": "middle" }, x.title),
    svg("text", { transform: `translate(11 ${toY(0.5)}) rotate(-90)`, "text-anchor": "middle" }, y.title),
    marks,
  );
}

/** About five round ticks from `low` to `high`. */
export function axis(title, low, high, format = String) {
  const rough = (high - low) / 5 || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((size) => size * power >= rough * 0.99);
  const place = (value) => (value - low) / (high - low || 1);
  const ticks = [];
  for (let n = Math.ceil(low / step - 1e-9); n * step <= high + step * 1e-9; n++) {
    ticks.push([place(n * step), format(Number((n * step).toPrecision(12)))]);
  }
  return { title, ticks, place };
}

/** `series` is a list of point lists; a `band` is a list of [x, low, high]. */
export function lines(description, x, y, series, band = []) {
  const at = ([a, b]) => [toX(x.place(a)), toY(y.place(b))];
  const outline = [...band.map(([a, low]) => [a, low]), ...band.map(([a, , high]) => [a, high]).reverse()];
  return frame(description, x, y,
    svg("polygon", { class: "band", points: outline.map(at).join(" ") }),
    series.map((points, index) => {
      const [cx, cy] = points.length ? at(points.at(-1)) : [-9, -9];
      return [
        svg("polyline", { class: "line", stroke: colour(index), points: points.map(at).join(" ") }),
        svg("circle", { cx, cy, r: 4, fill: colour(index) }),
      ];
    }),
  );
}
