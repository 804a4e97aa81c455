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
  // The fragment stays in the browser, and tells the executor that the request is not the page's.
  const marked = `${address.split("#")[0]}#keyusher`;
  const reply = await fetch(marked, { ...options, redirect: "manual", cache: "no-store" }).catch(() => undefined);
  return reply && (reply.type === "opaqueredirect" || reply.status === 401 || reply.status === 403) ? "refused" : reply;
}

/** @typedef {{refused?: boolean, masked?: boolean, words?: string}} Served */

const maskedField = "input[type=password]";

/** @param {Served} served */
function isShut(served) {
  return !!served.refused || (!!served.masked && !document.querySelector(maskedField));
}

/**
 * Asks for this address again. Its words are undefined if it cannot be read.
 * @param {RequestCredentials} credentials
 * @returns {Promise<Served>}
 */
async function pageAgain(credentials) {
  const reply = await askAgain(location.href, credentials, "text/html");
  if (reply === "refused") return { refused: true };
  try {
    if (!reply) return {};
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    return { masked: !!page.querySelector(maskedField), words: wordsOf(page) };
  } catch {
    return {}; // a policy of trusted types forbids the parser
  }
}

/** @type {Map<string, ReturnType<typeof pageAgain>>} */
const strangersPages = new Map();
/** @type {Map<string, Promise<boolean>>} */
const strangersRefusals = new Map();

/** Starts to ask what a stranger gets, while the page is still loading. */
export function askAhead() {
  strangersPage();
}

function strangersPage() {
  const [address = ""] = location.href.split("#");
  const page = strangersPages.get(address) ?? pageAgain("omit");
  strangersPages.set(address, page);
  return page;
}

/** @param {string} address */
function refusesStrangers(address) {
  const refuses = strangersRefusals.get(address) ?? askAgain(address, "omit", "*/*").then((to) => to === "refused");
  strangersRefusals.set(address, refuses);
  return refuses;
}

/**
 * Says what a stranger, who has no cookies, gets in place of this page.
 * @param {boolean} heldForm whether this very document showed the form, and so was served to a stranger
 * @param {string[]} data addresses that the page's scripts have read since the login
 * @returns {Promise<"closed" | "other" | "open" | "">}
 */
export async function strangersView(heldForm, data) {
  const shut = async () => !heldForm && isShut(await strangersPage());
  const page = strangersPage();
  // One refusal settles it, whatever is still on its way.
  const refusals = [shut(), ...data.map(refusesStrangers)].map(async (refuses) => (await refuses) || Promise.reject());
  if (await Promise.any(refusals).catch(() => false)) return "closed";
  const theirs = await page;
  const shown = wordsOf(document);
  if (theirs.words === shown) return heldForm ? "" : "open";
  // Scripts change a page, so the fair comparison is with what the session is served.
  const own = await pageAgain("same-origin");
  if (isShut(theirs)) return !isShut(own) && own.words !== undefined ? "closed" : "";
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
