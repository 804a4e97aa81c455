// What no script can see into by itself: closed shadow roots and frames. The executor hands them over.
import { closedRoots, frameIDs } from "./state.js";

/** @type {WeakSet<Element>} */
const probed = new WeakSet();
/** @type {Element[]} Elements that may hide a closed shadow root. */
export const suspects = [];

/**
 * No script can see a closed shadow root, so each likely host is asked about
 * once: a custom element, or an empty box that still takes up room.
 * @param {Element} node
 * @param {boolean} probeAll
 */
export function mayHideRoot(node, probeAll) {
  if (probeAll) return suspects.length < 5000;
  const likely = node.localName.includes("-") && node.matches(":defined");
  if ((!likely && node.hasChildNodes()) || probed.has(node)) return false;
  if (!likely && node.getBoundingClientRect().height < 8) return false;
  probed.add(node);
  return true;
}

export function takeSuspects() {
  return suspects.splice(0);
}

/** @param {ShadowRoot} root */
export function adoptRoot(root) {
  closedRoots.set(root.host, root);
}

/** @param {Element} element @param {string} frameID */
export function adoptFrame(element, frameID) {
  frameIDs.set(element, frameID);
}
