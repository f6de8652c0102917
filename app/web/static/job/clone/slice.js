// The clone over two features, with the others held still, and the answers drawn on it.

import { call, jobPath } from "../../api.js";
import { axis, frame, toX, toY } from "../../charts.js";
import { card, choice, h, hint, put, redrawing, svg } from "../../dom.js";
import { choicesOf, exactly, inWords, isFree, position, titled, valueAt, withName, withUnit } from "../../features.js";
import { partsOf, valueOf } from "../../outputs.js";
import { palette } from "./palettes.js";
import { gap, sliceCases } from "./slice_cases.js";

const IMPOSSIBLE = "#c9ced6";
const MOST_NAMED = 6;

function featureAxis(feature) {
  const choices = choicesOf(feature);
  if (choices) {
    const every = Math.ceil(choices.length / 8);
    const named = choices.filter((_, index) => index % every === 0);
    return { title: titled(feature), ticks: named.map((value) => [position(feature, value), exactly(value)]) };
  }
  if (feature.scale !== "log") return axis(titled(feature), feature.low, feature.high);
  const decades = axis("", Math.log10(feature.low), Math.log10(feature.high), Number).ticks.map(([, power]) => power);
  const powers = decades.filter(Number.isInteger).map((power) => Number(`1e${power}`));
  const values = powers.length > 1 ? powers : [0, 0.5, 1].map((place) => Number(valueAt(feature, place).toPrecision(3)));
  return { title: titled(feature), ticks: values.map((value) => [position(feature, value), value]) };
}

/** One path for each colour. */
function areas({ across, up }, fills, opacity) {
  const paths = new Map();
  fills.forEach((fill, n) => {
    const [i, j] = [n % across, Math.floor(n / across)];
    const box = `M${toX(i / across)} ${toY(j / up)}H${toX((i + 1) / across)}V${toY((j + 1) / up)}H${toX(i / across)}Z`;
    paths.set(fill, (paths.get(fill) ?? "") + box);
  });
  return [...paths].map(([fill, d]) =>
    svg("path", { d, fill, opacity: fill === IMPOSSIBLE ? 0.28 : opacity, "shape-rendering": "crispEdges" }));
}

function heldInWords({ still, held, fillers }) {
  const named = still.slice(0, MOST_NAMED).map((feature) => withName(feature, held[feature.name]) + (feature.when ? " where it applies" : ""));
  return [
    still.length > 0 && `Held at ${named.join(" · ")}${still.length > MOST_NAMED ? " …" : ""}. `,
    fillers.map(({ name }) => `The rest of the mixture is ${name}. `),
  ];
}

async function picture(job, x, y, output, allAnswers) {
  const answers = allAnswers.filter((answer) => answer.case[x.name] !== null && answer.case[y.name] !== null);
  const valuesPerPrediction = partsOf(job).reduce((sum, part) => sum + (part.values?.length ?? 3), 0);
  const grid = sliceCases(job, x, y, answers.map((answer) => answer.case), valuesPerPrediction);
  const { predictions } = await call("POST", `${jobPath}/predict`, { cases: grid.cases });
  const possible = predictions.filter((prediction) => prediction.in_range);
  const colours = palette(output, [...possible, ...answers].map((one) => valueOf(output, one)));
  const fills = predictions.map((prediction) => (prediction.in_range ? colours.fill(valueOf(output, prediction)) : IMPOSSIBLE));

  const dots = answers.map((answer) => {
    const distance = grid.still.reduce((sum, feature) => sum + gap(feature, answer.case[feature.name], grid.held[feature.name]), 0);
    const near = Math.exp((-14 * distance) / (grid.still.length || 1));
    const cx = toX(position(x, answer.case[x.name]));
    const cy = toY(position(y, answer.case[y.name]));
    const value = valueOf(output, answer);
    return svg("circle", { cx, cy, r: 2 + 2.5 * near, fill: colours.fill(value), stroke: "#fff", opacity: 0.3 + 0.7 * near },
      svg("title", {}, `${withUnit(output, exactly(value))}: ${inWords(job.features.slice(0, 12), answer.case)}`));
  });
  const subject = job.outputs ? output.name : "decisions";
  return [
    frame(`The clone's ${subject} over ${x.name} and ${y.name}`, featureAxis(x), featureAxis(y), areas(grid, fills, colours.opacity), dots),
    colours.legend,
    hint(
      heldInWords(grid),
      [x, y].map(({ name, when }) => when && `${name} counts only when ${when}. `),
      answers.length > 0 && "Dots are answers, fainter the further they lie from this slice. ",
      possible.length < predictions.length && "Grey cannot exist.",
    ),
  ];
}

export function slice({ owner }) {
  const pickers = h("div", { class: "columns" });
  const plot = h("div", { class: "stack" });
  let job, wanted;
  async function draw() {
    const [across, up, shown] = [...pickers.querySelectorAll("select")].map((select) => select.value);
    const [x, y] = [across, up].map((chosen) => job.features.find(({ name }) => name === chosen));
    const output = job.outputs?.find(({ name }) => name === shown) ?? partsOf(job)[0];
    const key = JSON.stringify([x, y, output, job.clone, job.labels]);
    if (key === wanted) return;
    if (!job.clone) return put(plot, hint("There is no clone yet."));
    wanted = key;
    if (x === y) return put(plot, hint("A slice needs two different features."));
    try {
      const drawing = await picture(job, x, y, output, owner ? await call("GET", `${jobPath}/labels?limit=400`) : []);
      if (key === wanted) put(plot, drawing); // Or a later choice has overtaken it.
    } catch (error) {
      wanted = null;
      if (error.status !== 422) throw error;
      put(plot, hint(`This slice cannot be drawn: ${error.message}`));
    }
  }
  const drawPickers = redrawing(pickers, (features, outputs) => [
    ["Across", "Up"].map((label, i) => choice(label, { onchange: draw }, features, features[i])),
    outputs.length > 1 && choice("Output", { onchange: draw }, outputs),
  ]);
  function update(latest) {
    job = latest;
    drawPickers(...[job.features.filter(isFree), partsOf(job)].map((list) => list.map(({ name }) => name)));
    return draw();
  }
  return { node: card("What the clone does", pickers, plot), update };
}
