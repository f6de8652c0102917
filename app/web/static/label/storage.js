// What the page keeps in the browser. Where the browser forbids that, it lasts as long as the page.

function browserStorage() {
  try {
    return localStorage;
  } catch {
    return null;
  }
}

function memory() {
  const items = new Map();
  return { getItem: (key) => items.get(key) ?? null, setItem: (key, text) => items.set(key, text) };
}

export const outlivesPage = Boolean(browserStorage());
const storage = browserStorage() ?? memory();

/** Gives null if there is nothing. */
export const read = (key) => JSON.parse(storage.getItem(key));

/** Throws if the storage is full. */
export const write = (key, value) => storage.setItem(key, JSON.stringify(value));

/** For what may be lost without losing an answer. */
export function keep(key, value) {
  try {
    write(key, value);
  } catch {
    // The storage is full, which the next answer reports.
  }
}
