// All that a screen reader is told unasked goes through one live region, and is said once.

import { byId, put } from "../dom.js";

let said = {};

/** Takes a text for each topic, and says those that have changed. */
export function speak(topics) {
  const changed = Object.keys(topics).filter((topic) => topics[topic] && topics[topic] !== said[topic]);
  said = topics;
  if (changed.length) put(byId("spoken"), changed.map((topic) => topics[topic]).join(" "));
}
