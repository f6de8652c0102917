// From a file of past decisions to a job: choose it, see how it was read, correct that, and create.

import { checkSignIn } from "../api.js";
import { asSentence, byId, h, put, redrawing } from "../dom.js";
import { counted } from "../features.js";
import { Corrections, isOfRow } from "../files/corrections.js";
import { notesList } from "../files/findings.js";
import { formatFields } from "../files/format.js";
import { newestOnly } from "../files/newest.js";
import { questions } from "../files/questions.js";
import { fileButton, takeDrops, upload } from "../files/upload.js";
import { clearProblems } from "../forms.js";
import { create } from "./creation.js";
import { creationForm } from "./creation_form.js";
import { editInFullForm } from "./full_form.js";
import { grid } from "./grid.js";
import { DECISION, decisionsOf, proposalOptions } from "./roles.js";
import { summary } from "./summary.js";

const corrections = new Corrections();
const format = formatFields(corrections);
const asked = questions(corrections);
const tableView = grid(corrections);
const views = [summary(corrections, tableView.showOddRows), tableView];
const notes = h("section", { class: "card stack", "aria-label": "Notes" });
const drawNotes = redrawing(notes, (list) => [h("h2", {}, "Notes"), notesList(list)]);
const picker = fileButton("Choose a file", choose, { kind: "primary" });
const reading = newestOnly(propose, show, refuse);
const creation = creationForm(proceed);

let file;
let guessed = [];
let proposal; // Of the file with every correction so far; undefined while there is none.

const nameFrom = ({ name }) => name.replace(/(.)\.\w+$/, "$1").replaceAll("_", " ").trim().slice(0, 200);

function choose(chosen) {
  const isAgain = chosen.name === file?.name;
  creation.suggestName(nameFrom(chosen));
  file = chosen;
  byId("source").classList.remove("empty");
  picker.classList.remove("primary");
  picker.firstChild.textContent = "Choose a file again";
  put(byId("file-name"), file.name);
  byId("format").hidden = false;
  if (!isAgain) {
    byId("proposed").hidden = true;
    guessed = [];
    format.show();
    asked.show();
  }
  corrections.forget(isAgain ? isOfRow : undefined); // In a mended file, rows may have moved.
}

function show({ reply, isGuess }) {
  proposal = reply;
  if (isGuess) guessed = decisionsOf(proposal.table).map(({ title }) => title);
  byId("review").classList.remove("reading");
  for (const view of views) view.show(proposal);
  format.show(proposal.table);
  asked.show(proposal.choices.filter(({ option }) => option !== DECISION)); // The summary asks that one.
  drawNotes(proposal.notes);
  notes.hidden = !proposal.notes.length;
  byId("proposed").hidden = false;
  put(byId("file-status"), `Read as ${counted(proposal.rows, "row")} of ${counted(proposal.table.columns.length, "column")}. Nothing is stored yet.`);
}

function refuse(error) {
  const choices = error.reply?.choices ?? [];
  byId("review").classList.remove("reading");
  asked.show(choices, { refused: true });
  put(byId("file-status"), byId("proposed").hidden ? "It could not be read." : "The table below is from before this.");
  put(byId("refusal"), asSentence(error.message));
  byId("format").open ||= error.status === 422 && !choices.length && byId("proposed").hidden;
  byId("refusal").scrollIntoView({ block: "nearest" });
}

async function propose() {
  const { options, isGuess } = proposalOptions(corrections, guessed);
  return { reply: await upload("/v1/proposals", file, options), isGuess };
}

function readAgain() {
  byId("review").classList.add("reading");
  proposal = undefined;
  put(byId("file-status"), "Reading…");
  put(byId("refusal"));
  clearProblems(creation.node);
  reading.again();
}

async function proceed({ name, donor, holdBack }, toFullForm) {
  await reading.settled();
  if (!proposal) throw new Error("The file cannot be read in this way; see the message at the top.");
  const { features, classes, outputs, table } = proposal;
  const description = { name, donor, features, ...(outputs ? { outputs } : { classes }) };
  const rows = { file, reading: proposal.reading, holdBack };
  if (toFullForm) return editInFullForm(description, rows, table);
  if (!decisionsOf(table).length) throw new Error("Choose the decision column first. If the file has none, name the classes in the full form.");
  return create(description, rows, byId("review"));
}

corrections.onChange(readAgain);
byId("picker").append(picker);
byId("refusal").after(asked.node, corrections.node);
byId("format").append(format.node);
byId("proposed").append(...views.map(({ node }) => node), notes, creation.node);
takeDrops(document.documentElement, (dropped) => byId("review").hidden || choose(dropped));

// Nothing is offered before the sign-in, which would lose it. Any other failure shows with the first file.
byId("review").hidden = await checkSignIn().then(() => false, (error) => error.status === 401);
