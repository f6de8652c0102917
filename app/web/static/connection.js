// Tells, on a page that keeps itself up to date, when it cannot.

import { asSentence, byId, say } from "./dom.js";

const PATIENCE_MS = 4000;

function warn(cause) {
  say(byId("connection"), `${cause} What you see may be out of date. Trying again…`);
}

/** Waits for a `call`, and gives its `content` or its `error`. A passing failure is shown meanwhile. */
export async function showConnection(request) {
  const timer = setTimeout(warn, PATIENCE_MS, "The service is not answering.");
  const reply = await request.then((content) => ({ content }), (error) => ({ error }));
  clearTimeout(timer);
  if (reply.error?.passing) warn(asSentence(reply.error.message));
  else say(byId("connection"), "");
  return reply;
}
