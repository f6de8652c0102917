// Where the job's log and the donor disagree, and putting more of its rows to the donor.

import { call, jobId, jobPath } from "../../api.js";
import { card, field, h, hint, put, redrawing } from "../../dom.js";
import { clearProblems, form } from "../../forms.js";
import { notesList } from "../../files/findings.js";
import { caseLine } from "../case_line.js";
import { paced } from "../paced.js";
import { pager } from "../pager.js";

const CHECKS = 50;
const MOST_CHECKS = 1000;
const PAGE_SIZE = 10;

function disagreement(one, features) {
  const place = [one.import_name, one.row && `row ${one.row}`, one.held_back && "held back"].filter(Boolean).join(", ");
  return h("li", { class: "item" },
    h("div", { class: "lines" },
      h("p", {}, "Recorded as ", h("strong", {}, one.recorded), "; the donor says ", h("strong", {}, one.donor), "."),
      caseLine(features, one.case),
      hint(place)));
}

export function logAgainstDonor({ refresh }) {
  let features, conditions;
  const summary = h("div", { class: "stack" });
  const list = h("ul", { class: "plain stack outcome", tabindex: -1, "aria-label": "Rows that differ", hidden: true });
  const receipt = h("p", { class: "outcome", role: "status" });
  const pages = pager({ back: "Previous", on: "Next" }, turn);
  const offset = () => pages.start() ?? 0;
  // It reads every answer of the donor's, and a job that is being answered changes each second.
  const fetched = paced(() => call("GET", `${jobPath}/log?offset=${offset()}&limit=${PAGE_SIZE}`), show);
  const drawSummary = redrawing(summary, (words, details) => [h("p", {}, words), notesList(details)]);
  const drawList = redrawing(list, (rows, features) => rows.map((one) => disagreement(one, features)));

  function turn() {
    list.focus();
    fetched.now();
  }

  function show({ donor }) {
    if (offset() && !donor.rows.length) { // The list has shrunk, and this page is gone.
      pages.rewind();
      return fetched.now();
    }
    drawSummary(donor.words, donor.details);
    drawList(donor.rows, features);
    list.hidden = !donor.rows.length;
    const next = offset() + PAGE_SIZE;
    pages.leadOnTo(next < donor.differing ? next : undefined);
    if (!donor.checks.waiting) put(receipt);
  }

  async function ask(typed) {
    put(receipt);
    const { words } = await call("POST", `${jobPath}/log/checks`, { count: Number(typed.get("count")) });
    put(receipt, words, " They are asked next, of ", h("a", { href: `/jobs/${jobId}/answers` }, "whoever answers"), ".");
    fetched.now();
    refresh();
  }

  const node = card("The log against the donor", fetched.problem, summary,
    form("row", ask,
      field("Rows to check", { name: "count", type: "number", min: 1, max: MOST_CHECKS, required: true, value: CHECKS }),
      h("button", {}, "Put them to the donor")),
    hint("They are drawn at random, and come out of the ", h("a", { href: `/jobs/${jobId}/settings` }, "budget"), ". The donor does not see what was recorded."),
    receipt, list, pages.node);

  function update(job) {
    features = job.features;
    const latest = [job.budget, job.test, job.rows].join(); // A refusal names one of these.
    if (latest !== conditions) clearProblems(node);
    conditions = latest;
    node.hidden = !job.rows;
    if (job.rows) fetched.soon();
  }
  return { node, update };
}
