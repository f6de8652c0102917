// A result that takes the service a while, and so is worked out only when it is asked for.

import { h, hint, put } from "../../dom.js";
import { clearProblems, form } from "../../forms.js";

/**
 * A form with these `controls`, and below it what `work()` gives. Tell `follow` what a result would
 * now be of. With another `subject` the one on show goes; with other `versions` it gets the `warning`.
 */
export function workedOut(work, warning, ...controls) {
  const result = h("div", { class: "stack" });
  const caution = h("p", { class: "caution", hidden: true }, warning);
  const asking = form("row", ask, controls);
  let now, basis;

  async function ask() {
    const asked = now;
    remove();
    put(result, hint("Working it out…"));
    try {
      const content = await work();
      if (asked.subject !== now.subject) return;
      basis = asked;
      put(result, content);
      caution.hidden = basis.versions === now.versions;
    } catch (error) {
      remove();
      if (asked.subject === now.subject) throw error;
    }
  }

  function remove() {
    basis = null;
    caution.hidden = true;
    put(result);
  }

  function follow(subject, versions) {
    const before = now;
    now = { subject: JSON.stringify(subject), versions: JSON.stringify(versions) };
    if (now.subject === before?.subject) {
      caution.hidden = !basis || basis.versions === now.versions;
      return;
    }
    remove();
    clearProblems(asking);
  }
  return { node: [asking, h("div", { class: "stack worked-out", role: "status" }, caution, result)], follow };
}
