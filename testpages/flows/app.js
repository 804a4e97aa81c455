// What the flows' single-page apps have in common.

// biome-ignore-all lint/correctness/noUnusedVariables: the pages call these

/** @typedef {{message?: string, next?: string, token?: string}} Answer */

/** @param {string} selector */
const $ = (selector) => document.querySelector(selector);

/** @param {number} ms */
const after = (ms) => new Promise((done) => setTimeout(done, ms));

/** @param {Record<string, string>} fields */
const pack = (fields) =>
  JSON.stringify(Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, [value]])));

/**
 * @param {string} address
 * @param {Record<string, string>} fields
 * @returns {Promise<Answer>}
 */
async function ask(address, fields) {
  const response = await fetch(address, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: pack(fields),
  });
  return response.json();
}

/** @param {string} message */
function complain(message) {
  $(".note")?.remove();
  document.body.prepend(Object.assign(document.createElement("div"), { className: "note", textContent: message }));
}

/**
 * Sends a step, then loads the next page or shows the site's message.
 * @param {string} address
 * @param {Record<string, string>} fields
 */
async function advance(address, fields) {
  const answer = await ask(address, fields);
  if (answer.next) top.location = new URL(answer.next, document.baseURI).href;
  else complain(answer.message);
}

/**
 * Draws the home page in place, with no navigation.
 * @param {string} token
 */
async function drawHome(token) {
  const response = await fetch("/home", { headers: { Authorization: `Bearer ${token}` }, redirect: "error" });
  document.body.innerHTML = await response.text();
}
