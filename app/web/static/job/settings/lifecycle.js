// Pausing, copying and deleting a job.

import { call, jobId, jobPath } from "../../api.js";
import { card, h, hint, say } from "../../dom.js";
import { counted } from "../../features.js";
import { form } from "../../forms.js";
import { answered } from "../../headline.js";

const SWITCHES = {
  running: { text: "A paused job asks no new questions. It still takes the answers to those that are out.", action: "Pause the job" },
  paused: { text: "The job is paused: it asks no new questions.", action: "Resume the job" },
  failed: { text: "The job has failed. Its answers are safe.", action: "Try again" },
  finished: { text: "The job has finished, so there is nothing to pause." },
};

export function pause({ refresh }) {
  let state;
  const [note, button] = [h("p"), h("button")];
  const toggle = form("row", () => call("PATCH", jobPath, { paused: state === "running" }).then(refresh), button);
  toggle.hidden = true;
  function update(job) {
    state = job.state;
    const { text, action = "" } = SWITCHES[state];
    say(note, text);
    say(button, action);
    toggle.hidden = !action;
  }
  return { node: card("Pausing", note, toggle), update };
}

export function copies() {
  const node = card("Copies",
    h("p", {}, "An export is one file with the whole job, to keep or to open on another installation. The links that you have given out are not in it."),
    h("div", { class: "row" },
      h("a", { class: "button", href: `${jobPath}/archive` }, "Export job"),
      h("a", { class: "button", href: `/new?like=${jobId}` }, "Make a job like this one")));
  return { node, update() {} };
}

async function losses(job) {
  const hasCases = job.kind === "cases";
  const [releases, tests] = hasCases ? await Promise.all([call("GET", `${jobPath}/releases`), call("GET", `${jobPath}/tests`)]) : [[], []];
  const amounts = [
    [answered(job), hasCases ? "answer" : "episode"],
    [job.rows, "imported row"],
    [releases.length, "release"],
    [tests.length, "test report"],
  ];
  const lost = amounts.filter(([amount]) => amount).map(([amount, noun]) => counted(amount, noun));
  return new Intl.ListFormat("en-GB").format(["its description", ...(job.clone ? ["its clone"] : []), ...lost]);
}

export function deletion() {
  async function remove() {
    const job = await call("GET", jobPath);
    if (!confirm(`Delete “${job.name}”? You will lose ${await losses(job)}. This cannot be undone.`)) return;
    await call("DELETE", jobPath);
    location.assign("/");
  }
  const node = card("Deletion",
    h("p", {}, "Deletes the job and all that it holds, for good. Its links stop working, and so do programs that ask its clone."),
    hint("Export it first, if you may need it again."),
    form("row", remove, h("button", { class: "danger" }, "Delete job")));
  return { node, update() {} };
}
