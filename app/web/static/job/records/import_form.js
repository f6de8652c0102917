// Importing a file: it is checked first, and its problems can be got round in one step.

import { call, jobPath } from "../../api.js";
import { h, hint, put } from "../../dom.js";
import { counted } from "../../features.js";
import { shareField, textField } from "../../fields.js";
import { importInWords, notesList } from "../../files/findings.js";
import { newestOnly } from "../../files/newest.js";
import { clearProblems, form } from "../../forms.js";
import { fileSource } from "../file_source.js";
import { findings } from "./import_findings.js";

const USUAL_HOLD_BACK = 0.2;
const HOLD_BACK = "Held-back rows are not learnt; the clone is measured on them.";

/** An empty field leaves the choice to the service. */
const onlyGiven = (parameters) => Object.fromEntries(Object.entries(parameters).filter(([, value]) => value !== undefined));

/** `onImported(words)` is called once the rows are stored. */
export function importForm(onImported, refresh) {
  let job, opened, replaced, checked;
  let revision = 0; // The newest of the job's that this form knows of.
  const source = fileSource(checkAgain);
  const purpose = hint();
  const found = h("div", { class: "stack", role: "status" });
  const holdBack = shareField("Rows to hold back, %", { min: 0, max: 100 }, { path: "hold_back" });
  const name = textField("Name in the list", { path: "name" });
  const take = h("button", { class: "primary", value: "take" });
  const widen = h("button", { value: "widen" }, "Widen the bounds and import");
  const cancel = h("button", { type: "button", class: "quiet", onclick: () => (node.hidden = true) }, "Cancel");
  const options = form("stack", store, h("div", { class: "columns" }, name.node, holdBack.node), hint(HOLD_BACK), h("div", { class: "row" }, take, widen, cancel));
  const node = h("div", { class: "item stack", hidden: true }, source.node, purpose, found, options);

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

  async function store(_, button) {
    const parameters = onlyGiven({ name: name.read(), hold_back: holdBack.read() });
    const agreedToSkip = checked ? checked.bad_rows - (button === widen ? checked.widenable : 0) : 0;
    if (!checked && !check.settled()) checkAgain();
    await check.settled();
    if (button === widen && checked?.widen) {
      if (!confirm(`Widen the job? That cannot be undone, and a typing error in the file would stay in it.\n\n${checked.widen_words.join("\n")}`)) return;
      ({ revision } = await call("PATCH", jobPath, checked.widen).finally(checkAgain)); // If it fails, the job may have changed.
      refresh();
      await check.settled();
    }
    // No row is skipped that the person has not been told of.
    if (!checked || checked.bad_rows > agreedToSkip) return;
    put(found, hint("Importing…"));
    const sent = opened;
    try {
      const imported = await send(parameters);
      if (opened === sent) node.hidden = true; // Or another file has been chosen meanwhile.
      onImported([h("p", {}, `${importInWords(imported)}.`), notesList(imported.notes)]);
    } catch (error) {
      if (opened !== sent) throw new Error(`The earlier file was not imported. ${error.message}`);
      if (!error.errors?.some(({ field }) => field === "hold_back" || field === "name")) return refuse(error);
      checkAgain();
      throw error; // The form shows it beside its field.
    }
  }

  /** `inPlaceOf` is an earlier import, if the file is to replace one. */
  function open(file, inPlaceOf) {
    if (node.hidden || inPlaceOf?.id !== replaced?.id) holdBack.fill(inPlaceOf ? undefined : USUAL_HOLD_BACK);
    if (node.hidden || !source.isAgain(file)) name.fill();
    name.input.placeholder = file.name;
    clearProblems(options);
    holdBack.input.placeholder = inPlaceOf ? "as before" : "no more";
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
    if (job.revision <= revision) return;
    revision = job.revision;
    if (!node.hidden) checkAgain(); // Other bounds or classes admit other rows.
  }

  function followImports(listed) {
    if (!replaced || listed.some(({ id }) => id === replaced.id)) return;
    put(purpose, `${replaced.name} has been removed meanwhile, so this file will replace nothing.`);
    replaced = undefined;
    if (!node.hidden) checkAgain();
  }
  return { node, open, update, replacing, followImports };
}
