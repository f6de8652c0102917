// Past records: the job's imports, and adding, replacing or removing one.

import { call, jobPath } from "../../api.js";
import { moment } from "../../dates.js";
import { cached, card, h, hint, keep, put, redrawing } from "../../dom.js";
import { form } from "../../forms.js";
import { count, counted } from "../../features.js";
import { problemList } from "../../files/findings.js";
import { fileButton, takeDrops } from "../../files/upload.js";
import { paced } from "../paced.js";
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
    hint(moment(created_at)),
    h("p", {}, `${counted(rows, "row")}: ${count(labelled)} with a decision, ${count(held_back)} held back. ${count(skipped)} skipped.`),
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

const introduction = () => [
  h("p", {}, "No records are imported. If you have a log of real cases, as a CSV file or a workbook, import it here or drop it on this card."),
  h("ul", { class: "notes" },
    h("li", {}, "Real cases keep the questions to the donor realistic."),
    h("li", {}, "Rows with a recorded decision are learnt at no cost to the budget."),
    h("li", {}, "Rows that you hold back show how well the clone agrees with the log.")),
];

export function imports({ refresh }) {
  let listOfReceipt; // The list as it was just after what the receipt tells of.
  const intro = h("div", { class: "stack", hidden: true }, introduction());
  const list = h("ul", { class: "plain stack", "aria-label": "Imports", hidden: true });
  const receipt = h("div", { class: "stack outcome", role: "status", tabindex: -1 });
  const importer = importForm(tell, refresh);
  const fetched = paced(() => call("GET", `${jobPath}/imports`), show);

  function tell(words) {
    put(receipt, words);
    intro.hidden = true; // It says that there are no records. The next list tells.
    listOfReceipt = undefined;
    receipt.focus(); // The button that led here is gone.
    fetched.now();
    refresh();
  }

  function open(file, inPlaceOf) {
    put(receipt);
    importer.open(file, inPlaceOf);
  }

  async function remove(what, path) {
    if (!confirm(`Remove ${what}?\n\nThe clone is trained afresh without them. Answers and releases stay.`)) return;
    const { removed } = await call("DELETE", `${jobPath}/${path}`);
    tell(h("p", {}, `${counted(removed, "row")} removed.`));
  }

  // A file that is chosen again, once mended, still replaces what it was to replace.
  const add = (file) => open(file, importer.replacing(file));
  const itemOf = cached(() => importItem({ onReplace: open, onRemove: ({ id, name }) => remove(`the rows of ${name}`, `imports/${id}`) }));
  const removeAll = form("row", () => remove("the rows of all imports", "rows"), h("button", { class: "quiet danger" }, "Remove all"));
  removeAll.hidden = true;
  const node = card("Past records", fetched.problem, intro, list, h("div", { class: "title" }, fileButton("Import a file", add), removeAll), importer.node, receipt);
  takeDrops(node, add);

  function show(listed) {
    for (const info of listed) itemOf(info.id).update(info);
    keep(list, listed.map(({ id }) => itemOf(id).node));
    intro.hidden = listed.length > 0;
    list.hidden = !listed.length;
    removeAll.hidden = listed.length < 2;
    importer.followImports(listed);
    listOfReceipt ??= JSON.stringify(listed);
    if (listOfReceipt !== JSON.stringify(listed)) put(receipt);
  }

  function update(job) {
    importer.update(job);
    fetched.soon();
  }
  return { node, update };
}
