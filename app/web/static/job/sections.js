// The sections of a job's page. Each has its own address, and keeps what is typed in it while
// another is shown.
//
// A section has an `address`, a `title`, and `rows({ kind, owner })`: each one card, or two side by
// side. A card is a function of `{ owner, refresh }` that gives a `node` and an `update(job)`.

import { jobId } from "../api.js";
import { h } from "../dom.js";
import answers from "./answers/section.js";
import clone from "./clone/section.js";
import overview from "./overview/section.js";
import records from "./records/section.js";
import releases from "./releases/section.js";
import settings from "./settings/section.js";

const SECTIONS = [overview, answers, records, clone, releases, settings];

function build(rows, context) {
  const made = rows.map((row) => row.map((card) => card(context)));
  const rowNode = (row) => (row.length > 1 ? h("div", { class: "halves" }, row.map(({ node }) => node)) : row[0].node);
  return { node: h("div", { class: "stack" }, made.map(rowNode)), cards: made.flat() };
}

export function sections(kind, context) {
  const rowsOf = (section) => section.rows({ kind, owner: context.owner });
  const offered = SECTIONS.filter((section) => rowsOf(section).length);
  const pathOf = ({ address }) => `/jobs/${jobId}${address && `/${address}`}`;
  const links = new Map(offered.map((section) => [section, h("a", { href: pathOf(section) + location.search }, section.title)]));
  const menu = h("nav", { class: "sections", "aria-label": "Sections" }, [...links.values()]);
  const node = h("div");
  const built = new Map();
  let current;

  function showAddressed() {
    current = offered.find((section) => pathOf(section) === location.pathname) ?? overview;
    if (!built.has(current)) {
      built.set(current, build(rowsOf(current), context));
      node.append(built.get(current).node);
    }
    for (const [section, part] of built) part.node.hidden = section !== current;
    for (const [section, link] of links) link.ariaCurrent = section === current ? "page" : null;
    context.refresh();
  }

  addEventListener("popstate", showAddressed);
  addEventListener("click", (event) => {
    const link = event.target.closest("a");
    const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
    if (!link || opensElsewhere || link.origin !== location.origin) return;
    if (!offered.some((section) => pathOf(section) === link.pathname)) return;
    event.preventDefault();
    history.pushState(null, "", link.pathname + location.search + link.hash);
    showAddressed();
  });
  showAddressed();

  function update(job) {
    document.title = `${current.title} · ${job.name} · Cloning-GAN`;
    return Promise.all(built.get(current).cards.map((card) => card.update(job)));
  }
  return { menu, node, update };
}
