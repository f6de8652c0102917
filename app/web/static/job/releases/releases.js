// The way to a signed-off clone: releases, tests and reports.

import { call, jobPath } from "../../api.js";
import { card, field, h, hint, redrawing, table } from "../../dom.js";
import { form } from "../../forms.js";
import { count, percent } from "../../features.js";
import { comparison } from "../clone/comparison.js";
import { testForm } from "./test_form.js";

const FORMS = { onnx: "ONNX", c: "C", py: "Python", st: "Structured Text" };

export function releases({ refresh }) {
  const lists = h("div", { class: "stack" });
  const tester = h("div", { class: "stack" });
  const downloads = (name) =>
    h("div", { class: "links" }, Object.entries(FORMS).map(([form, text]) => h("a", { href: `${jobPath}/clone.${form}?release=${name}` }, text)));
  async function stop(number) {
    if (!confirm(`Stop test ${number}? It stays on record, cannot be resumed, and makes every later test of this job larger.`)) return;
    await call("POST", `${jobPath}/tests/${number}/stop`);
    refresh();
  }
  function reportOrStop({ number, verdict }) {
    if (!verdict) return form("row", () => stop(number), h("button", { class: "quiet" }, "Stop"));
    const report = `${jobPath}/tests/${number}/report`;
    return h("div", { class: "links" }, h("a", { href: `${report}.html` }, "Report"), h("a", { href: `${report}.json` }, "JSON"));
  }
  function releaseRow({ name, created_at, trained_on }) {
    return [name, new Date(created_at).toLocaleString(), count(trained_on), downloads(name)];
  }
  function testRow(test) {
    const look = ["pass", "fail", "running"].includes(test.result) ? test.result : "inconclusive";
    const badge = h("span", { class: `badge ${look}` }, test.result);
    return [test.number, test.release, percent(test.criteria.least_agreement), badge, reportOrStop(test)];
  }
  const drawLists = redrawing(lists, (made, tests) => [
    made.length
      ? table(["Release", "Made", "Examples", "Download"], made.map(releaseRow))
      : hint("A release freezes the clone under a name. It can then be tested, and exported as C, Python or Structured Text."),
    tests.length > 0 && table(["Test", "Release", "Least agreement", "Verdict", "Report"], tests.map(testRow)),
  ]);
  const drawTester = redrawing(tester, (names, decides) =>
    names.length > 0 && [comparison(names, decides.outputs), testForm(names, decides, refresh)]);
  const freeze = (typed) => call("POST", `${jobPath}/releases`, { name: typed.get("name") }).then(refresh);
  const maker = form("row", freeze,
    field("Name of a new release", { name: "name", required: true, placeholder: "v1", pattern: "[A-Za-z0-9][\\w.\\-]*", title: "Letters, digits, points and dashes" }),
    h("button", {}, "Release the clone"));
  async function update(job) {
    const [made, tests] = await Promise.all([call("GET", `${jobPath}/releases`), call("GET", `${jobPath}/tests`)]);
    drawLists(made, tests);
    drawTester(made.map((release) => release.name), { classes: job.classes, outputs: job.outputs });
    tester.hidden = !made.length;
  }
  return { node: card("Releases and tests", lists, maker, tester), update };
}
