// Site storage, for remembered sessions.
import { readDatabases, restoreDatabase } from "./databases.js";

/** @typedef {{origin: string, local: Record<string, string>, session: Record<string, string>, databases?: string[]}} Stored */

/** @returns {Promise<Stored>} */
export async function readStorage() {
  return {
    origin: self.origin,
    local: { ...localStorage },
    session: { ...sessionStorage },
    databases: await readDatabases(),
  };
}

/** Runs before the page's own scripts, and leaves alone what they have stored since. @param {Stored[]} kept */
export function restoreStorage(kept) {
  const stored = kept.find(({ origin }) => origin === self.origin);
  for (const database of stored?.databases ?? []) restoreDatabase(database);
  if (!stored || localStorage.length || sessionStorage.length) return;
  for (const [key, value] of Object.entries(stored.local)) localStorage.setItem(key, value);
  for (const [key, value] of Object.entries(stored.session)) sessionStorage.setItem(key, value);
}

export function clearSessionStorage() {
  sessionStorage.clear();
}
