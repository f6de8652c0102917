// A job's leading figure, with what the newest evidence says of it.

import { h } from "./dom.js";
import { percent } from "./features.js";

const BADGES = {
  pass: ["pass", "Test passed"],
  fail: ["fail", "Test failed"],
  inconclusive: ["inconclusive", "Test inconclusive"],
  short: ["inconclusive", "Short of target"],
};

export function headline({ headline: { standing, agreement, text } }) {
  const [kind, words] = BADGES[standing] ?? [];
  return h("span", { title: text }, agreement === null ? "–" : percent(agreement), words && [" ", h("span", { class: `badge ${kind}` }, words)]);
}
