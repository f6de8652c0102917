// The clone of a donor with memory: its parameters, and an episode with donor beside clone.

import { call, jobPath } from "../../api.js";
import { axis, legend, lines } from "../../charts.js";
import { card, choice, h, hint, redrawing, say, table } from "../../dom.js";
import { percent } from "../../features.js";
import { offer } from "../../forms.js";
import { noCloneYet } from "./chooser.js";
import { downloads } from "./downloads.js";
import { renewing } from "./renewing.js";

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
  if (!rows.length) return hint("This clone is a recurrent network, which has no parameters in plant units.");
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

/** It never changes, so that the menu stays as it is while more episodes are played. */
const episodeTitle = ({ id, purpose }) => `${id.slice(0, 6)} (${purpose === "audit" ? "fresh: the clone was not fitted to it" : "used for training"})`;

function episodeCharts({ stimuli, donor, clone }) {
  return [
    Object.entries(stimuli).map(([name, values]) => h("div", { class: "stack" }, h("h3", {}, `Stimulus: ${name}`), chart(name, [values]))),
    Object.entries(donor).map(([name, values]) =>
      h("div", { class: "stack compared" }, h("h3", {}, `Observed: ${name}`), chart(name, [values, clone[name]]), legend(["donor (thick)", "clone (thin)"]))),
  ];
}

export function traces() {
  const menu = choice("Episode, newest first", { onchange: draw, onblur: offerEpisodes }, []);
  const [plots, note] = [h("div", { class: "halves" }), hint()];
  const drawPlots = redrawing(plots, episodeCharts);
  const loaded = renewing(async (job) => {
    const played = await call("GET", `${jobPath}/episodes?limit=${LATEST}`);
    return played.filter(({ clone }) => clone).reverse().map((episode) => ({ ...episode, version: job.clone.version }));
  });
  const seen = new Map(); // One that was chosen stays on show after newer ones have pushed it off the list.
  let latest = [];
  let version;

  function offerEpisodes() {
    const isFirst = !menu.control.length;
    offer(menu.control, latest.map((episode) => [episode.id, episodeTitle(episode)]));
    if (isFirst && latest.length) menu.control.value = (latest.find(({ purpose }) => purpose === "audit") ?? latest[0]).id;
  }

  function draw() {
    const { version: drawnWith, ...episode } = seen.get(menu.control.value);
    drawPlots(episode);
    say(note, drawnWith < version ? `The clone is drawn as it was at version ${drawnWith}, and has learnt more since.` : `The clone is version ${drawnWith}.`);
  }

  async function update(job) {
    latest = await loaded(job);
    version = job.clone.version;
    for (const episode of latest) seen.set(episode.id, episode);
    if (document.activeElement !== menu.control || !menu.control.length) offerEpisodes();
    const offered = [...menu.control.options].map(({ value }) => value);
    for (const [id, episode] of seen) if (!offered.includes(id) && !latest.includes(episode)) seen.delete(id);
    if (offered.length) draw();
  }
  return { node: card("Donor beside clone", menu, plots, note), update };
}

export function cloneWithMemory({ owner }) {
  const [fitted, files, episodes] = [parameters(), downloads("behaviour"), traces()];
  const none = h("section", { class: "card stack", hidden: true }, noCloneYet("some whole episodes to learn from"));
  const cards = h("div", { class: "stack", hidden: true }, h("div", { class: "halves" }, fitted.node, owner && files.node), owner && episodes.node);

  async function update(job) {
    none.hidden = Boolean(job.clone);
    cards.hidden = !job.clone;
    if (!job.clone) return;
    fitted.update(job);
    files.update({ chosen: { release: null } });
    if (owner) await episodes.update(job);
  }
  return { node: h("div", {}, none, cards), update };
}
