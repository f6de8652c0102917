// Past records: the job's imports, and adding, replacing or removing one.

import { call, jobPath } from "../../api.js";
import { cached, card, h, hint, keep, put, redrawing } from "../../dom.js";
import { form } from "../../forms.js";
import { count, counted } from "../../features.js";
import { problemList } from "../../files/findings.js";
import { fileButton, takeDrops } from "../../files/upload.js";
import { importForm } from "./import_form.js";

function importItem({ onReplace, onRemove }) {
  let info;
  const [about, problems] = [h("div"), h("div", { class: "stack" })];
  const why = h("details", { class: "minor" }, h("summary", {}, "Why rows were skipped"), problems);
  const replace = fileButton("Replace", (file) => onReplace(file, info), { kind: "quiet" });
  const remove = h("button", { class: "quiet danger" }, "Remove");
  const node = h("li", { class: "item" }, h("div", { class: "picker" }, about, form("row", () => onRemove(info), replace, remove)), why);
  const drawAbout = redrawing(about, ({ name, created_at, rows, labelled, held_back, skipped }) => [
    h("h3", {}, name),
    hint(new Date(created_at).toLocaleString()),
    h("p", {}, `${counted(rows, "row")}: ${count(labelled)} labelled, ${count(held_back)} held back. ${count(skipped)} skipped.`),
  ]);
  const drawProblems = redrawing(problems, ({ skipped, problems: listed }) => {
    const named = new Set(listed.map(({ row }) => row)).size;
    return [problemList(listed), named < skipped && hint(`These are the first ${count(named)} of ${count(skipped)} rows.`)];
  });

  function update(latest) {
    info = latest;
    drawAbout(info);
    drawProblems(info);
    why.hidden = !info.problems.length;
    replace.control.ariaLabel = `Replace ${info.name}`;
    remove.ariaLabel = `Remove ${info.name}`;
  }
  return { node, update };
}

export function imports({ refresh }) {
  const intro = hint("Real cases keep the questions realistic. Labelled ones are learnt for free.");
  const list = h("ul", { class: "plain stack", "aria-label": "Imports" });
  const result = h("div", { class: "stack outcome", role: "status", tabindex: -1 });
  const importer = importForm(tell, refresh);

  function tell(words) {
    put(result, words);
    result.focus(); // The button that led here is gone.
    refresh();
  }

  function open(file, inPlaceOf) {
    put(result);
    importer.open(file, inPlaceOf);
  }

  async function remove({ id, name }) {
    if (!confirm(`Remove the rows of ${name}? The clone is trained afresh without them. Answers and releases stay.`)) return;
    const { removed } = await call("DELETE", `${jobPath}/imports/${id}`);
    tell(h("p", {}, `${counted(removed, "row")} removed.`));
  }

  // A file that is chosen again, once mended, still replaces what it was to replace.
  const add = (file) => open(file, importer.replacing(file));
  const itemOf = cached(() => importItem({ onReplace: open, onRemove: remove }));
  const node = card("Past records", intro, list, h("div", {}, fileButton("Import a file", add)), importer.node, result);
  takeDrops(node, add);

  async function update(job) {
    importer.update(job);
    const listed = await call("GET", `${jobPath}/imports`);
    for (const info of listed) itemOf(info.id).update(info);
    keep(list, listed.map(({ id }) => itemOf(id).node));
    intro.hidden = listed.length > 0;
    list.hidden = !listed.length;
  }
  return { node, update };
}
