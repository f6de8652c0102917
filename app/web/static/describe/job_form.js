// The form that describes a job. The page that shows it says how it is saved.

import { call } from "../api.js";
import { h, put } from "../dom.js";
import { textField } from "../fields.js";
import { form, showBeside } from "../forms.js";
import { columns, panel, stack } from "./layout.js";
import { Group, Variants } from "./parts/group.js";
import { previewOf } from "./preview.js";

/** The part that is the whole description: a name, and a `body` that gives all other fields. */
export function named(body) {
  const name = textField("Name", { required: true, placeholder: "Flange inspection" });
  const kind = body instanceof Variants && body.menu.node;
  return new Group({ name }, [body]).laidOut(() => stack(panel(columns(name.node, kind)), body.node));
}

/** Puts each of the `mistakes` beside its field, and gives the error that sums them up. */
function marked(mistakes, unplaced = []) {
  for (const { input, message } of mistakes) showBeside(input, message);
  const fields = new Set(mistakes.map(({ input }) => input)).size;
  const summary = fields === 1 ? "One field needs another look." : `${fields} fields need another look.`;
  return new Error([...(fields ? [summary] : []), ...unplaced].join(" "));
}

function placed(description, errors) {
  const mistakes = errors.map(({ field, message }) => description.blame(field.split("."), message));
  const unplaced = errors.filter((_, index) => !mistakes[index]).map(({ message }) => message);
  return marked(mistakes.filter(Boolean), unplaced);
}

/** `save(job)` gets what `description` reads. What it throws is shown in the form. */
export function jobForm(description, { saveText, save, moreButtons }) {
  const preview = h("section", { id: "preview", class: "card stack", "aria-live": "polite", hidden: true });
  // The description is checked as a whole, so that all its mistakes are shown at once.
  const previewButton = h("button", { formnovalidate: true }, "Show sample cases");
  const saveButton = h("button", { formnovalidate: true, class: "primary" }, saveText);

  async function showPreview(job) {
    const asked = JSON.stringify(description.texts);
    const reply = await call("POST", "/v1/previews", job);
    if (JSON.stringify(description.texts) !== asked) return;
    put(preview, previewOf(job, reply)).hidden = false;
    preview.scrollIntoView({ block: "nearest" });
  }

  async function submit(_, button) {
    preview.hidden = true;
    const mistakes = [];
    const job = description.read(mistakes);
    if (mistakes.length) throw marked(mistakes);
    try {
      await (button === previewButton ? showPreview(job) : save(job));
    } catch (error) {
      throw error.errors?.length ? placed(description, error.errors) : error;
    }
  }

  const buttons = h("div", { class: "row" }, previewButton, saveButton, moreButtons);
  const node = form("stack", submit, description.node, preview, buttons);

  /** Call it once the description was changed other than by hand. */
  function adapt() {
    preview.hidden = true;
    previewButton.hidden = !description.texts.features;
  }
  node.addEventListener("input", adapt);
  // Enter in a field of so long a form is more often a slip than a wish to be done.
  node.addEventListener("keydown", (event) => event.key === "Enter" && event.target.matches("input") && event.preventDefault());
  return { node, adapt };
}
