// A job's live page: its heading, and the section that the address names.

import { call, jobPath, session, sleep } from "../api.js";
import { byId, h, put } from "../dom.js";
import { heading } from "./overview/overview.js";
import { sections } from "./sections.js";

const POLL_MS = 1000;
const LONGEST_UNCHECKED_MS = 5000; // Links, rulings and releases can change while the status does not.
let shown, shownAt, parts, wake;

/** Cards call this after they have changed something. */
function refresh() {
  shown = null;
  wake?.();
}

function layout(kind) {
  const context = { owner: session === "owner", refresh };
  const [top, body] = [heading(context), sections(kind, context)];
  put(byId("page"), top.node, body.menu, body.node);
  return [top, body];
}

for (let failed = false; !failed; ) {
  const woken = new Promise((resolve) => (wake = resolve));
  try {
    const job = await call("GET", jobPath);
    parts ??= layout(job.kind);
    if (JSON.stringify(job) !== shown || Date.now() - shownAt > LONGEST_UNCHECKED_MS) {
      shown = JSON.stringify(job);
      shownAt = Date.now();
      await Promise.all(parts.map((part) => part.update(job)));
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
