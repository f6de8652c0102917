// An answer as the page sends it: a `label`, `probabilities`, `outputs` or a `skip`, and perhaps a `note`.

import { call, jobPath } from "../api.js";
import { outputsInWords } from "../outputs.js";

export const SKIPS = { unsure: "Can't tell", impossible: "Can't exist" };

export function inWords({ label, probabilities, outputs, skip }, sheet) {
  if (outputs) return outputsInWords(sheet.outputs, outputs);
  return label ?? SKIPS[skip] ?? `between ${Object.keys(probabilities).join(" and ")}`;
}

export const betweenClasses = (names) => ({
  probabilities: Object.fromEntries(names.map((name) => [name, 1 / names.length])),
});

const decision = ({ label, probabilities = {}, outputs = {}, skip }) =>
  JSON.stringify([label, skip, Object.keys(probabilities).sort(), Object.keys(outputs).sort().map((name) => outputs[name])]);

/** Whether the stored answer says all that the given one does. */
export const covers = (stored, given) => decision(stored) === decision(given) && (!given.note || given.note === stored.note);

/** This person's answer as the service has it, or null if it has none. */
export async function storedAnswer(queryId) {
  try {
    const { label, between, outputs, skip, note } = await call("GET", `${jobPath}/queries/${queryId}/answer`, null, 15);
    if (skip) return skip in SKIPS ? { skip, note } : null;
    if (outputs) return { outputs, note };
    return between ? { ...betweenClasses(between), note } : { label, note };
  } catch (error) {
    if (error.passing || error.status === 401) throw error;
    return null;
  }
}
