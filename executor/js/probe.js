// Questions that the login loop asks when the page alone does not settle it.

/** @param {Document} page */
function wordsOf(page) {
  const body = page.body.cloneNode(true);
  if (body instanceof Element) for (const code of body.querySelectorAll("script, style, noscript")) code.remove();
  return (body.textContent ?? "").replace(/[\s\d]+/g, " ").trim();
}

/**
 * Asks for this address again as a stranger would, with no cookies.
 * @returns {Promise<"protected" | "public" | "">}
 */
export async function strangersView() {
  try {
    const signal = AbortSignal.timeout(3000);
    const headers = { Accept: "text/html" };
    const reply = await fetch(location.href, { credentials: "omit", redirect: "manual", cache: "no-store", headers, signal });
    if (reply.type === "opaqueredirect" || reply.status === 401 || reply.status === 403) return "protected";
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    const asksPassword = "input[type=password]";
    if (page.querySelector(asksPassword) && !document.querySelector(asksPassword)) return "protected";
    return wordsOf(page) === wordsOf(document) ? "public" : "";
  } catch {
    return ""; // the page's own policy may forbid the request
  }
}

/** Returns where a consent form says that it sends the browser back to. */
export function returnAddresses() {
  return Array.from(document.querySelectorAll("input[name=redirect_uri]"), (input) => input.getAttribute("value") ?? "");
}
