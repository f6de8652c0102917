// A job's live page. Each section gives a node, and an `update(job)` that is called on changes.

import { call, jobPath, session, sleep } from "../api.js";
import { byId, h, put } from "../dom.js";
import { parameters, traces } from "./behaviour.js";
import { generators } from "./generators.js";
import { flags, labellers, review } from "./labellers.js";
import { curve, heading, nextStep, tiles } from "./overview.js";
import { records } from "./records.js";
import { releases, rules } from "./releases.js";
import { settings } from "./settings.js";
import { slice } from "./slice.js";
import { trial } from "./trial.js";

const POLL_MS = 1000;
const LAYOUTS = {
  cases: {
    owner: [[heading], [nextStep], [tiles], [curve, slice], [rules, records], [releases], [labellers], [review, flags], [trial, settings], [generators]],
    viewer: [[heading], [tiles], [curve, slice], [trial]],
  },
  behaviour: {
    owner: [[heading], [nextStep], [tiles], [parameters, curve], [traces], [settings]],
    viewer: [[heading], [tiles], [parameters, curve]],
  },
};
let shown, sections, wake;

/** Sections call this after they have changed something. */
function refresh() {
  shown = null;
  wake?.();
}

function layout(kind) {
  const owner = session === "owner";
  const rows = LAYOUTS[kind][owner ? "owner" : "viewer"];
  const made = rows.map((row) => row.map((section) => section({ owner, refresh })));
  put(byId("page"), made.map((row) => (row.length > 1 ? h("div", { class: "halves" }, row.map((s) => s.node)) : row[0].node)));
  return made.flat();
}

for (let failed = false; !failed; ) {
  const woken = new Promise((resolve) => (wake = resolve));
  try {
    const job = await call("GET", jobPath);
    if (JSON.stringify(job) !== shown) {
      shown = JSON.stringify(job);
      document.title = `${job.name} · Cloning-GAN`;
      sections ??= layout(job.kind);
      await Promise.all(sections.map((section) => section.update(job)));
    }
    put(byId("connection"));
  } catch (error) {
    shown = null;
    failed = [401, 403, 404].includes(error.status);
    const message = error.status === 401 ? "This link no longer works." : error.message;
    if (failed) put(byId("page"), h("p", { class: "problem", role: "alert" }, message));
    else put(byId("connection"), `${message} Trying again…`);
  }
  await Promise.race([woken, sleep(document.hidden ? 10 * POLL_MS : POLL_MS)]);
}
