// The page that changes a job. What others change meanwhile is brought into the form, and never undone.

import { call, jobPath } from "../api.js";
import { byId, h, hint } from "../dom.js";
import { showBeside } from "../forms.js";
import { Cases } from "./cases.js";
import { changesTo, startsAfresh } from "./changes.js";
import { Draft } from "./draft.js";
import { jobForm, named } from "./job_form.js";
import { isSame, merge } from "./merge.js";
import { RESTORED, entitle, leaveFor, refuse, show, tell } from "./page.js";

const ABOUT = "Add a class or a value, widen a range, or change the constraints or rules. Every answer is kept. The audit starts afresh, unless you change only the name or descriptions.";
const QUESTION = "Save these changes? The clone is trained afresh and a new audit starts. Classes, values and wider ranges cannot be taken back.";
const TITLES = {
  name: "name", classes: "classes", class_descriptions: "meanings of the classes", outputs: "outputs",
  features: "features", constraints: "constraints", description: "instructions", rules: "rules",
};

function descriptionOf(job) {
  const description = named(new Cases({ jobExists: true }));
  description.fill(job);
  return description;
}

/** Show `mine`, which was typed over `base`, together with `theirs`. Gives the words for what they changed. */
function bringIn(description, base, mine, theirs) {
  const { texts, clashes } = merge(base, mine, theirs);
  description.texts = texts;
  for (const clash of clashes) {
    const words = clash.theirs ? `meanwhile set to “${clash.theirs}”` : "meanwhile emptied";
    const mistake = description.blame(clash.path, `${words}; saving puts yours in its place`);
    if (mistake) showBeside(mistake.input, mistake.message);
  }
  const changed = Object.keys(TITLES).filter((part) => !isSame(base[part], theirs[part]));
  return `The job was changed meanwhile, in its ${changed.map((part) => TITLES[part]).join(", ")}. The form now has those changes and yours. Nothing is saved yet: check it, and save again.`;
}

function offerForm(job) {
  const description = descriptionOf(job);
  const draft = new Draft(description);

  /** Throws, once the form shows them, if others have made changes. Else gives the job as it is now. */
  async function unchangedJob() {
    const latest = await call("GET", jobPath);
    const { texts } = descriptionOf(latest);
    if (isSame(texts, draft.base)) return latest;
    const warning = bringIn(description, draft.base, description.texts, texts);
    entitle(`Change ${latest.name}`);
    draft.base = texts;
    draft.keep();
    throw new Error(warning);
  }

  async function save(after) {
    let latest = await unchangedJob();
    const before = descriptionOf(latest).read([]);
    if (startsAfresh(before, after)) {
      if (!confirm(QUESTION)) return;
      latest = await unchangedJob(); // The question may have been open for long.
    }
    await call("PATCH", jobPath, { ...changesTo(latest, before, after), revision: latest.revision });
    await leaveFor(job, draft);
  }

  const { kept } = draft;
  if (kept) {
    const warning = bringIn(description, kept.base, kept.texts, draft.base);
    tell(isSame(kept.base, draft.base) ? RESTORED : warning);
  }
  byId("page").append(hint(ABOUT));
  show(jobForm(description, { saveText: "Save changes", save, moreButtons: draft.discardButton }), draft);
  // The browser looked for the address's anchor before the form was there.
  const anchor = byId(location.hash.slice(1));
  anchor?.scrollIntoView({ block: "center" });
  anchor?.focus();
}

export async function offerChange() {
  entitle("Change a job");
  let job;
  try {
    job = await call("GET", jobPath);
  } catch (error) {
    return refuse(error, "There is no such job; it may have been deleted.");
  }
  entitle(`Change ${job.name}`);
  byId("heading").after(h("a", { href: `/jobs/${job.id}/settings` }, "Back to the job"));
  if (job.kind === "cases") return offerForm(job);
  tell(["The model of a donor with memory cannot change. ", h("a", { href: `/new?like=${job.id}` }, "Make a job like this one"), " instead."]);
}
