// Tells whether a drag or a turn of the wheel has changed anything.
import { nextFrame } from "./reaction.js";
import { elementOf, plain } from "./state.js";

const effectEvents = ["scroll", "input", "drop"];
let effectSeen = false;
let effectEventCount = 0;
/** @type {Map<Element, Map<string, string>>} The attributes that have changed, as they were at first. */
const firstAttributes = new Map();

const effects = new MutationObserver((records) => {
  for (const { target, attributeName, oldValue } of records) {
    if (attributeName && target instanceof Element) {
      const first = firstAttributes.get(target) ?? new Map();
      if (!first.has(attributeName)) firstAttributes.set(target, first.set(attributeName, oldValue ?? ""));
    } else effectSeen = true;
  }
});

function noteEffect() {
  effectEventCount++;
  effectSeen = true;
}

/** @param {number | null} id the element that is acted on */
export function watchEffects(id) {
  const element = id !== null && elementOf(id);
  // Nothing shows what becomes of a canvas, or inside a frame or a shadow tree.
  const unseen = "canvas, iframe";
  effectSeen = element
    ? plain(element).matches(`${unseen}, :has(${unseen})`) || !document.contains(element)
    : document.querySelector(unseen) !== null;
  effects.observe(document, { subtree: true, childList: true, characterData: true, attributeOldValue: true });
  for (const type of effectEvents) addEventListener(type, noteEffect, true);
}

/** Resolves once a frame has passed without scrolling. */
export async function scrollingEnds() {
  await nextFrame();
  for (let seen = -1, frames = 0; seen !== effectEventCount && frames < 12; frames++) {
    seen = effectEventCount;
    await nextFrame();
  }
}

/** @param {boolean} selecting a selection counts */
export function hadNoEffect(selecting) {
  const altered = [...firstAttributes].some(([element, first]) =>
    [...first].some(([name, value]) => name !== "draggable" && (plain(element).getAttribute(name) ?? "") !== value),
  );
  effects.disconnect();
  firstAttributes.clear();
  for (const type of effectEvents) removeEventListener(type, noteEffect, true);
  return !(effectSeen || altered || (selecting && getSelection()?.type === "Range"));
}
