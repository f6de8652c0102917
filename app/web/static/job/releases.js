// The way to a signed-off clone: its rules in words, releases, tests and reports.

import { call, jobPath } from "../api.js";
import { card, choice, field, form, h, hint, put, redrawing, table } from "../dom.js";
import { count, percent } from "../features.js";

const FORMS = { onnx: "ONNX", c: "C", py: "Python", st: "Structured Text" };

export function rules() {
  const result = h("div", { class: "stack", role: "status" });
  async function show() {
    const { importance, rules, agreement } = await call("GET", `${jobPath}/explanation`);
    const features = Object.entries(importance).slice(0, 8).map(([name, change]) => `${name} ${percent(change, 0)}`);
    put(result,
      h("p", {}, `How often one feature alone changes the decision: ${features.join(", ")}.`),
      h("div", { class: "items" }, table(["If", "Then", "Cases"], rules.map((rule) => [rule.text, rule.label, percent(rule.share, 0)]))),
      hint(`These rules give the clone's answer on ${percent(agreement.agreement)} of random cases.`));
  }
  const intro = hint("Which features matter, and a short list of rules that sums the clone up.");
  return { node: card("The clone in words", intro, form("row", show, h("button", {}, "Work out the rules")), result), update() {} };
}

function testForm(releases, classes, refresh) {
  const plan = h("p", { role: "status" });
  const share = (text) => (text ? text / 100 : null);
  const limit = (label, name) => h("input", { name, type: "number", min: 0.01, max: 100, step: "any", "aria-label": label });
  async function send(typed, { value: action }) {
    const limits = classes.map((name, index) => [
      name,
      { most_misses: share(typed.get(`m${index}`)), most_false_alarms: share(typed.get(`f${index}`)) },
    ]);
    const givenLimits = limits.filter(([, limit]) => limit.most_misses || limit.most_false_alarms);
    const asked = {
      release: typed.get("release"),
      least_agreement: share(typed.get("least")),
      classes: Object.fromEntries(givenLimits),
    };
    const { needs, cases, left_out } = await call("POST", `${jobPath}/tests?dry_run=${action === "size"}`, asked);
    const total = Object.values(cases).reduce((a, b) => a + b);
    put(plan,
      `This test asks ${count(total)} answers, on top of the budget. ` +
        `${count(needs.advised)} are uniform cases; a flawless clone would need ${count(needs.least)}.`,
      left_out.length > 0 && ` The release was not made for, and is not tested on: ${left_out.join("; ")}.`);
    refresh();
  }
  return form("stack", send,
    h("h3", {}, "Test a release"),
    h("div", { class: "columns" },
      choice("Release", { name: "release" }, releases, releases.at(-1)),
      field("Least agreement, %", { name: "least", type: "number", min: 1, max: 99.99, step: "any", value: 90, required: true })),
    h("details", { class: "minor" }, h("summary", {}, "Limits for single classes"),
      hint("To accept that the clone never gives a class, set its most misses to 100."),
      table(["Class", "Most misses, %", "Most false alarms, %"],
        classes.map((name, i) => [name, limit(`Most misses of ${name}`, `m${i}`), limit(`Most false alarms of ${name}`, `f${i}`)]))),
    h("div", { class: "row" }, h("button", { value: "size" }, "How many answers?"), h("button", { value: "start" }, "Start test")),
    plan);
}

export function releases({ refresh }) {
  const lists = h("div", { class: "stack" });
  const tester = h("div");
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
  const drawTester = redrawing(tester, (names, classes) => names.length > 0 && testForm(names, classes, refresh));
  const freeze = (typed) => call("POST", `${jobPath}/releases`, { name: typed.get("name") }).then(refresh);
  const maker = form("row", freeze,
    field("Name of a new release", { name: "name", required: true, placeholder: "v1", pattern: "[A-Za-z0-9][\\w.\\-]*", title: "Letters, digits, points and dashes" }),
    h("button", {}, "Release the clone"));
  async function update(job) {
    const [made, tests] = await Promise.all([call("GET", `${jobPath}/releases`), call("GET", `${jobPath}/tests`)]);
    drawLists(made, tests);
    drawTester(made.map((release) => release.name), job.classes);
    tester.hidden = !made.length;
  }
  return { node: card("Releases and tests", lists, maker, tester), update };
}
