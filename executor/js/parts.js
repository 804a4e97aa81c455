// Hands a long capture over in parts, so that the executor's buffers stay small.
import { capture } from "./capture.js";

const longestPart = 1 << 18;
let unsent = "";

/** Returns a capture, or "+" and its length if it is to be taken with nextPart. @param {string} flat */
export function inParts(flat) {
  unsent = flat.length > longestPart ? flat : "";
  return unsent ? `+${flat.length}` : flat;
}

/** @param {Parameters<typeof capture>[0]} options */
export function captureInParts(options) {
  return inParts(capture(options));
}

export function nextPart() {
  const part = unsent.slice(0, /[\ud800-\udbff]/.test(unsent.charAt(longestPart - 1)) ? longestPart + 1 : longestPart);
  unsent = unsent.slice(part.length);
  return part;
}
