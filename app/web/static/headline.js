// A job's leading figure, with what the newest evidence says of it.

import { h } from "./dom.js";
import { percent } from "./features.js";

export function headline({ headline: { standing, label, agreement, text } }) {
  const badge = label !== "" && [" ", h("span", { class: `badge ${standing}` }, label)];
  return h("span", { title: text }, agreement === null ? "–" : percent(agreement), badge);
}
