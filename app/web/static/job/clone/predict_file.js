// Has the clone decide each row of a file, and saves the file with its decisions added.

import { jobPath } from "../../api.js";
import { card, h, hint, put } from "../../dom.js";
import { counted } from "../../features.js";
import { notesList, problemList } from "../../files/findings.js";
import { newestOnly } from "../../files/newest.js";
import { fileButton, takeDrops } from "../../files/upload.js";
import { fileSource } from "../file_source.js";

function asBlob({ file, media_type }) {
  const text = atob(file);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Blob([bytes], { type: media_type });
}

export function predictFile() {
  let href;
  const result = h("div", { class: "stack", role: "status" });
  const source = fileSource(() => {
    put(result, hint("Deciding…"));
    prediction.again();
  });
  const prediction = newestOnly(() => source.send(`${jobPath}/predict/file?as_file=true`), show, refuse);

  function show(reply) {
    const { rows, version, file_name, score, notes, problems, choices } = reply;
    URL.revokeObjectURL(href);
    href = URL.createObjectURL(asBlob(reply));
    source.ask(choices);
    put(result,
      h("p", {}, `${counted(rows, "row")} decided by version ${version} of the clone.`),
      score && h("p", {}, score.words),
      notesList(notes),
      problemList(problems),
      h("div", {}, h("a", { class: "button primary wrapping", href, download: file_name }, `Save ${file_name}`)));
  }

  function refuse(error) {
    put(result);
    source.refuse(error);
  }

  function choose(file) {
    source.node.hidden = false;
    source.choose(file);
  }

  source.node.hidden = true;
  const node = card("Decide a file",
    hint("You get the file back as it came, with the clone's decisions added. If it records decisions, the clone is scored on them."),
    h("div", {}, fileButton("Choose a file to decide", choose)), source.node, result);
  takeDrops(node, choose);
  return { node, update: source.update };
}
