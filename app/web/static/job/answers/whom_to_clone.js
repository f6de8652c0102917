// Whether the clone copies everyone, or one person.

import { call, jobPath } from "../../api.js";
import { choice, h, hint, say } from "../../dom.js";
import { FieldError, following, form, offer } from "../../forms.js";

const EVERYONE = ["", "Everyone, by majority"];

function question(name, { test }) {
  const effects = [
    `The clone is trained afresh on ${name ? `the answers of ${name}` : "everyone's answers"}, and a new audit starts, which takes further answers.`,
    test && `Test ${test} is stopped.`,
    "All answers and releases stay.",
  ];
  return `Clone ${name ? `only ${name}` : "everyone"}?\n\n${effects.filter(Boolean).join(" ")}`;
}

export function whomToClone(onChange) {
  let job;
  const label = choice("Whom to clone", { name: "clone_of" }, [EVERYONE]);
  const menu = label.control;
  const showCloned = following(menu);
  const present = hint();

  async function change() {
    const name = menu.value || null;
    if (name === (job.clone_of ?? null)) throw new FieldError(menu, "The job does that already.");
    if (!confirm(question(name, job))) {
      menu.value = job.clone_of ?? "";
      return;
    }
    await call("PATCH", jobPath, { clone_of: name });
    onChange();
  }

  function update(latest, names) {
    job = latest;
    const people = new Set(job.clone_of ? [...names, job.clone_of] : names);
    offer(menu, [EVERYONE, ...[...people].map((name) => [name, `Only ${name}`])]);
    showCloned(job.clone_of);
    say(present, job.clone_of
      ? `The clone learns from ${job.clone_of} alone. The others get only some of the same cases, for comparison.`
      : "The clone learns from everyone. If people differ and one of them is to be followed, choose that person.");
  }
  return { node: h("div", { class: "item" }, form("row roomy", change, label, h("button", {}, "Change")), present), update };
}
