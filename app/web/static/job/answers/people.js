// Who answers, and how well they agree. Both cards rest on the same two replies.

import { call, jobPath } from "../../api.js";
import { card, h } from "../../dom.js";
import { paced } from "../paced.js";
import { agreement } from "./agreement.js";
import { holders } from "./holders.js";
import { invitations } from "./invitations.js";
import { whomToClone } from "./whom_to_clone.js";

export function people({ refresh }) {
  let job, replies;
  const fetched = paced(load, (loaded) => show((replies = loaded)));

  function onChange() {
    fetched.now();
    refresh();
  }
  const [list, invite, agreeing, whom] = [holders(onChange), invitations(onChange), agreement(), whomToClone(onChange)];
  const comparison = card("Agreement between people", agreeing.node, whom.node);
  comparison.hidden = true;

  /** A job with memory keeps no figures on its donors. */
  function load() {
    return Promise.all([call("GET", `${jobPath}/tokens`), job.kind === "cases" ? call("GET", `${jobPath}/labellers`) : null]);
  }

  function show([links, labellers]) {
    list.update(job, links, labellers?.answers);
    invite.followLinks(links);
    if (!labellers) return;
    const linked = links.filter(({ role, revoked }) => role === "labeller" && !revoked).map(({ name }) => name);
    const names = [...new Set([...linked, ...Object.keys(labellers.answers)])].sort();
    agreeing.update(job, labellers);
    whom.update(job, names);
    const hasFigures = labellers.with_themselves.length + labellers.with_each_other.length > 0;
    comparison.hidden = !(names.length > 1 || job.clone_of || (hasFigures && job.donor === "human"));
  }

  function update(latest) {
    job = latest;
    invite.update(job);
    if (replies) show(replies);
    fetched.soon();
  }
  return { node: h("div", { class: "stack" }, card("Who answers", fetched.problem, list.node, invite.node), comparison), update };
}
