// What the page says in place of a case, and above one.

import { counted } from "../features.js";
import { outlivesPage } from "./storage.js";

const NO_STORAGE = "This browser lets the page store nothing. Close it only while it says “Saved”.";

/** Why no case is on screen. */
export function notice({ feed: { trouble, waiting }, outbox }) {
  if (!trouble) return waiting?.text ?? "Fetching the next case…";
  const unsent = outbox.entries.length;
  if (trouble.isFinal) return unsent ? `${trouble.text} ${counted(unsent, "answer")} could not be sent.` : trouble.text;
  const answers = outlivesPage ? "Your answers are kept on this device." : "Keep this page open until it says “Saved”.";
  return `${trouble.text} ${unsent ? `${answers} ` : ""}The page goes on by itself when it can.`;
}

/** What to know while answering the case on screen. */
export function warning({ feed: { trouble } }) {
  if (trouble) return `${trouble.text} Your answers are kept on this device, and sent when it is back.`;
  return outlivesPage ? "" : NO_STORAGE;
}
