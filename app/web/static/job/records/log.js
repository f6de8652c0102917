// The clone against the job's log, which is its imported rows.

import { card, h, hint, redrawing } from "../../dom.js";
import { notesList } from "../../files/findings.js";
import { logFigure } from "../../log_figure.js";
import { inYesAndNo } from "../../outputs.js";

function withoutFigure({ clone_is_current, test }) {
  if (clone_is_current) return "No figure: it needs rows with a decision that are held back from the clone. Import the file again, and hold some back.";
  return `The figure follows when the clone has learnt the rows${test ? `, after test ${test}` : ""}.`;
}

export function logAgreement() {
  const [figure, lines] = [h("div", { class: "stack" }), h("div")];
  const details = h("details", { class: "minor" }, h("summary", {}, "In detail"), lines);
  const node = card("Agreement with the log", figure, details);
  const drawFigure = redrawing(figure, (log, variables, why) => (log ? logFigure(log, variables) : hint(why)));
  const drawLines = redrawing(lines, notesList);
  function update(job) {
    node.hidden = !job.rows;
    details.hidden = !job.log;
    drawFigure(job.log, { features: job.features, outputs: job.outputs }, withoutFigure(job));
    drawLines(job.log?.details.map((line) => inYesAndNo(line, job)) ?? []);
  }
  return { node, update };
}
