// The few things that a file does not tell about its job, and the buttons that go on from there.

import { choice, h, hint } from "../dom.js";
import { shareField, textField } from "../fields.js";
import { form } from "../forms.js";

/** `proceed(settings, toFullForm)` leaves the form, or throws what is to be shown in it. */
export function creationForm(proceed) {
  const name = textField("Name", { path: "name", required: true });
  const donor = choice("Who makes this decision?", {}, [["human", "People"], ["system", "A system"]]);
  const holdBack = shareField("Rows to hold back, %", { min: 0, max: 100 }, { path: "hold_back", usual: 0.2, required: true });
  const toFullForm = h("button", { id: "edit", class: "quiet" }, "Edit it in the full form first");
  const submit = (_, button) => proceed({ name: name.read(), donor: donor.control.value, holdBack: holdBack.read() }, button === toFullForm);

  const node = form("card stack", submit,
    h("div", { class: "columns" }, name.node, donor, holdBack.node),
    hint("The file's rows are imported as the job is made. The clone never learns those that are held back, so they show how well it agrees with the log. You need no donor for that; one can be asked later."),
    h("div", { class: "row" }, h("button", { class: "primary" }, "Create the job and train a clone"), toFullForm));
  Object.assign(node, { id: "creation", ariaLabel: "The job" });
  return { node, suggestName: (text) => (name.texts ? name.follow(text) : name.fill(text)) };
}
