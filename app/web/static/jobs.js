import { call, sleep } from "./api.js";
import { byId, h, hint, put, redrawing, sentence, table } from "./dom.js";
import { count } from "./features.js";
import { fileButton, upload } from "./files/upload.js";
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
    : hint("No jobs yet. Start from a log, which is any table of past decisions; or describe a new job by hand."),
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

async function openArchive(file) {
  put(byId("opening"), h("p", {}, `Opening ${file.name}…`));
  try {
    const job = await upload("/v1/archives", file);
    put(byId("opening"), h("p", {}, h("a", { href: `/jobs/${job.id}` }, job.name), " is here now. ",
      "Links and tokens do not travel with a job: make new ones, under the labellers' old names."));
    refresh();
  } catch (error) {
    put(byId("opening"), h("p", { class: "problem" }, `${file.name} was not opened. ${sentence(error.message)}`));
  }
}

byId("ways-in").append(fileButton("Open an exported job", openArchive, { accept: ".cgan" }));
byId("more").addEventListener("click", () => {
  shown += PAGE;
  refresh();
});

do {
  await refresh();
  await sleep(3000);
} while (true);
