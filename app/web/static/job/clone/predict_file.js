// Has the clone decide each row of a file, and saves the file with its decisions added.

import { card, choice, h, hint, put } from "../../dom.js";
import { counted } from "../../features.js";
import { notesList, problemList } from "../../files/findings.js";
import { newestOnly } from "../../files/newest.js";
import { fileButton, takeDrops } from "../../files/upload.js";
import { inYesAndNo } from "../../outputs.js";
import { fileSource } from "../file_source.js";
import { cloneName, clonePath } from "./chooser.js";

const BYTE_ORDER_MARK = "\uFEFF"; // Without it, Excel does not read the text as UTF-8.
const WAYS_BACK = [["file", "as it came"], ["csv", "as plain CSV"]];

function returnedFile({ csv, file, file_name, media_type }, givenName) {
  if (csv) return new File([BYTE_ORDER_MARK, csv], `${givenName.replace(/\.[^.]*$/, "")}-predicted.csv`, { type: "text/csv" });
  const text = atob(file);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new File([bytes], file_name, { type: media_type });
}

export function predictFile() {
  const source = fileSource(decide);
  const wayBack = choice("Give the file back", { onchange: () => source.again() }, WAYS_BACK);
  const result = h("div", { class: "stack", role: "status" });
  const outdated = h("div", { class: "row", hidden: true },
    h("p", { class: "caution" }, "These decisions are of an earlier clone."),
    h("button", { type: "button", onclick: () => source.again() }, "Decide again"));
  const details = h("div", { class: "stack", hidden: true }, source.node, wayBack, outdated, result);
  const send = () => source.send(clonePath(chosen, "predict/file", { as_file: wayBack.control.value === "file" }));
  const prediction = newestOnly(send, show, refuse);
  let chosen, clone, givenName, href, decidedBy;

  function replaceResult(version, ...content) {
    decidedBy = version;
    put(result, content);
    markIfOutdated();
  }

  function markIfOutdated() {
    outdated.hidden = decidedBy === null || !(decidedBy < chosen.version);
  }

  function decide() {
    replaceResult(null, hint("Deciding…"));
    prediction.again();
  }

  function show(reply) {
    const { rows, unanswered, version, score, notes, problems, choices } = reply;
    const file = returnedFile(reply, givenName);
    URL.revokeObjectURL(href);
    href = URL.createObjectURL(file);
    source.ask(choices);
    replaceResult(version,
      h("p", {}, `${counted(rows, "row")} decided by ${cloneName(chosen, version)}.`, unanswered.length > 0 && ` ${counted(unanswered.length, "row")} could not be read.`),
      score && [h("p", {}, inYesAndNo(score.words, clone)), notesList(score.details.map((line) => inYesAndNo(line, clone)))],
      notesList(notes),
      problemList(problems, Math.max(problems.length, unanswered.length)),
      h("div", {}, h("a", { class: "button primary wrapping", href, download: file.name }, `Save ${file.name}`)));
  }

  function refuse(error) {
    replaceResult(null);
    source.refuse(error);
  }

  function choose(file) {
    givenName = file.name;
    details.hidden = false;
    source.choose(file);
  }

  function update(view) {
    const isAnother = view.chosen.release !== chosen?.release;
    ({ chosen, clone } = view);
    source.update(clone);
    if (isAnother && givenName) source.again();
    markIfOutdated();
  }

  const node = card("Decide a file",
    hint("You get the file back with all its columns, and the clone's decisions added. If it records decisions, the clone is scored on them."),
    h("div", {}, fileButton("Choose a file to decide", choose)), details);
  takeDrops(node, choose);
  return { node, update };
}
