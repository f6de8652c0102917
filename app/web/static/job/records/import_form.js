// Importing a file: it is checked first, and its problems can be got round in one step.

import { call, jobPath } from "../../api.js";
import { field, h, hint, put, table } from "../../dom.js";
import { form } from "../../forms.js";
import { count, counted, exactly, reading } from "../../features.js";
import { importInWords, notesList, problemList } from "../../files/findings.js";
import { newestOnly } from "../../files/newest.js";
import { partsOf } from "../../outputs.js";
import { fileSource } from "../file_source.js";

const PREVIEW = 3;
const HOLD_BACK_PERCENT = 20;

function answer({ label, probabilities }) {
  if (!probabilities) return label;
  return Object.entries(probabilities).map(([name, share]) => `${name} ${Math.round(100 * share)}%`).join(", ");
}

function previewTable(rows, { features, outputs }) {
  const shown = (feature, value = null) => (value === null ? reading(feature, null) : exactly(value));
  const decision = (row) => (outputs ? outputs.map(({ name }) => exactly(row.outputs?.[name])) : [answer(row)]);
  const headings = [...partsOf({ outputs }), ...features].map(({ name }) => name);
  return table(headings, rows.map((row) => [...decision(row), ...features.map((feature) => shown(feature, row.case[feature.name]))]));
}

function findings({ rows, bad_rows, preview, problems, problem_count, ignored_columns, notes, widen, widen_words, widenable }, job) {
  return [
    problems.length
      ? h("p", { class: "caution" }, `⚠ ${count(bad_rows)} of ${counted(rows, "row")} cannot be taken. Nothing is stored yet.`)
      : h("p", {}, `${counted(rows, "row")} read without problems. Nothing is stored yet.`),
    problemList(problems, problem_count),
    !problems.length && previewTable(preview.slice(0, PREVIEW), job),
    ignored_columns.length > 0 && hint(`Columns not used: ${ignored_columns.join(", ")}.`),
    notesList(notes),
    widen && hint(
      `Widening admits ${counted(widenable, "more row")}${widenable < bad_rows ? ", and the others are skipped" : ""}. `,
      "It changes the job for good, and starts its audit afresh:"),
    notesList(widen_words),
  ];
}

/** `onImported(words)` is called once the rows are stored. */
export function importForm(onImported, refresh) {
  let job, opened, replaced, checked;
  const source = fileSource(checkAgain);
  const purpose = hint();
  const found = h("div", { class: "stack", role: "status" });
  const holdBack = field("Rows to hold back, %", { name: "hold_back", type: "number", min: 0, max: 100 });
  const take = h("button", { class: "primary", value: "take" });
  const widen = h("button", { value: "widen" }, "Widen the bounds and import");
  const cancel = h("button", { type: "button", class: "quiet", onclick: () => (node.hidden = true) }, "Cancel");
  const node = h("div", { class: "item stack", hidden: true }, source.node, purpose, found, form("row", store, holdBack, take, widen, cancel));

  const send = (query) => source.send(`${jobPath}/rows?${new URLSearchParams({ skip_bad: true, ...query, ...(replaced && { replaces: replaced.id }) })}`);
  const check = newestOnly(() => send({ dry_run: true }), show, refuse);

  function offer(reply) {
    checked = reply;
    const good = checked && checked.rows - checked.bad_rows;
    put(take, checked?.bad_rows ? `Take the ${counted(good, "good row")}` : "Import");
    take.hidden = good === 0;
    widen.hidden = !checked?.widen;
  }

  function show(reply) {
    if (reply.has_file_problem) return refuse({ reply });
    offer(reply);
    source.ask(reply.choices);
    put(found, findings(reply, job));
  }

  function refuse(error) {
    offer(undefined);
    put(found);
    source.refuse(error);
  }

  function checkAgain() {
    put(found, hint("Reading…"));
    widen.hidden = true; // The next reading may need another change, or none.
    check.again();
  }

  async function store(typed, button) {
    const agreedToSkip = checked ? checked.bad_rows - (button === widen ? checked.widenable : 0) : 0;
    if (!checked && !check.settled()) checkAgain();
    await check.settled();
    if (button === widen && checked?.widen) {
      if (!confirm(`Widen the job? That cannot be undone, and a typing error in the file would stay in it.\n\n${checked.widen_words.join("\n")}`)) return;
      await call("PATCH", jobPath, checked.widen).finally(checkAgain); // If it fails, the job may have changed.
      refresh();
      await check.settled();
    }
    // No row is skipped that the person has not been told of.
    if (!checked || checked.bad_rows > agreedToSkip) return;
    put(found, hint("Importing…"));
    const sent = opened;
    try {
      const imported = await send(typed.get("hold_back") ? { hold_back: typed.get("hold_back") / 100 } : {});
      if (opened === sent) node.hidden = true; // Or another file has been chosen meanwhile.
      onImported([h("p", {}, `${importInWords(imported)}.`), notesList(imported.notes)]);
    } catch (error) {
      if (opened !== sent) throw new Error(`The earlier file was not imported. ${error.message}`);
      refuse(error);
    }
  }

  /** `inPlaceOf` is an earlier import, if the file is to replace one. */
  function open(file, inPlaceOf) {
    if (node.hidden || inPlaceOf?.id !== replaced?.id) holdBack.control.value = inPlaceOf ? "" : HOLD_BACK_PERCENT;
    holdBack.control.placeholder = inPlaceOf ? "as before" : "no more";
    [opened, replaced] = [file, inPlaceOf];
    put(purpose, replaced && `It will replace ${replaced.name}, whose rows the clone then forgets.`);
    purpose.hidden = !replaced;
    node.hidden = false;
    offer(undefined);
    source.choose(file);
    node.scrollIntoView({ block: "nearest" });
  }

  const replacing = (file) => (!node.hidden && source.isAgain(file) ? replaced : undefined);

  function update(latest) {
    job = latest;
    source.update(job);
  }
  return { node, open, update, replacing };
}
