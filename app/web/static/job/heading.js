// What stands above every section of a job's page: its name, its state, and a way to pause it.

import { call, jobPath } from "../api.js";
import { h, say } from "../dom.js";
import { clearProblems, form } from "../forms.js";

const SWITCHES = { running: "Pause", paused: "Resume" };

export function heading({ owner, refresh }) {
  let state;
  const name = h("h1");
  const badge = h("span", { role: "status" });
  const button = h("button");
  const pausing = form("row", () => call("PATCH", jobPath, { paused: state === "running" }).then(refresh), button);

  function update(job) {
    if (job.state !== state) clearProblems(pausing);
    state = job.state;
    say(name, job.name);
    say(badge, state);
    say(button, SWITCHES[state] ?? "");
    badge.className = `badge ${state}`;
    pausing.hidden = !SWITCHES[state];
  }
  return { node: h("div", { class: "job-heading" }, name, h("div", { class: "row" }, badge, owner && pausing)), update };
}
