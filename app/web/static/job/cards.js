// Keeps each card up to date by itself, so that one that is slow or fails holds up no other.

import { Problem } from "../api.js";
import { asSentence, h, say } from "../dom.js";

/** Why something could not be brought up to date. A fault of the page's own also goes to the console. */
export function causeOf(error) {
  if (error instanceof Problem) return asSentence(error.message);
  reportError(error);
  return "The page has a fault.";
}

/** Gives a function to use for the card's `update`. Of the calls made while it works, the last counts. */
export function independent(card) {
  const notice = h("p", { class: "notice", role: "alert" });
  let isBusy = false;
  let waiting = null;

  async function attempt(job) {
    try {
      await card.update(job);
      notice.remove();
    } catch (error) {
      const name = card.node.ariaLabel ? `“${card.node.ariaLabel}”` : "What follows";
      say(notice, `${name} may be out of date. ${causeOf(error)}`);
      if (!notice.isConnected) card.node.before(notice);
    }
  }

  return async (job) => {
    waiting = job;
    if (isBusy) return;
    isBusy = true;
    while (waiting) {
      const latest = waiting;
      waiting = null;
      await attempt(latest);
    }
    isBusy = false;
  };
}
