// Asks the clone about a case typed by hand.

import { call, jobPath } from "../../api.js";
import { card, choice, field, h, hint, put, redrawing } from "../../dom.js";
import { form } from "../../forms.js";
import { choicesOf, isFree, percent, reading, titled, withUnit } from "../../features.js";
import { namedValue, namesOf, valueNamed } from "../../outputs.js";
import { inputMode, typedNumber } from "../../typed.js";
import { middleCase } from "./slice_cases.js";

const isNullable = ({ when, missing }) => Boolean(when || missing);

function input(feature, index, start) {
  const title = [titled(feature), feature.when && h("span", { class: "hint" }, ` only when ${feature.when}`)];
  const nullable = isNullable(feature);
  const blank = nullable && reading(feature, null);
  if (choicesOf(feature)) return choice(title, { name: index }, [...namesOf(feature), ...(nullable ? [["", blank]] : [])]);
  const value = reading(feature, start);
  return field(title, { name: index, inputmode: inputMode(feature), required: !nullable, placeholder: blank, value });
}

function valueIn(feature, text) {
  if (!text.trim()) return null;
  try {
    return choicesOf(feature) ? valueNamed(feature, text) : typedNumber(text);
  } catch ({ message }) {
    throw new Error(`${feature.name}: ${message}.`);
  }
}

function likeliest(probabilities, output) {
  const ranked = Object.entries(probabilities).sort((a, b) => b[1] - a[1]).slice(0, 4);
  return ranked.map(([name, share]) => `${namedValue(output, name)} ${percent(share, 0)}`).join(" · ");
}

function doubt(output, { intervals, probabilities }) {
  if (choicesOf(output)) return likeliest(probabilities[output.name], output);
  const [low, high] = intervals[output.name].map((end) => reading(output, end));
  return `90% interval: ${withUnit(output, `${low} to ${high}`)}`;
}

function decision(outputs, prediction) {
  if (!outputs) return [h("p", { class: "figure" }, prediction.label), hint(likeliest(prediction.probabilities))];
  return h("div", { class: "columns" }, outputs.map((output) =>
    h("div", {},
      h("h3", {}, output.name),
      h("p", { class: "figure" }, reading(output, prediction.outputs[output.name]), output.unit ? h("small", {}, ` ${output.unit}`) : null),
      hint(doubt(output, prediction)))));
}

export function predict() {
  const holder = h("div");
  const result = h("div", { role: "status" });
  let job;
  const draw = redrawing(holder, (features) => {
    async function ask(typed) {
      put(result);
      const cases = [Object.fromEntries(features.map((feature, i) => [feature.name, valueIn(feature, typed.get(i))]))];
      const [prediction] = (await call("POST", `${jobPath}/predict`, { cases })).predictions;
      put(result,
        decision(job.outputs, prediction),
        !prediction.in_range && h("p", { class: "problem" }, "This case is out of range or breaks a constraint, so that is a guess."),
      );
    }
    const middle = middleCase(features, job.constraints);
    const inputs = features.map((feature, index) => input(feature, index, middle[feature.name]));
    return form("stack", ask, h("div", { class: "columns" }, inputs), h("div", {}, h("button", {}, "Ask the clone")));
  });
  function update(latest) {
    job = latest;
    draw(job.features.filter(isFree));
  }
  return { node: card("Try a case", holder, result), update };
}
