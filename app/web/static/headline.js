// A job's leading figure, with what the newest evidence says of it.

import { h } from "./dom.js";
import { percent } from "./features.js";

export const answered = ({ labels }) => labels.training + labels.audit + (labels.test ?? 0);

/** With no audit and no test, the headline gives the log's figure. */
export const speaksOfLog = (job) => Boolean(job.log) && job.headline.standing === "unmeasured";

export function headline(job) {
  const { standing, label, agreement, text, is_of_another_clone } = job.headline;
  if (speaksOfLog(job)) return h("span", { title: text }, label);
  const badge = label !== "" && [" ", h("span", { class: `badge ${standing}` }, is_of_another_clone && "another clone: ", label)];
  return h("span", { title: text }, agreement === null ? "–" : percent(agreement), badge);
}
