// A job's live page. Each section gives a node, and an `update(job)` that is called on changes.

import { call, jobPath, session, sleep } from "../api.js";
import { byId, h, put } from "../dom.js";
import { byOutput, contradictedRules } from "./audit.js";
import { parameters, traces } from "./behaviour.js";
import { explanation } from "./explanation.js";
import { generators } from "./generators.js";
import { imports } from "./imports.js";
import { flags, labellers, review } from "./labellers.js";
import { logAgainstDonor, logAgreement } from "./log.js";
import { curve, heading, nextStep, tiles } from "./overview.js";
import { predict } from "./predict.js";
import { predictFile } from "./predict_file.js";
import { releases } from "./releases.js";
import { settings } from "./settings.js";
import { slice } from "./slice.js";

const POLL_MS = 1000;
// By kind of job and by role: the rows of the page, each with one section or two side by side.
const LAYOUTS = {
  cases: {
    owner: [
      [heading], [nextStep], [tiles], [logAgreement, logAgainstDonor], [byOutput], [contradictedRules], [curve, slice],
      [imports, predictFile], [explanation], [releases], [labellers], [review, flags], [predict, settings], [generators],
    ],
    viewer: [[heading], [tiles], [logAgreement], [byOutput], [curve, slice], [predict, predictFile]],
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
  const rowNode = (row) => (row.length > 1 ? h("div", { class: "halves" }, row.map(({ node }) => node)) : row[0].node);
  put(byId("page"), made.map(rowNode));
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
