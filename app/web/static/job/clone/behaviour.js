// The section for a job with memory. It has no releases, so there is one clone at most.

import { h } from "../../dom.js";
import { noCloneYet } from "./chooser.js";
import { downloads } from "./downloads.js";
import { parameters } from "./parameters.js";
import { traces } from "./traces.js";

export function cloneWithMemory({ owner }) {
  const [fitted, files, episodes] = [parameters(), downloads("behaviour"), traces()];
  const none = h("section", { class: "card stack", hidden: true }, noCloneYet("some whole episodes to learn from"));
  const cards = h("div", { class: "stack", hidden: true }, h("div", { class: "halves" }, fitted.node, owner && files.node), owner && episodes.node);

  async function update(job) {
    none.hidden = Boolean(job.clone);
    cards.hidden = !job.clone;
    if (!job.clone) return;
    fitted.update(job);
    files.update({ chosen: { release: null } });
    if (owner) await episodes.update(job);
  }
  return { node: h("div", {}, none, cards), update };
}
