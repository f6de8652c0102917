// Draws the desk, and takes an answer only to a case that the labeller has had the chance to see.

import { byId, put } from "../dom.js";
import { isNumber } from "../features.js";
import { inWords } from "./answers.js";
import { caseInWords, drawCase } from "./case.js";
import { ChoicePad } from "./choice_pad.js";
import { fit, isSeenToEnd, scrollOn, startAtTop } from "./fit.js";
import { drawHelp, ensureInstructionsShown } from "./help.js";
import { markShortcuts } from "./keys.js";
import { notice, warning } from "./notices.js";
import { OutputsPad } from "./outputs_pad.js";
import { GLANCE_MS, SURPRISE_MS, endPause, isPaused, markButtons, pause } from "./pause.js";
import { drawProgress, drawSaving } from "./standing.js";
import { speak } from "./voice.js";

const UNSEEN = "Not answered yet: see the rest of the case first, then answer again.";

/** Text that stays the same is left alone, as a screen reader may be reading it. */
function setText(id, text) {
  if (byId(id).textContent !== text) put(byId(id), text);
}

const messagesOnScreen = () => byId("messages").textContent.trim();
const placeOfAnswers = () => JSON.stringify(byId("answer").getBoundingClientRect());

/** A new message comes into view. If the buttons have moved, a finger may be on its way to where they were. */
function makeWayForMessages(before) {
  if (messagesOnScreen().length > before.messages.length) scrollTo(0, 0);
  if (placeOfAnswers() !== before.place) pause(SURPRISE_MS);
}

/** For a page that has no desk yet. */
export function drawNotice(text) {
  setText("notice", text);
  speak({ subject: text });
}

export class Screen {
  /**
   * Where an answer is entered: a ChoicePad or an OutputsPad. Each has
   * - `learn(sheet)`, which gives any news for the labeller, and `show(query, earlierAnswer)`;
   * - `begin()` for another case, and `snapshot()`, which gives the way back to what is entered now;
   * - `takesAsTyping(event)` and `press(key, event)`, which give whether the key was theirs;
   * - `isHalfPicked`, and if that can be true `stepBack()`;
   * - the texts `prompt`, for an entry that is half made, and `again`, for a correction.
   */
  pad;
  #shownId = null;
  #wasTooSoon = false; // An answer came before the end of the case was in view.

  constructor(desk) {
    this.desk = desk;
    const { sheet } = desk.feed;
    const { outputs = [] } = sheet;
    const Pad = outputs.length > 1 || outputs.some(isNumber) ? OutputsPad : ChoicePad;
    this.pad = new Pad(sheet, { give: (decision) => this.give(decision), redraw: () => this.draw() });
    this.learn(sheet);
  }

  learn(sheet) {
    const news = this.pad.learn(sheet);
    if (news) this.desk.announce(news);
  }

  /** Draws, whether or not the answer is taken. */
  give(decision) {
    if (!this.desk.shown || isPaused()) return this.draw();
    if (isSeenToEnd()) return this.desk.answer(decision);
    this.#wasTooSoon = true;
    this.draw();
    scrollOn();
    pause(GLANCE_MS);
  }

  undo({ byKey }) {
    const { desk, pad } = this;
    if (desk.shown && pad.isHalfPicked) return pad.stepBack();
    if (!desk.previous) return;
    const wasPaused = isPaused();
    desk.turnTo(desk.previous);
    // The case has been seen before, and a key cannot land on whatever moved under it.
    if (byKey && !wasPaused) endPause();
  }

  draw() {
    const { desk } = this;
    const { shown, feed: { sheet } } = desk;
    const isAnother = (shown?.id ?? null) !== this.#shownId;
    this.#shownId = shown?.id ?? null;
    const before = { messages: messagesOnScreen(), place: placeOfAnswers() };
    for (const id of ["reading", "answer", "note"]) byId(id).hidden = !shown;
    byId("between-cases").hidden = Boolean(shown);
    if (shown) this.#drawWork(isAnother);
    else this.#drawWait();
    drawProgress(sheet, { hasCase: Boolean(shown) });
    drawHelp(sheet);
    this.#drawMessages();
    this.#drawWayBack();
    markShortcuts();
    markButtons();
    fit([messagesOnScreen(), Boolean(shown), Boolean(desk.revisited), sheet.description]);
    if (messagesOnScreen() !== before.messages && !isAnother) makeWayForMessages(before);
    if (shown) ensureInstructionsShown(sheet);
    this.#speak();
  }

  #drawMessages() {
    const { desk } = this;
    drawSaving(desk.outbox, desk.feed.sheet);
    setText("warning", desk.shown ? warning(desk) : "");
    setText("news", desk.news);
  }

  #drawWork(isAnother) {
    const { shown, revisited, number, previous, note, feed: { sheet } } = this.desk;
    const remark = revisited ? "Answered before" : this.#lastAnswer;
    if (isAnother) this.#beginCase(); // First: after a change, scrolling and focusing would each cost a layout.
    drawCase({ number, remark, query: shown, last: revisited ? null : previous?.query }, sheet.features);
    this.pad.show(shown, revisited?.answer);
    setText("question", this.#prompt || "What is your decision?");
    if (byId("why").value !== note) byId("why").value = note;
  }

  /** Whatever brought another case, it comes into view, and nothing begun on the last carries over. */
  #beginCase() {
    startAtTop();
    this.#wasTooSoon = false;
    // On a focused button, Space and Enter would answer again. From the question, Tab leads to the answers.
    if (document.activeElement !== byId("why")) byId("question").focus({ preventScroll: true });
    this.pad.begin();
    pause(GLANCE_MS);
  }

  #drawWait() {
    setText("notice", notice(this.desk));
    // Cases that went to a colleague come back only to someone who is there.
    const { waiting, trouble, isChecking } = this.desk.feed;
    byId("check").hidden = waiting?.code !== "held" || Boolean(trouble);
    setText("check", isChecking ? "Checking…" : "Check again");
  }

  #drawWayBack() {
    const { shown, revisited, previous } = this.desk;
    // Beside a case the button keeps its place, so that the others do not move when it is first needed.
    byId("undo").hidden = !shown && !previous;
    byId("undo").disabled = !previous && !this.pad.isHalfPicked;
    byId("keep").hidden = !(shown && revisited);
    setText("last", shown ? "" : this.#lastAnswer);
  }

  #speak() {
    const { desk } = this;
    speak({
      news: desk.news,
      warning: byId("warning").textContent,
      subject: desk.shown ? caseInWords(desk.number, desk.feed.sheet.features, desk.shown) : notice(desk),
      prompt: desk.shown && this.#prompt,
    });
  }

  get #lastAnswer() {
    const { previous, feed } = this.desk;
    return previous ? `Last answer: ${inWords(previous.answer, feed.sheet)}` : "";
  }

  /** What stands in place of the usual question, if anything. */
  get #prompt() {
    const { revisited, feed } = this.desk;
    if (this.pad.prompt) return this.pad.prompt;
    if (this.#wasTooSoon) return UNSEEN;
    return revisited ? `You answered "${inWords(revisited.answer, feed.sheet)}". ${this.pad.again}` : "";
  }
}
