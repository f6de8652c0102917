// Freezes the present clone under a name.

import { call, jobPath } from "../../api.js";
import { card, h, hint, say } from "../../dom.js";
import { counted } from "../../features.js";
import { textField } from "../../fields.js";
import { clearProblems, form } from "../../forms.js";

function presentClone({ clone, clone_is_current }, releases) {
  if (!clone) return "There is no clone to release yet.";
  if (!clone_is_current) return "The clone has yet to learn the latest changes.";
  const learnt = `The present clone has learnt ${counted(clone.trained_on, "example")}.`;
  const released = releases.find(({ version }) => version === clone.version);
  return released ? `${learnt} It is already released as ${released.name}.` : learnt;
}

export function releaseForm({ refresh, onMade }) {
  const name = textField("Name of the release", { path: "name", required: true, placeholder: "such as v1" });
  async function release() {
    const made = await call("POST", `${jobPath}/releases`, { name: name.read() });
    name.fill();
    onMade(made.name);
    refresh();
  }
  const maker = form("stack", release,
    name.node,
    hint("A release cannot be changed, renamed or removed."),
    h("div", {}, h("button", {}, "Release the clone")));
  maker.hidden = true;
  const state = h("p");
  let wasCurrent;
  function update({ job, releases }) {
    if (job.clone_is_current && !wasCurrent) clearProblems(maker); // It may have said to wait for the clone.
    wasCurrent = job.clone_is_current;
    say(state, presentClone(job, releases));
    maker.hidden = !job.clone;
  }
  return { node: card("Make a release", state, maker), update };
}
