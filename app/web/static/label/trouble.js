// The few messages that cannot come from the service's account of the job. After a final one, the page stops asking.

import { Problem, call, jobPath } from "../api.js";
import { sentence } from "../dom.js";

const PATIENCE_SECONDS = 6;
const NO_COOKIES = "This browser blocks cookies, so the link cannot sign you in. Allow them for this site, and open the link again.";
const SHUT_OUT = {
  401: "This link no longer works. Please ask the job's owner for a new one.",
  403: "This link is for looking at the job, not for labelling. Please ask the job's owner for a labeller's link.",
  404: "This job has been deleted. There is nothing more to label.",
};
const HAS_MEMORY =
  "This job's donor has memory, so there are no single cases to label. The link is for a program that runs the donor.";

class NotForPeople extends Error {}

/** Gives `{ text, isFinal }`. An error in the page's own code is thrown again. */
export function troubleOf(error) {
  if (error instanceof NotForPeople) return { text: error.message, isFinal: true };
  if (!(error instanceof Problem)) throw error;
  if (error.status === 401 && !navigator.cookieEnabled) return { text: NO_COOKIES, isFinal: true };
  if (error.status in SHUT_OUT) return { text: SHUT_OUT[error.status], isFinal: true };
  if (!error.passing) return { text: sentence(error.message), isFinal: false };
  return { text: navigator.onLine ? "No connection: the service does not answer." : "No connection: this device is offline.", isFinal: false };
}

/** What the labeller may know of the job. It is asked for often, so it is the first to show any trouble. */
export async function fetchSheet() {
  const sheet = await call("GET", `${jobPath}/worksheet`, null, PATIENCE_SECONDS);
  if (sheet.observations.length) throw new NotForPeople(HAS_MEMORY);
  return sheet;
}
