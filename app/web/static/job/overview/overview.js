// Where a job stands, and what to do about it.

import { call, jobPath } from "../../api.js";
import { axis, lines } from "../../charts.js";
import { card, h, hint, redrawing, tile } from "../../dom.js";
import { form } from "../../forms.js";
import { count, percent } from "../../features.js";
import { headline, speaksOfLog } from "../../headline.js";

const answered = (job) => job.labels.training + job.labels.audit + (job.labels.test ?? 0);
const download = (file, text, kind = "") => h("a", { class: `button ${kind}`, href: `${jobPath}/${file}` }, text);

function changer(refresh, change, text, kind) {
  const apply = () => call("PATCH", jobPath, change).then(refresh);
  return form("row", apply, h("button", { class: kind }, text));
}

export function heading({ owner, refresh }) {
  const node = h("div", { class: "title" });
  const draw = redrawing(node, (name, state, hasClone, cases) => [
    h("div", { class: "row" }, h("h1", {}, name), h("span", { class: `badge ${state}`, role: "status" }, state)),
    owner && h("div", { class: "row" },
      state === "running" && changer(refresh, { paused: true }, "Pause"),
      cases && download("labels.csv", "Download answers"),
      hasClone && download(cases ? "clone.onnx" : "clone.py", "Download clone"),
      download("archive", "Export job"),
    ),
  ]);
  return { node, update: (job) => draw(job.name, job.state, Boolean(job.clone), job.kind === "cases") };
}

function agreementNote(job) {
  const { standing, text } = job.headline;
  const target = job.target && job.state !== "finished" ? ` The target is ${percent(job.target)}.` : "";
  if (speaksOfLog(job)) return `Not measured: that takes the donor's own answers.${target}`;
  if (standing === "unmeasured" && !job.audit_share) return "This job has no audit.";
  return (job.kind === "cases" ? text : text.replace("cases", "episodes")) + target;
}

function answersNote({ labels, skips }) {
  const parts = [`${count(labels.training)} for training`, `${count(labels.audit)} for the audit`];
  if (labels.test) parts.push(`${count(labels.test)} for tests`);
  parts.push(`${count(skips)} skipped`);
  return `${parts.join(", ")}.`;
}

export function tiles() {
  const node = h("div", { class: "columns" });
  function cloneTile({ clone, clone_is_current, kind, unseen_classes }) {
    if (!clone) return tile("Clone", "–", hint(clone_is_current ? "None until the first answer." : "The first is being trained."));
    const learnt = h("small", {}, kind === "cases" ? " examples learnt" : " episodes learnt");
    const unseen = unseen_classes?.length > 0 && `Never seen: ${unseen_classes.join(", ")}.`;
    return tile("Clone", [count(clone.trained_on), learnt], hint(`Version ${clone.version}. `, !clone_is_current && "It has yet to learn the latest changes. ", unseen));
  }
  const update = redrawing(node, (job) => [
    tile("Agreement with the donor", speaksOfLog(job) ? "–" : headline(job), hint(agreementNote(job))),
    tile(job.kind === "cases" ? "Answers" : "Episodes", [count(answered(job)), h("small", {}, ` of ${count(job.budget)}`)],
      h("progress", { value: answered(job), max: job.budget, "aria-label": "Answers" }),
      hint(answersNote(job))),
    cloneTile(job),
  ]);
  return { node, update };
}

export function curve() {
  const plot = h("div", { class: "stack" });
  const draw = redrawing(plot, (points, budget) => {
    if (!points.length) return hint("The curve starts with the first answers of the present audit.");
    const floor = Math.min(0.9, Math.floor(10 * Math.min(...points.map((p) => p.fidelity.low))) / 10);
    return [
      lines("Agreement against the number of answers", axis("answers", 0, budget, count),
        axis("agreement", floor, 1, (value) => percent(value, 0)),
        [points.map((p) => [p.labels, p.fidelity.agreement])],
        points.map((p) => [p.labels, p.fidelity.low, p.fidelity.high])),
      hint("Measured on random cases whose answers the clone never learns. The band is the 95% interval."),
    ];
  });
  return { node: card("Learning curve", plot), update: (job) => draw(job.curve.filter((p) => p.fidelity), job.budget) };
}
