// The owner's instructions and descriptions in full, and what the page's buttons mean.

import { jobPath, session } from "../api.js";
import { byId, h, redrawing } from "../dom.js";
import { keep, read } from "./storage.js";

const SHOWN_KEY = `instructions shown ${jobPath} ${session}`;

export const about = ({ description }) => (description ? h("small", { class: "about" }, description) : null);

export const isHelpOpen = () => byId("help").open;
export const openHelp = () => byId("help").showModal();

const drawInstructions = redrawing(byId("instructions"), (text) => text);
const nameButton = redrawing(byId("open-help"), (name) => name);
const drawGuide = redrawing(byId("guide"), (instructions, terms) => [
  instructions && [h("h3", {}, "Instructions"), h("p", {}, instructions)],
  terms.length > 0 && [
    h("h3", {}, "What the names mean"),
    h("dl", {}, terms.map(({ name, description }) => [h("dt", {}, name), h("dd", {}, description)])),
  ],
]);

function describedTerms({ features, outputs = [], class_descriptions = {} }) {
  const classes = Object.entries(class_descriptions).map(([name, description]) => ({ name, description }));
  return [...features, ...outputs, ...classes].filter(({ description }) => description);
}

export function drawHelp(sheet) {
  const terms = describedTerms(sheet);
  drawInstructions(sheet.description);
  drawGuide(sheet.description, terms);
  byId("about-between").hidden = Boolean(sheet.outputs);
  byId("open-help").hidden = false;
  nameButton(sheet.description || terms.length ? "Instructions" : "Help");
}

let shownInstructions = read(SHOWN_KEY);

/** Instructions that have no room beside the case open by themselves: once, and again when they change. */
export function ensureInstructionsShown({ description }) {
  if (!description || description === shownInstructions) return;
  shownInstructions = description;
  keep(SHOWN_KEY, description);
  if (!byId("instructions").offsetHeight) openHelp();
}
