// Asks the service about a file again after each correction, and heeds only the newest reply.

/**
 * One request is on its way at a time, as each carries the whole file.
 * `show` and `refuse` are not told of one that a later call has overtaken.
 */
export function newestOnly(ask, show, refuse) {
  let running;
  let isOutdated = false;

  async function askUntilCurrent() {
    while (isOutdated) {
      isOutdated = false;
      try {
        const reply = await ask();
        if (!isOutdated) show(reply);
      } catch (error) {
        if (!isOutdated) refuse(error);
      }
    }
    running = undefined;
  }

  return {
    again() {
      isOutdated = true;
      running ??= askUntilCurrent();
    },
    settled: () => running,
  };
}
