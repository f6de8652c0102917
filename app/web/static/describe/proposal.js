// Fills the form in from a file of past records.

import { call } from "../api.js";
import { byId, choice, field, h, put, textArea } from "../dom.js";
import { count } from "../features.js";
import { lines } from "./inputs.js";

/** `fill` is given each proposal. */
export function offerProposals(fill) {
  // How to read the file. Shown once there is one, since its notes and refusals may ask for these.
  const options = h("fieldset", { class: "feature", hidden: true, onchange: propose },
    field("Decision column", { name: "decision", placeholder: "automatic; - for none" }),
    textArea("Or the outputs' columns, one a line", { name: "outputs", rows: 1 }),
    field("Sheet", { name: "sheet", placeholder: "automatic" }),
    field("Encoding", { name: "encoding", placeholder: "automatic" }),
    choice("Decimal mark", { name: "decimal" }, [["", "automatic"], [".", "point"], [",", "comma"]]));

  async function propose() {
    const [file] = byId("records").files;
    if (!file) return;
    options.hidden = false;
    const upload = new FormData();
    upload.set("file", file);
    for (const name of ["sheet", "encoding", "decimal"]) upload.set(name, options.elements[name].value);
    for (const title of lines(options.elements.outputs.value)) upload.append("outputs", title);
    const decision = options.elements.decision.value.trim();
    if (decision) upload.set("columns", JSON.stringify({ label: decision === "-" ? "" : decision }));
    try {
      const proposal = await call("POST", "/v1/proposals", upload);
      fill(proposal);
      const ranges = `The ranges are those of ${count(proposal.rows)} rows; widen them to all that can occur`;
      put(byId("notes"), [ranges, ...proposal.notes, ""].join(". "));
      put(byId("problem"));
    } catch (error) {
      put(byId("notes"));
      put(byId("problem"), error.message);
    }
  }

  byId("notes").parentElement.after(options);
  options.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.target.matches("textarea")) return;
    event.preventDefault(); // Or it would submit the job.
    event.target.blur();
  });
  byId("records").addEventListener("change", () => {
    for (const option of options.elements) option.value = "";
    propose();
  });
  propose(); // A file may have been chosen while this script was loading.
}
