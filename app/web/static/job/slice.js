// The clone over two features, with the others held still, and the answers drawn on it.

import { call, jobPath } from "../api.js";
import { axis, colour, frame, legend, toX, toY } from "../charts.js";
import { card, choice, h, hint, put, svg } from "../dom.js";
import { inWords, position, titled, valueAt } from "../features.js";

const CELLS = 56;
const MAX_VALUES = 100_000; // In one request, so that a wide job gets a coarser picture.

function featureAxis(feature) {
  if (feature.values) {
    const every = Math.ceil(feature.values.length / 8);
    const named = feature.values.filter((_, index) => index % every === 0);
    return { title: feature.name, ticks: named.map((value) => [position(feature, value), value]) };
  }
  if (feature.scale !== "log") return axis(titled(feature), feature.low, feature.high);
  const decades = axis("", Math.log10(feature.low), Math.log10(feature.high), Number).ticks.map(([, power]) => power);
  const powers = decades.filter(Number.isInteger).map((power) => Number(`1e${power}`));
  const values = powers.length > 1 ? powers : [0, 0.5, 1].map((place) => Number(valueAt(feature, place).toPrecision(3)));
  return { title: titled(feature), ticks: values.map((value) => [position(feature, value), value]) };
}

/** The most central answered case: a possible one, so the slice is sure to cross the possible region. */
function anchor(features, answers) {
  const middle = Object.fromEntries(features.map((feature) => [feature.name, valueAt(feature, 0.5)]));
  const offset = (values) => features.reduce((sum, f) => sum + (position(f, values[f.name]) - 0.5) ** 2, 0);
  return answers.map((answer) => answer.case).sort((a, b) => offset(a) - offset(b))[0] ?? middle;
}

async function picture(job, x, y, answers) {
  const most = Math.min(CELLS, Math.floor(Math.sqrt(MAX_VALUES / (job.features.length + job.classes.length))));
  const [across, up] = [x, y].map((feature) => Math.min(feature.values?.length ?? most, most));
  const rest = job.features.filter((feature) => feature !== x && feature !== y);
  const held = anchor(rest, answers);
  const cells = Array.from({ length: across * up }, (_, n) => [n % across, Math.floor(n / across)]);
  const cases = cells.map(([i, j]) => ({ ...held, [x.name]: valueAt(x, (i + 0.5) / across), [y.name]: valueAt(y, (j + 0.5) / up) }));
  const { predictions } = await call("POST", `${jobPath}/predict`, { cases });

  const areas = new Map();
  cells.forEach(([i, j], n) => {
    const { label, in_range } = predictions[n];
    const box = `M${toX(i / across)} ${toY(j / up)}H${toX((i + 1) / across)}V${toY((j + 1) / up)}H${toX(i / across)}Z`;
    const fill = in_range ? colour(job.classes.indexOf(label)) : "#c9ced6";
    areas.set(fill, (areas.get(fill) ?? "") + box);
  });
  const dots = answers.map((answer) => {
    const gaps = rest.map((f) => (position(f, answer.case[f.name]) - position(f, held[f.name])) ** 2);
    const near = Math.exp((-14 * gaps.reduce((a, b) => a + b, 0)) / (rest.length || 1));
    const cx = toX(position(x, answer.case[x.name]));
    const cy = toY(position(y, answer.case[y.name]));
    const fill = colour(job.classes.indexOf(answer.label));
    return svg("circle", { cx, cy, r: 2 + 2.5 * near, fill, stroke: "#fff", opacity: 0.3 + 0.7 * near },
      svg("title", {}, `${answer.label}: ${inWords(job.features.slice(0, 12), answer.case)}`));
  });
  return [
    frame(`The clone's decisions over ${x.name} and ${y.name}`, featureAxis(x), featureAxis(y),
      [...areas].map(([fill, d]) => svg("path", { d, fill, opacity: 0.28 })), dots),
    legend(job.classes),
    hint(
      rest.length > 0 && `Held at ${inWords(rest.slice(0, 6), held)}${rest.length > 6 ? " …" : ""}. `,
      answers.length > 0 && "Dots are answers, fainter the further they lie from this slice. ",
      predictions.some((prediction) => !prediction.in_range) && "Grey cannot exist.",
    ),
  ];
}

export function slice({ owner }) {
  const pickers = h("div", { class: "columns" });
  const plot = h("div", { class: "stack" });
  let job, drawn;
  async function draw() {
    const [x, y] = [...pickers.querySelectorAll("select")].map((select) => job.features[select.selectedIndex]);
    const key = JSON.stringify([x, y, job.clone, job.labels]);
    if (key === drawn) return;
    if (!job.clone) return put(plot, hint("There is no clone yet."));
    if (x === y) put(plot, hint("A slice needs two different features."));
    else put(plot, await picture(job, x, y, owner ? await call("GET", `${jobPath}/labels?limit=400`) : []));
    drawn = key;
  }
  function update(latest) {
    const names = latest.features.map((feature) => feature.name);
    if (!job) put(pickers, ["Across", "Up"].map((label, i) => choice(label, { onchange: draw }, names, names[i])));
    job = latest;
    return draw();
  }
  return { node: card("What the clone does", pickers, plot), update };
}
