// Past records: check a file, import it, or have the clone decide its rows.

import { call, jobPath } from "../api.js";
import { card, choice, field, form, h, hint, put, redrawing, table } from "../dom.js";
import { count, exactly, reading } from "../features.js";
import { partsOf } from "../outputs.js";

const PREVIEW = 5;
const UPLOAD_SECONDS = 300;

function save(text) {
  // The byte-order mark makes Excel read the file as UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  h("a", { href, download: "predictions.csv" }).click();
}

const told = (notes) => notes.map((note) => h("p", {}, `${note}.`));

const listed = (problems) =>
  h("div", { class: "items" }, table(["Row", "Column", "Problem"], problems.map((p) => [p.row, p.column, p.message])));

function answer({ label, probabilities }) {
  if (!probabilities) return label;
  return Object.entries(probabilities).map(([name, share]) => `${name} ${Math.round(100 * share)}%`).join(", ");
}

function previewTable(rows, features, outputs) {
  const shown = (feature, value = null) => (value === null ? reading(feature, null) : exactly(value));
  const decision = (row) => (outputs ? outputs.map(({ name }) => exactly(row.outputs?.[name])) : [answer(row)]);
  const headings = [...features, ...partsOf({ outputs })].map(({ name }) => name);
  return table(headings, rows.map((row) => [...features.map((feature) => shown(feature, row.case[feature.name])), ...decision(row)]));
}

function findings({ rows, preview, problems, ignored_columns, notes }, features, outputs) {
  if (problems.length) {
    return [
      h("p", { class: "problem" }, "Nothing was stored. Mend these in the file, or under “Columns and format”."),
      listed(problems),
    ];
  }
  return [
    hint(`${count(rows)} rows read without problems. `, ignored_columns.length > 0 && `Columns not used: ${ignored_columns.join(", ")}.`),
    told(notes),
    previewTable(preview.slice(0, PREVIEW), features, outputs),
  ];
}

export function records({ refresh }) {
  const stored = hint();
  const holder = h("div");
  const result = h("div", { class: "stack", role: "status" });
  const removal = h("div");
  let job;
  const draw = redrawing(holder, (names, decided) => {
    const mappable = [...names, ...decided];
    async function send(typed, { value: action }) {
      const upload = new FormData();
      for (const name of ["file", "sheet", "encoding", "decimal"]) upload.set(name, typed.get(name));
      const mapped = mappable.map((name, index) => [name, typed.get(index).trim()]).filter(([, column]) => column);
      const columns = mapped.map(([name, column]) => [name, column === "-" ? "" : column]);
      upload.set("columns", JSON.stringify(Object.fromEntries(columns)));
      const post = (path) => call("POST", jobPath + path, upload, UPLOAD_SECONDS);
      put(result);
      if (action === "predict") {
        const { csv, rows, problems, notes } = await post("/predict/file");
        put(result, h("p", {}, `${count(rows)} rows predicted.`), told(notes), problems.length > 0 && listed(problems));
        return save(csv);
      }
      const checked = await post("/rows?dry_run=true");
      put(result, findings(checked, job.features, job.outputs));
      if (action !== "import" || checked.problems.length) return;
      const percent = typed.get("hold_back");
      const { rows, added, held_back, notes } = await post(percent ? `/rows?hold_back=${percent / 100}` : "/rows");
      if (held_back) notes.push(`Held back for tests: ${count(held_back)} of ${count(rows)} rows`);
      put(result, h("p", {}, `${count(rows)} rows imported, ${count(added)} of them new.`), told(notes));
      refresh();
    }
    return form("stack", send,
      field("CSV or XLSX file", { name: "file", type: "file", required: true, accept: ".csv,.xlsx,.txt,.tsv" }),
      field("Hold back for tests, %", { name: "hold_back", type: "number", min: 0, max: 100, placeholder: "no more" }),
      h("details", { class: "minor" }, h("summary", {}, "Columns and format"),
        h("div", { class: "columns" },
          mappable.map((name, index) => field(`Column for ${name}`, { name: index, placeholder: decided.includes(name) ? `${name}; - for none` : name })),
          field("Sheet", { name: "sheet" }),
          field("Encoding", { name: "encoding", placeholder: "automatic" }),
          choice("Decimal mark", { name: "decimal" }, [["", "automatic"], [".", "point"], [",", "comma"]]))),
      h("div", { class: "row" },
        h("button", { value: "check" }, "Check"), h("button", { value: "import" }, "Import"), h("button", { value: "predict" }, "Predict its rows")));
  });
  async function removeAll() {
    if (!confirm("Remove every real row? The clone is trained afresh without them. Answers and releases stay.")) return;
    const { removed } = await call("DELETE", `${jobPath}/rows`);
    put(result, h("p", {}, `${count(removed)} rows removed.`));
    refresh();
  }
  const drawRemoval = redrawing(removal, (any) => any && form("row", removeAll, h("button", { class: "quiet" }, "Remove all rows")));
  function update(latest) {
    job = latest;
    drawRemoval(job.rows > 0);
    put(stored, job.rows ? `${count(job.rows)} real rows so far.` : "Real cases keep the questions realistic. Labelled ones are learnt for free.");
    draw(job.features.map(({ name }) => name), partsOf(job).map(({ name }) => name));
  }
  return { node: card("Past records", stored, holder, result, removal), update };
}
