// The clone as a file, in each form that its kind of job has.

import { card, h, hint, redrawing } from "../../dom.js";
import { clonePath } from "./chooser.js";

const PYTHON = ["py", "Python", "One file that needs no package."];
const FORMS = {
  cases: [
    ["onnx", "ONNX", "The very file that this service decides with."],
    ["c", "C", "One C99 file, for a controller or a program of your own."],
    PYTHON,
    ["st", "Structured Text", "For a PLC. It holds only the rules, which come close to the clone."],
  ],
  behaviour: [PYTHON],
};

export function downloads(kind) {
  const body = h("div", { class: "stack" });
  const draw = redrawing(body, (release) => [
    hint(release ? `Release ${release}, which is the same clone at every download.` : "The present clone, as it is at the moment of the download."),
    FORMS[kind].map(([form, title, use]) =>
      h("div", { class: "download" }, h("a", { class: "button", href: clonePath({ release }, `clone.${form}`), download: true }, title), h("p", {}, use))),
  ]);
  return { node: card("Download the clone", body), update: ({ chosen }) => draw(chosen.release) };
}
