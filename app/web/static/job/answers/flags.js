// The cases that the donor says cannot exist.

import { jobId } from "../../api.js";
import { card, h, hint } from "../../dom.js";
import { answerPages } from "./answer_pages.js";

const PAGE_SIZE = 5;

export function flags({ refresh }) {
  const wayOn = h("div", { class: "row", hidden: true },
    hint("If they have something in common, a constraint keeps all such cases from being asked."),
    h("a", { class: "button", href: `/jobs/${jobId}/edit#constraints` }, "Add a constraint"));
  const pages = answerPages({
    size: PAGE_SIZE,
    search: () => ({ skip: "impossible" }),
    whenEmpty: () => "No case has been flagged. The donor flags one whose values cannot occur together.",
    onShown: (answers) => (wayOn.hidden = !answers.length),
    onCorrected: refresh,
  });
  return { node: card("Flagged as “can't exist”", wayOn, pages.node), update: pages.update };
}
