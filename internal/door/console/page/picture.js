// A picture of a session's page, under the origin that the browser vouches for.
import { setText } from "./dom.js";

/** @param {HTMLElement} browser @param {string} origin @param {string} trust @param {string} tone */
function showOrigin(browser, origin, trust, tone) {
  const [tag, address] = browser.querySelectorAll(".bar > .tag, .bar > code");
  tag.className = `tag ${tone}`;
  setText(tag, trust);
  setText(address, origin);
}

/** @param {HTMLElement} browser @param {string} why */
export function blank(browser, why) {
  browser.querySelector("canvas")?.getContext("2d")?.reset();
  showOrigin(browser, "", why, "");
}

/**
 * The origin changes in the same step as its picture.
 * @param {HTMLElement} browser
 * @param {import("./worker.js").Report} report
 * @param {() => boolean} stillWanted
 */
export async function draw(browser, { jpeg, origin = "", approved }, stillWanted) {
  if (!jpeg) return;
  const picture = new Image();
  picture.src = `data:image/jpeg;base64,${jpeg}`;
  await picture.decode();
  const canvas = browser.querySelector("canvas");
  if (!canvas || !stillWanted()) return;
  Object.assign(canvas, { width: picture.width, height: picture.height }).getContext("2d")?.drawImage(picture, 0, 0);
  showOrigin(browser, origin, approved ? "approved" : "not approved", approved ? "good" : "bad");
}
