// Makes the job, imports its rows, and follows it to its first clone.

import { call, sleep } from "../api.js";
import { byId, h, hint, put, redrawing } from "../dom.js";
import { counted } from "../features.js";
import { importInWords, notesList, problemList } from "../files/findings.js";
import { requireUnchanged, upload } from "../files/upload.js";
import { logFigure } from "../log_figure.js";

const POLL_MS = 500;
const STEPS = ["Making the job", "Importing the rows", "Training the first clone"];

const steps = (done) =>
  h("ol", { class: "steps" }, STEPS.map((waiting, index) =>
    h("li", { class: index < done.length ? "done" : null, "aria-current": index === done.length && "step" }, done[index] ?? waiting)));

async function importRows(job, { file, reading, holdBack }) {
  const warn = (event) => event.preventDefault();
  addEventListener("beforeunload", warn);
  try {
    return await upload(`/v1/jobs/${job.id}/rows?skip_bad=true&hold_back=${holdBack}`, file, reading);
  } catch (error) {
    const fate = await call("DELETE", `/v1/jobs/${job.id}`).then(() => "no job was made", () => `look for “${job.name}” among your jobs`);
    throw new Error(`The rows could not be imported, so ${fate}. ${error.message}`);
  } finally {
    removeEventListener("beforeunload", warn);
  }
}

/** The job, once it has a clone of its rows, or cannot go on. */
async function firstClone(id, tell) {
  for (;; await sleep(POLL_MS)) {
    try {
      const job = await call("GET", `/v1/jobs/${id}`);
      if (job.clone_is_current) return job;
      if (job.state === "failed" || job.state === "paused") throw new Error(`The job is ${job.state}: ${job.reason}.`);
      tell("");
    } catch (error) {
      if (!error.passing) throw error;
      tell(`${error.message} Trying again…`);
    }
  }
}

function aboutImport({ problems, problem_count, notes }) {
  return [
    problems.length > 0 && h("details", { class: "minor" }, h("summary", {}, "Why rows were skipped"), problemList(problems, problem_count)),
    notes.length > 0 && h("details", { class: "minor" }, h("summary", {}, "Notes on the import"), notesList(notes)),
  ];
}

async function follow(job, imported, tick, outcome) {
  const problem = h("p", { class: "problem", role: "alert" });
  const figure = h("div", { class: "stack", role: "status" });
  const link = h("a", { class: "button", href: `/jobs/${job.id}` }, "Open the job");
  put(outcome, problem, figure, h("div", {}, link), aboutImport(imported));
  put(figure, hint("A large log can take some minutes. Training goes on if you leave this page."));
  try {
    const trained = await firstClone(job.id, (text) => put(problem, text));
    tick(trained.clone ? `The first clone has learnt ${counted(trained.clone.trained_on, "example")}` : "With no decisions to learn, the first clone waits for the donor");
    put(figure, trained.log ? logFigure(trained.log, trained) : hint("No row with a decision is held back, so nothing measures the clone yet."));
    link.classList.add("primary");
  } catch (error) {
    put(problem, error.message);
    put(figure);
    byId("progress").querySelector("[aria-current]").removeAttribute("aria-current");
  }
}

/** Shows the progress in place of `origin`. If it throws, there is no job, and `origin` is back. */
export async function create(description, rows, origin) {
  await requireUnchanged(rows.file);
  const job = await call("POST", "/v1/jobs", description);
  const [list, outcome, done] = [h("div", { role: "status" }), h("div", { class: "stack" }), []];
  const draw = redrawing(list, steps);
  const tick = (words) => done.push(words) && draw(done);
  const showProgress = (shown) => ([origin.hidden, byId("progress").hidden] = [shown, !shown]);
  put(byId("progress"), h("h2", {}, job.name), list, outcome);
  tick("The job is made");
  showProgress(true);
  byId("progress").focus();
  try {
    const imported = await importRows(job, rows);
    history.replaceState(null, "", `/jobs/${job.id}`); // A reload now leads on, and not back to the start.
    tick(importInWords(imported));
    follow(job, imported, tick, outcome);
  } catch (error) {
    showProgress(false);
    throw error;
  }
}
