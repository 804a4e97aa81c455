// What has changed in the vault: secrets that agents kept, by name alone, and rotations.
import { make, part, showList } from "./dom.js";
import { clock, prose, tag } from "./words.js";

/** @import { Kept, Rotation, State } from "./worker.js" */

/** @type {Record<string, string>} */
const states = {
  changing: "the new password is being set",
  proving: "a fresh login is proving which password works",
  rotated: "the new password works, and is in the vault",
  unchanged: "the old password still stands",
  unfinished: "the vault holds both passwords until `keyusher vault rotate` has proved one",
};

/** @param {Kept} kept */
function keptRow({ name, kind, origin, time }) {
  const facts = make("p", "quiet", `${origin} · `, clock(time));
  return make("li", "", make("div", "", make("h3", "", name, tag(kind)), facts));
}

/** @param {Rotation} rotation */
function rotationRow({ name, state, error }) {
  const facts = make("p", "quiet", ...prose(error?.message, states[state]));
  return make("li", "", make("div", "", make("h3", "", name, tag(state)), facts));
}

/** @param {State} state */
export function showVault({ kept = [], rotations = [] }) {
  showList("kept", kept, keptRow);
  showList("rotations", rotations, rotationRow);
  part("kept-section", HTMLElement).hidden = !kept.length;
  part("rotations-section", HTMLElement).hidden = !rotations.length;
}
