// What the pages for a new job and for a change share.

import { byId, put, sentence } from "../dom.js";

export const RESTORED = "What you had typed here is back. It is not saved yet.";

export function entitle(title) {
  put(byId("heading"), title);
  document.title = `${title} · Cloning-GAN`;
}

export function tell(text) {
  put(byId("notice"), text).hidden = false;
}

export function refuse(error, missingJobText) {
  put(byId("page-problem"), error.status === 404 ? missingJobText : sentence(error.message));
}

export function show(form, draft) {
  form.node.addEventListener("input", () => draft.keep());
  form.adapt();
  draft.keep();
  byId("page").append(form.node);
}

/** Back does not lead to the form again, where it would be saved twice. */
export function leaveFor(job, draft) {
  draft.drop();
  location.replace(`/jobs/${job.id}`);
  return new Promise(() => {}); // The form stays busy until the page is gone.
}
