// Questions that the login loop asks when the page alone does not settle it.

/** Returns a page's words, less the numbers, which clocks and counters change. @param {Document} page */
function wordsOf(page) {
  const body = page.body?.cloneNode(true);
  if (body instanceof Element) for (const code of body.querySelectorAll("script, style, noscript")) code.remove();
  return (body?.textContent ?? "").replace(/[\s\d]+/g, " ").trim();
}

/**
 * @param {string} address
 * @param {RequestCredentials} credentials
 * @param {string} accepted
 * @returns {Promise<Response | "refused" | undefined>} nothing if the page's policy or the network forbids it
 */
async function askAgain(address, credentials, accepted) {
  const options = { credentials, headers: { Accept: accepted }, signal: AbortSignal.timeout(3000) };
  const reply = await fetch(address, { ...options, redirect: "manual", cache: "no-store" }).catch(() => undefined);
  return reply && (reply.type === "opaqueredirect" || reply.status === 401 || reply.status === 403) ? "refused" : reply;
}

/**
 * Asks for this address again. Its words are undefined if it cannot be read.
 * @param {RequestCredentials} credentials
 * @returns {Promise<{shut: boolean, words?: string}>}
 */
async function pageAgain(credentials) {
  const reply = await askAgain(location.href, credentials, "text/html");
  if (reply === "refused") return { shut: true };
  try {
    if (!reply) return { shut: false };
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    const masked = "input[type=password]";
    return { shut: !!page.querySelector(masked) && !document.querySelector(masked), words: wordsOf(page) };
  } catch {
    return { shut: false }; // a policy of trusted types forbids the parser
  }
}

/**
 * Says what a stranger, who has no cookies, gets in place of this page.
 * @param {boolean} heldForm whether this very document showed the form, and so was served to a stranger
 * @param {string[]} data addresses that the page's scripts have read since the login
 * @returns {Promise<"closed" | "other" | "open" | "">}
 */
export async function strangersView(heldForm, data) {
  const [theirs, ...replies] = await Promise.all([pageAgain("omit"), ...data.map((at) => askAgain(at, "omit", "*/*"))]);
  if (replies.includes("refused") || (theirs.shut && !heldForm)) return "closed";
  const shown = wordsOf(document);
  if (theirs.words === shown) return heldForm ? "" : "open";
  // Scripts change a page, so the fair comparison is with what the session is served.
  const own = await pageAgain("same-origin");
  if (theirs.shut) return !own.shut && own.words !== undefined ? "closed" : "";
  if (theirs.words === undefined || own.words === undefined || heldForm) return "";
  if (theirs.words !== own.words) return "other";
  // An application's empty shell is the same for everyone, and says nothing.
  return theirs.words.length > shown.length / 2 ? "open" : "";
}

/** Returns where a consent form says that it sends the browser back to. */
export function returnAddresses() {
  return Array.from(
    document.querySelectorAll("input[name=redirect_uri]"),
    (input) => input.getAttribute("value") ?? "",
  );
}
