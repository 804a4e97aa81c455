// Reads the whole document as one flat string.
import { suspects } from "./hosts.js";
import { newTrees } from "./listeners.js";
import { animating } from "./motion.js";
import { captured, focused, hadScript, watch } from "./state.js";
import { Tape } from "./tape.js";
import { walk } from "./walk.js";

// Geometry and colour serve the login, which is decided near the top of a page.
const mostMeasured = 1500;
// Asking a look for generated content takes as long as reading three elements.
const mostProbed = 1500;

/**
 * @typedef {{start: number, end: number, subject: number}} Line
 * @typedef {Record<"elements" | "::before" | "::after", Map<Element, number>> & {lines: Map<Text, Line[]>}} Subjects
 * The numbers by which the marks of a scene name their nodes.
 */

/** @typedef {{boxes?: boolean, guessListeners?: boolean, subjects?: Subjects, login: boolean, probeAll: boolean, maxNodes: number, maxDepth: number, maxText: number}} CaptureOptions */

/**
 * What the elements of one walk share.
 * @typedef {object} Reading
 * @property {CaptureOptions} options
 * @property {Tape} tape
 * @property {import("./sight.js").Layers} layers
 * @property {Map<Element | null, number>} numbered how far each list has counted
 * @property {Element | null} active
 * @property {boolean} scripted
 * @property {number} measures how many are left
 * @property {number} probes how many are left
 */

/** @type {Set<string>} */
const reportedStorage = new Set();

/** Returns "" if the page is past a limit. @param {CaptureOptions} options */
export function capture(options) {
  const tape = new Tape(options.maxText);
  /** @type {Reading} */
  const reading = {
    options,
    tape,
    layers: new Map(),
    numbered: new Map(),
    active: focused(),
    scripted: hadScript(),
    measures: mostMeasured,
    probes: options.login ? 0 : mostProbed,
  };
  captured.length = 0;
  watch(document);
  tape.put("U", location.href);
  tape.put("O", self.origin);
  tape.put("N", document.title);
  if (options.boxes) tape.mark(`W${Math.round(scrollX)},${Math.round(scrollY)}`);
  if (document.documentElement) walk(reading, document.documentElement, 0, "auto", {}, 0);
  for (const [name, value] of storedValues()) {
    if (reportedStorage.has(value)) continue;
    reportedStorage.add(value);
    tape.put("K", name);
    tape.put("", value);
  }
  if (animating()) tape.mark("M");
  if (reading.scripted) tape.mark("J");
  if (!options.login && reading.scripted && newTrees.length) tape.mark("H");
  if (suspects.length) tape.mark("?");
  return tape.whole();
}

/** @returns {[string, string][]} */
function storedValues() {
  try {
    return [...Object.entries(localStorage), ...Object.entries(sessionStorage)];
  } catch {
    return []; // an opaque origin has no storage
  }
}
