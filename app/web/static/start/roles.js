// The roles that a person gives to columns, and the options of a proposal that say the same.

export const ROLES = [["input", "Input"], ["ignored", "Ignored"], ["decision", "Decision"], ["further", "Further decision"]];
export const DECISION = "columns.label";
const PREFIX = "roles.";
const IN_WORDS = { input: "is an input", ignored: "is ignored", decision: "is the decision", further: "is decided too" };

export const decisionsOf = (table) => table.columns.filter(({ role }) => role === "decision");

export function giveRole(corrections, title, role) {
  const option = PREFIX + title;
  corrections.set(option, { option, value: role, words: `${title} ${IN_WORDS[role]}`, group: role === "decision" && DECISION });
}

export function chooseDecision(corrections, title) {
  corrections.set(DECISION, { option: DECISION, value: title, words: `${title} ${IN_WORDS.decision}`, group: DECISION });
}

/**
 * By title. They are worked out afresh from all corrections, as arrow keys pass through every item of
 * a menu: a column that was the decision for a moment must not take that role from another for good.
 */
export function givenRoles(corrections, guessed = []) {
  const others = new Map();
  let decisions = guessed;
  for (const { option, value } of corrections.all) {
    if (option === DECISION) decisions = value ? [value] : [];
    if (!option.startsWith(PREFIX)) continue;
    const title = option.slice(PREFIX.length);
    decisions = value === "decision" ? [title] : decisions.filter((other) => other !== title);
    if (value !== "decision") others.set(title, value);
  }
  const main = decisions.map((title) => [title, "decision"]);
  return new Map([...main, ...[...others].filter(([title]) => !decisions.includes(title))]);
}

/** `guessed` are the titles that the service took for the decisions when it was left to choose. */
export function proposalOptions(corrections, guessed) {
  const roles = [...givenRoles(corrections, guessed)];
  const having = (...wanted) => roles.filter(([, role]) => wanted.includes(role)).map(([title]) => title);
  const { ignore = [], inputs = [], ...rest } = corrections.options;
  const options = { ...rest, roles: null, columns: null, ignore: [...ignore, ...having("ignored")], inputs: [...inputs, ...having("input")] };
  const decisions = having("decision", "further");
  const isChosen = corrections.all.some(({ option, group }) => option === DECISION || group === DECISION);
  if (!isChosen && JSON.stringify(decisions) === JSON.stringify(guessed)) return { options, isGuess: true };
  return { options: { ...options, ...(decisions.length > 1 ? { outputs: decisions } : { columns: { label: decisions[0] ?? "" } }) } };
}
