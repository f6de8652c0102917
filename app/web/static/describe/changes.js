// What a person has changed in a job, as the body of the request that changes nothing else.

import { isSame } from "./merge.js";

/** A field that was left alone goes back as it came: the form drops line breaks, and rounds shares. */
function withUntouched(stored, before, after) {
  const isUntouched = (field) => after[field] !== undefined && isSame(after[field], before[field]);
  return Object.fromEntries(Object.keys(after).map((field) => [field, isUntouched(field) ? stored[field] : after[field]]));
}

/** `before` and `after` are what the form read when it showed `job`, and what it reads now. */
export function changesTo(job, before, after) {
  const changes = Object.fromEntries(Object.entries(after).filter(([part, value]) => !isSame(value, before[part])));
  for (const part of ["features", "outputs"]) {
    changes[part] &&= after[part].map((row, index) => withUntouched(job[part][index], before[part][index], row));
  }
  if (changes.class_descriptions) {
    // A class that is left out would keep its description.
    const emptied = Object.keys(before.class_descriptions).map((name) => [name, ""]);
    changes.class_descriptions = { ...Object.fromEntries(emptied), ...after.class_descriptions };
  }
  return changes;
}

function meaningOf({ features, outputs, classes, constraints, rules }) {
  const undescribed = (rows) => rows?.map((row) => ({ ...row, description: "" }));
  return [undescribed(features), undescribed(outputs), classes, constraints.toSorted(), rules];
}

/** Whether more has changed than the job's name and descriptions. */
export const startsAfresh = (before, after) => !isSame(meaningOf(before), meaningOf(after));
