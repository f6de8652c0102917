// The people who answer: their links, their agreement, their disputes and their flags.

import { call, jobPath } from "../../api.js";
import { card, choice, field, h, hint, put, redrawing, table } from "../../dom.js";
import { form } from "../../forms.js";
import { count, inWords, percent, roughly, withUnit } from "../../features.js";
import { said } from "./review.js";

const agreementText = (one) => (one ? `${percent(one.agreement, 0)} of ${one.cases}` : "–");

/** A row for each output of each of these pairs, a person with themselves included. */
function byOutput(agreements, outputs = []) {
  return agreements.flatMap(({ names: [first, second], outputs: found }) =>
    outputs.map((output) => {
      const { agreement, kappa, mean_difference } = found[output.name];
      const difference = mean_difference === null ? "–" : withUnit(output, roughly(mean_difference));
      return [first === second ? `${first} with self` : `${first} and ${second}`, output.name, percent(agreement, 0), difference, kappa?.toFixed(2) ?? "–"];
    }));
}

function linkForm(refresh) {
  const made = h("div", { class: "stack", role: "status" });
  async function make(typed) {
    const token = await call("POST", `${jobPath}/tokens`, { name: typed.get("name").trim(), role: typed.get("role") });
    const box = field(`Link for ${token.name}`, { readonly: true, value: location.origin + token.link, onfocus: (e) => e.target.select() });
    const local = ["127.0.0.1", "localhost", "[::1]"].includes(location.hostname);
    put(made, box, hint("Copy it now; it is shown only once. ", local &&
      "It names this computer only. For a tablet, start the service with --host 0.0.0.0 and open this page by the computer's network name."));
    box.control.focus();
    refresh();
  }
  const roles = [["labeller", "Labeller"], ["viewer", "Viewer"]];
  return [
    form("row", make, field("Person's name", { name: "name", required: true, maxlength: 200 }),
      choice("Role", { name: "role" }, roles), h("button", {}, "Make link")),
    made,
  ];
}

export function labellers({ refresh }) {
  const list = h("div", { class: "stack" });
  const whom = h("div");
  const revoker = (link) =>
    form("row", () => call("DELETE", `${jobPath}/tokens/${link.id}`).then(refresh),
      h("button", { class: "quiet", "aria-label": `Revoke ${link.name}'s link` }, "Revoke"));
  const drawList = redrawing(list, (links, people, outputs) => {
    const answers = new Map(Object.entries(people.answers));
    const row = ({ name, role }, last) => [name, role, count(answers.get(name) ?? 0),
      agreementText(people.with_themselves.find((one) => one.names[0] === name)), last];
    const rows = links.map((link) => row(link, link.revoked ? "revoked" : revoker(link)));
    if (answers.has("owner")) rows.unshift(row({ name: "owner", role: "owner" }, ""));
    const pairs = people.with_each_other.map((one) => [one.names.join(" and "), agreementText(one), one.kappa?.toFixed(2) ?? "–"]);
    const details = byOutput([...people.with_each_other, ...people.with_themselves], outputs);
    return [
      rows.length > 0 && table(["Name", "Role", "Answers", "Agrees with self", "Link"], rows),
      pairs.length > 0 && table(["Pair", "Agree on shared cases", "Kappa"], pairs),
      details.length > 0 && table(["Who", "Output", "Agree", "Mean difference", "Kappa"], details),
    ];
  });
  let picked = null; // Not sent yet. It must outlast a redraw, or another person would be cloned.
  async function clone(typed) {
    await call("PATCH", jobPath, { clone_of: typed.get("whom") || null });
    picked = null;
    refresh();
  }
  const drawWhom = redrawing(whom, (names, chosen) =>
    (names.length > 1 || chosen) &&
    form("row", clone,
      choice("Whom to clone (a change starts a new audit)", { name: "whom", onchange: (event) => (picked = event.target.value) },
        [["", "The consensus of everyone"], ...names.map((name) => [name, `Only ${name}`])], picked ?? chosen ?? ""),
      h("button", {}, "Clone this")));
  async function update(job) {
    const [links, people] = await Promise.all([call("GET", `${jobPath}/tokens`), call("GET", `${jobPath}/labellers`)]);
    const linked = links.filter((link) => link.role === "labeller").map((link) => link.name);
    drawList(links, people, job.outputs);
    drawWhom([...new Set([...linked, ...Object.keys(people.answers)])].sort(), job.clone_of);
    for (const part of [list, whom]) part.hidden = !part.children.length;
  }
  return { node: card("Labellers and viewers", list, whom, linkForm(refresh)), update };
}

export function flags() {
  const list = h("div", { class: "items" });
  const draw = redrawing(list, (flagged, features) =>
    flagged.length
      ? [hint("If these have something in common, add it as a constraint."),
        flagged.map((answer) => h("div", { class: "item" }, h("p", {}, inWords(features, answer.case)), hint(said(answer))))]
      : hint("No case has been flagged."));
  async function update(job) {
    const skips = job.skips ? await call("GET", `${jobPath}/labels?skips=true&limit=200`) : [];
    draw(skips.filter((answer) => answer.skip === "impossible"), job.features);
  }
  return { node: card("Flagged as “can't exist”", list), update };
}
