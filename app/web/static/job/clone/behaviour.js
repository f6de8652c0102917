// The clone of a donor with memory: its parameters, and an episode with donor beside clone.

import { call, jobPath } from "../../api.js";
import { axis, legend, lines } from "../../charts.js";
import { card, choice, h, hint, put, redrawing, table } from "../../dom.js";
import { percent } from "../../features.js";

const LATEST = 20;
const WORDS = {
  latch: ["none", "a reset clears it once the alarm is inactive", "a reset clears it outside the deadband", "a reset clears it and its timer", "a reset only masks it"],
  low_alarm: ["no, it alarms above the limit", "yes, it alarms below the limit"],
  deadband_in_delay: ["no", "yes"],
};
const rounded = (number) => String(Number(number.toPrecision(4)));

function spread(name, low, high) {
  if (low === high) return "settled";
  return WORDS[name] ? "not settled" : `${rounded(low)} to ${rounded(high)}`;
}

function parameterTable(parameters) {
  if (!parameters) return hint("There is no clone yet.");
  const rows = Object.entries(parameters).map(([name, { value, low, high, unit }]) => [
    name.replaceAll("_", " "),
    WORDS[name]?.[value] ?? `${rounded(value)} ${unit}`,
    spread(name, low, high),
  ]);
  if (!rows.length) return hint("A recurrent network has no parameters in plant units.");
  return table(["Parameter", "Value", "Spread"], rows);
}

export function parameters() {
  const body = h("div", { class: "stack" });
  const draw = redrawing(body, (found, steps) => [
    parameterTable(found),
    steps && table(["Steps of fresh episodes", "Agreement"], Object.entries(steps).map(([kind, share]) => [kind, percent(share)])),
  ]);
  return { node: card("Parameters", body), update: (job) => draw(job.clone && (job.clone.parameters ?? {}), job.fidelity?.steps) };
}

function chart(name, series) {
  const values = series.flat();
  const steps = series[0].length;
  const stairs = series.map((one) => one.flatMap((value, step) => [[step, value], [step + 1, value]]));
  const y = axis(name, Math.min(...values), Math.max(...values));
  return lines(`${name}, step by step`, axis("step", 0, steps), y, stairs);
}

function episodeTitle(purpose, stepsBack) {
  const when = stepsBack ? `${stepsBack} before the latest` : "The latest";
  const use = purpose === "audit" ? "fresh, not fitted to" : "training";
  return `${when} (${use})`;
}

export function traces() {
  const picker = h("div");
  const plots = h("div", { class: "halves" });
  let episodes = [];
  function draw() {
    const episode = episodes.find(({ id }) => id === picker.querySelector("select").value);
    put(plots,
      Object.entries(episode.stimuli).map(([name, values]) => h("div", { class: "stack" }, h("h3", {}, `Stimulus: ${name}`), chart(name, [values]))),
      Object.entries(episode.donor).map(([name, values]) =>
        h("div", { class: "stack compared" }, h("h3", {}, `Observed: ${name}`), chart(name, episode.clone ? [values, episode.clone[name]] : [values]), legend(["donor", "clone"]))));
  }
  async function update() {
    const chosen = picker.querySelector("select")?.value;
    episodes = (await call("GET", `${jobPath}/episodes?limit=${LATEST}`)).reverse();
    if (!episodes.length) return put(picker, hint("No episode has been played yet."));
    const options = episodes.map(({ id, purpose }, index) => [id, episodeTitle(purpose, index)]);
    const shown = episodes.find(({ id }) => id === chosen) ?? episodes.find(({ purpose }) => purpose === "audit") ?? episodes[0];
    put(picker, choice("Episode", { onchange: draw }, options, shown.id));
    draw();
  }
  return { node: card("Donor beside clone", picker, plots), update };
}
