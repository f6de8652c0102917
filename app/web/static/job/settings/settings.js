// What the owner can change while a job runs.

import STRATEGIES from "/strategies.js";
import { call, jobId, jobPath } from "../../api.js";
import { card, choice, field, h, put, redrawing } from "../../dom.js";
import { form } from "../../forms.js";

function strategyForm(current, change) {
  const options = h("div", { class: "columns" });
  function showOptions(name) {
    const fields = Object.entries(STRATEGIES[name].options).map(([key, usual]) =>
      field(key[0].toUpperCase() + key.slice(1), { name: key, type: "number", min: 0, step: "any", required: true, value: current[key] ?? usual }));
    put(options, fields);
    options.hidden = fields.length === 0;
  }
  function save(typed) {
    const name = typed.get("name");
    const numbers = Object.keys(STRATEGIES[name].options).map((key) => [key, Number(typed.get(key))]);
    return change({ strategy: { ...(name === current.name && current), name, ...Object.fromEntries(numbers) } });
  }
  showOptions(current.name);
  const names = Object.entries(STRATEGIES).map(([name, { title }]) => [name, title]);
  const picker = choice("Strategy", { name: "name", onchange: (event) => showOptions(event.target.value) }, names, current.name);
  return form("stack", save, picker, options, h("div", {}, h("button", {}, "Set strategy")));
}

export function settings({ refresh }) {
  const budget = h("div");
  const strategy = h("div");
  const done = h("p", { class: "hint", role: "status" });
  async function change(body) {
    await call("PATCH", jobPath, body);
    put(done, `The ${Object.keys(body)} is changed.`);
    refresh();
  }
  async function remove() {
    if (!confirm("Delete this job with all its answers and its clone? This cannot be undone.")) return;
    await call("DELETE", jobPath);
    location.assign("/");
  }
  const drawBudget = redrawing(budget, (value) =>
    form("row", (typed) => change({ budget: Number(typed.get("budget")) }),
      field("Budget", { name: "budget", type: "number", min: 1, required: true, value }), h("button", {}, "Set budget")));
  const drawStrategy = redrawing(strategy, (current) => strategyForm(current, change));
  const edit = h("a", { class: "button", href: `/jobs/${jobId}/edit` });
  const editKnown = h("a", { class: "button", href: `/jobs/${jobId}/edit#known` }, "Change rules or instructions");
  const node = card("Settings", budget, strategy, done, form("row", remove, edit, editKnown, h("button", { class: "quiet danger" }, "Delete job")));
  function update(job) {
    drawBudget(job.budget);
    edit.textContent = `Change features or ${job.outputs ? "outputs" : "classes"}`;
    strategy.hidden = edit.hidden = editKnown.hidden = !job.strategy;
    if (job.strategy) drawStrategy(job.strategy);
  }
  return { node, update };
}
