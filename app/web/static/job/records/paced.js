// Keeps a part of the page that is costly to fetch from burdening the service.

import { sleep } from "../../api.js";

const LEAST_REST_MS = 3000;
const MOST_REST_MS = 60_000;
const REST_PER_WORK = 10;

/**
 * Gives a function that has `action` run: at once, or after the rest that follows each run.
 * Calls that come meanwhile share one run, so the last is never lost. Nobody waits for it.
 */
export function paced(action, onError) {
  let isWanted = false;
  let isBusy = false;

  return async function request() {
    isWanted = true;
    if (isBusy) return;
    isBusy = true;
    while (isWanted) {
      isWanted = false;
      const start = performance.now();
      await action().catch((error) => {
        isWanted ||= error.passing;
        onError(error);
      });
      await sleep(Math.min(Math.max(REST_PER_WORK * (performance.now() - start), LEAST_REST_MS), MOST_REST_MS));
    }
    isBusy = false;
  };
}
