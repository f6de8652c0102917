// Asks the clone about a case typed by hand.

import { call, jobPath } from "../api.js";
import { card, choice, field, form, h, put, redrawing } from "../dom.js";
import { percent, reading, titled, typedNumber, valueAt } from "../features.js";

const input = (feature, index) =>
  feature.values
    ? choice(feature.name, { name: index }, feature.values)
    : field(titled(feature), { name: index, inputmode: "decimal", required: true, value: reading(feature, valueAt(feature, 0.5)) });

export function predict() {
  const holder = h("div");
  const result = h("div", { role: "status" });
  const draw = redrawing(holder, (features) => {
    async function ask(typed) {
      const value = (feature, i) => (feature.values ? typed.get(i) : typedNumber(typed.get(i), feature.name));
      const cases = [Object.fromEntries(features.map((feature, i) => [feature.name, value(feature, i)]))];
      put(result);
      const [{ label, probabilities, in_range }] = (await call("POST", `${jobPath}/predict`, { cases })).predictions;
      const ranked = Object.entries(probabilities).sort((a, b) => b[1] - a[1]).slice(0, 4);
      put(result,
        h("p", { class: "figure" }, label),
        h("p", { class: "hint" }, ranked.map(([name, share]) => `${name} ${percent(share, 0)}`).join(" · ")),
        !in_range && h("p", { class: "problem" }, "This case is out of range or breaks a constraint, so that is a guess."),
      );
    }
    return form("stack", ask, h("div", { class: "columns" }, features.map(input)), h("div", {}, h("button", {}, "Ask the clone")));
  });
  return { node: card("Try a case", holder, result), update: (job) => draw(job.features) };
}
