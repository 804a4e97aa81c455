// Site storage, for remembered sessions.

/** @typedef {{origin: string, local: Record<string, string>, session: Record<string, string>}} Stored */

/** @returns {Stored} */
export function readStorage() {
  return { origin: self.origin, local: { ...localStorage }, session: { ...sessionStorage } };
}

/** Runs before the page's own scripts, and leaves alone what they have stored since. @param {Stored[]} kept */
export function restoreStorage(kept) {
  const stored = kept.find(({ origin }) => origin === self.origin);
  if (!stored || localStorage.length || sessionStorage.length) return;
  for (const [key, value] of Object.entries(stored.local)) localStorage.setItem(key, value);
  for (const [key, value] of Object.entries(stored.session)) sessionStorage.setItem(key, value);
}

export function clearStorage() {
  localStorage.clear();
  sessionStorage.clear();
}
