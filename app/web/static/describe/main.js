// The page that makes a job by hand, or changes one.

import { call, checkSignIn, jobId, jobPath } from "../api.js";
import { byId } from "../dom.js";
import { features, fill, read, saveWith } from "./form.js";

const open = (job) => location.assign(`/jobs/${job.id}`);

async function offerChange() {
  const job = await call("GET", jobPath);
  byId("heading").textContent = `Change ${job.name}`;
  byId("save").textContent = "Save changes";
  byId("edit-note").hidden = false;
  for (const part of document.querySelectorAll("[data-new-only]")) part.hidden = true;
  fill(job);
  const asFilled = read();
  saveWith((description) => {
    // A part that was left alone is not sent: written another way, it would start the audit afresh.
    const changed = Object.entries(description).filter(([part, value]) => JSON.stringify(value) !== JSON.stringify(asFilled[part]));
    // With the revision, saving cannot undo a later change.
    return call("PATCH", jobPath, { ...Object.fromEntries(changed), revision: job.revision }).then(open);
  });
  if (location.hash === "#known") byId("known").scrollIntoView(); // The rows above have moved it.
}

if (jobId) {
  await offerChange();
} else {
  features.add();
  saveWith((description) => call("POST", "/v1/jobs", description).then(open));
  checkSignIn().catch(() => {}); // Any other failure shows when the form is saved.
}
