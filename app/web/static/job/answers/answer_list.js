// All the answers: narrowing the list, and downloading it.

import { call, jobPath } from "../../api.js";
import { card, choice, h, hint } from "../../dom.js";
import { offer } from "../../forms.js";
import { PURPOSES, answerPages } from "./answer_pages.js";
import { SKIPS } from "./words.js";

const PAGE_SIZE = 10;

/** Each option's value is the part of a query string that it stands for. */
const option = (parameter, value, text) => [String(new URLSearchParams({ [parameter]: value })), text];

function kinds({ outputs, classes }) {
  return [
    ["", "All decisions"],
    ...(outputs ? [] : classes.map((name) => option("label", name, name))),
    option("skips", true, "All skips"),
    ...Object.entries(SKIPS).map(([reason, text]) => option("skip", reason, `Skipped: ${text}`)),
  ];
}

export function answerList({ refresh }) {
  const authors = new Set();
  const menu = (title, options) => choice(title, { onchange: () => pages.restart() }, options);
  const kind = menu("Show", []);
  const author = menu("Given by", []);
  const purpose = menu("Asked", [["", "for any reason"], ...Object.entries(PURPOSES).map(([name, text]) => option("purpose", name, text))]);
  const chosen = () => [kind, author, purpose].map((label) => label.control.value).filter(Boolean);

  function offerAuthors(names) {
    for (const name of names) authors.add(name);
    offer(author.control, [["", "anyone"], ...[...authors].sort().map((name) => option("author", name, name))]);
  }

  const pages = answerPages({
    size: PAGE_SIZE,
    search: () => Object.fromEntries(new URLSearchParams(chosen().join("&"))),
    whenEmpty: () => (chosen().length ? "No answer fits that." : "No decision has been given yet. Imported rows are under Records."),
    onShown: (answers) => offerAuthors(answers.map((answer) => answer.author)), // Some have no link in this installation.
    onCorrected: refresh,
  });
  const download = h("div", { class: "row" },
    h("a", { class: "button", href: `${jobPath}/labels.csv?skips=true&bom=true` }, "Download answers"),
    hint("Every answer and skip, as a CSV file that Excel opens."));

  async function update(job) {
    offer(kind.control, kinds(job));
    pages.update(job);
    const links = await call("GET", `${jobPath}/tokens`);
    offerAuthors(["owner", ...links.filter(({ role }) => role === "labeller").map(({ name }) => name)]);
  }
  return { node: card("Answers given", download, h("div", { class: "columns" }, kind, author, purpose), pages.node), update };
}
