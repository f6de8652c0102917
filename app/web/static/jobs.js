import { call, sleep } from "./api.js";
import { byId, h, hint, redrawing, table } from "./dom.js";
import { count } from "./features.js";
import { headline } from "./headline.js";

const PAGE = 50;
let shown = PAGE;

const row = (job) => [
  h("a", { href: `/jobs/${job.id}` }, job.name),
  h("span", { class: `badge ${job.state}` }, job.state),
  `${count(job.labels.training + job.labels.audit + (job.labels.test ?? 0))} of ${count(job.budget)}`,
  headline(job),
  new Date(job.created_at).toLocaleDateString(),
];

const draw = redrawing(byId("jobs"), (jobs) =>
  jobs.length
    ? table(["Name", "State", "Answers", "Agreement", "Created"], jobs.map(row))
    : hint("No jobs yet. A job describes what the donor looks at, and the decisions it can make."),
);

async function refresh() {
  try {
    let { jobs, next } = await call("GET", `/v1/jobs?limit=${PAGE}`);
    while (next && jobs.length < shown) {
      const page = await call("GET", `/v1/jobs?limit=${PAGE}&after=${next}`);
      [jobs, next] = [[...jobs, ...page.jobs], page.next];
    }
    draw(jobs);
    byId("more").hidden = !next;
    byId("problem").textContent = "";
  } catch (error) {
    byId("problem").textContent = error.message;
  }
}

byId("more").addEventListener("click", () => {
  shown += PAGE;
  refresh();
});

do {
  await refresh();
  await sleep(3000);
} while (true);
