// The job's log, which is its imported rows: against the clone, and against the donor.

import { call, jobPath } from "../../api.js";
import { card, field, h, hint, put, redrawing } from "../../dom.js";
import { form } from "../../forms.js";
import { count, inWords } from "../../features.js";
import { notesList } from "../../files/findings.js";
import { logFigure } from "../../log_figure.js";
import { paced } from "./paced.js";

const CHECKS = 50;
const MOST_NAMED = 12;

function withoutFigure({ clone_is_current, test }) {
  if (clone_is_current) return "No figure: it needs rows with a decision that are held back from the clone. Import the file again, and hold some back.";
  return `The figure follows when the clone has learnt the rows${test ? `, after test ${test}` : ""}.`;
}

export function logAgreement() {
  const [figure, lines] = [h("div", { class: "stack" }), h("div")];
  const details = h("details", { class: "minor" }, h("summary", {}, "In detail"), lines);
  const node = card("Agreement with the log", figure, details);
  const drawFigure = redrawing(figure, (log, why) => (log ? logFigure(log) : hint(why)));
  const drawLines = redrawing(lines, notesList);
  function update(job) {
    node.hidden = !job.rows;
    details.hidden = !job.log;
    drawFigure(job.log, withoutFigure(job));
    drawLines(job.log?.details);
  }
  return { node, update };
}

function disagreement(one, features) {
  const place = [one.import_name, one.row && `row ${one.row}`].filter(Boolean).join(", ");
  return h("div", { class: "item" },
    h("p", {}, place && `${place}: `, "recorded as ", h("strong", {}, one.recorded), "; the donor says ", h("strong", {}, one.donor), "."),
    hint(inWords(features.slice(0, MOST_NAMED), one.case), features.length > MOST_NAMED && " …"));
}

export function logAgainstDonor({ refresh }) {
  let features;
  const summary = h("div", { class: "stack" });
  const list = h("div", { class: "items", tabindex: 0, role: "group", "aria-label": "Rows that differ", hidden: true });
  const receipt = h("p", { class: "outcome", role: "status" });
  async function ask(typed) {
    put(receipt);
    put(receipt, (await call("POST", `${jobPath}/log/checks`, { count: Number(typed.get("count")) })).words);
    refresh();
  }
  const node = card("The log against the donor", summary, list,
    form("row", ask, field("Rows to check", { name: "count", type: "number", min: 1, required: true, value: CHECKS }), h("button", {}, "Put them to the donor")),
    hint("They are drawn at random, and come out of the budget. The donor does not see what was recorded."),
    receipt);
  const drawSummary = redrawing(summary, (words, details) => [h("p", {}, words), notesList(details)]);
  const drawList = redrawing(list, (rows, differing, features) => [
    rows.map((one) => disagreement(one, features)),
    differing > rows.length && hint(`These are the first ${count(rows.length)} of ${count(differing)}.`),
  ]);
  async function compare() {
    const { donor } = await call("GET", `${jobPath}/log`);
    drawSummary(donor.words, donor.details);
    drawList(donor.rows, donor.differing, features);
    list.hidden = !donor.rows.length;
  }
  // It reads every answer of the donor's, and a job that is being answered changes each second.
  const compareSoon = paced(compare, (error) => drawSummary(`This could not be fetched. ${error.message}`));
  function update(job) {
    features = job.features;
    node.hidden = !job.rows;
    if (job.rows) compareSoon();
  }
  return { node, update };
}
