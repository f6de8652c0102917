// Gives each class a number to type, and reads typed digits as a class.

const LONGEST_MENTION = 3;

const withoutZeros = (digits) => digits.replace(/^0+(?=\d)/, "");
const mentionsIn = (name) => (name.replace(/(\d)[.,]0+$/, "$1").match(/\d+/g) ?? []).map(withoutZeros);
const isWhole = (name) => /^\d+$/.test(name);

/** A Map of class to number. A class keeps its `earlier` one, unless another is named just that. */
export function numberClasses(classes, earlier) {
  const numbers = new Map(classes.filter(isWhole).map((name) => [name, name]));
  const taken = new Set([...numbers.values()].map(withoutZeros));
  const mentioned = classes.flatMap(mentionsIn);

  function offer(numberFor) {
    for (const name of classes) {
      const number = numbers.has(name) ? undefined : numberFor(name);
      if (number === undefined || taken.has(number)) continue;
      numbers.set(name, number);
      taken.add(number);
    }
  }
  function onlyMention(name) {
    const [number, ...others] = mentionsIn(name);
    const unique = mentioned.indexOf(number) === mentioned.lastIndexOf(number);
    return !others.length && unique && number?.length <= LONGEST_MENTION ? number : undefined;
  }
  function lowestFree() {
    let number = 1;
    while (taken.has(String(number)) || mentioned.includes(String(number))) number += 1;
    return String(number);
  }

  offer((name) => (/^\d+[.,]0+$/.test(name) ? mentionsIn(name)[0] : undefined));
  offer((name) => earlier.get(name));
  offer(onlyMention); // "grade 3"
  offer(lowestFree);
  return numbers;
}

/** If other numbers begin like this one, zeros in front end it without Enter: 01, 2, 3 … 12. */
function padded(number, numbers) {
  const all = [...numbers.values()];
  if (all.some((other) => other.startsWith("0"))) return number;
  const width = Math.max(...all.filter((other) => other.startsWith(number)).map((other) => other.length));
  return number.padStart(width, "0");
}

/** What the class's button shows. */
export const keyOf = (name, numbers) => (isWhole(name) ? name : padded(numbers.get(name), numbers));

/** Whether no further digit could lead to a class. */
export function isComplete(digits, numbers) {
  const spellings = [...numbers.values()].flatMap((number) => [number, padded(number, numbers)]);
  return !spellings.some((spelling) => spelling !== digits && spelling.startsWith(digits));
}

export function classOf(digits, numbers) {
  const exact = [...numbers].find(([, number]) => number === digits);
  return (exact ?? [...numbers].find(([, number]) => withoutZeros(number) === withoutZeros(digits)))?.[0];
}
