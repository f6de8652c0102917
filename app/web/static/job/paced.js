// Keeps a part of the page current, without burdening the service if it is costly to fetch.

import { h, say } from "../dom.js";
import { causeOf } from "./cards.js";

const REST_PER_WORK = 10;
const MOST_REST_MS = 30_000;

/**
 * Hands `show` what `load` gives, one request at a time. Nobody waits for it.
 *
 * - `soon()` is for the page's own updates. It waits out a rest, which is longer after a slow reply.
 * - `now()` is for after a person's action. It does not rest, and drops a reply that is on its way.
 * - `problem` is the node that tells of a failure.
 */
export function paced(load, show) {
  const problem = h("p", { class: "notice", role: "alert", hidden: true });
  let isBusy = false;
  let isWanted = false;
  let isOvertaken = false;
  let endRest;

  async function loadAndShow() {
    try {
      const loaded = await load();
      if (isOvertaken) return;
      show(loaded);
      problem.hidden = true;
    } catch (error) {
      problem.hidden = false;
      say(problem, `This may be out of date. ${causeOf(error)}`);
    }
  }

  const rest = (ms) => new Promise((resolve) => setTimeout((endRest = resolve), ms));

  async function soon() {
    isWanted = true;
    if (isBusy) return;
    isBusy = true;
    while (isWanted) {
      isWanted = false;
      isOvertaken = false;
      const start = performance.now();
      await loadAndShow();
      if (!isOvertaken) await rest(Math.min(REST_PER_WORK * (performance.now() - start), MOST_REST_MS));
    }
    isBusy = false;
  }

  function now() {
    isOvertaken = true;
    endRest?.();
    soon();
  }
  return { soon, now, problem };
}
