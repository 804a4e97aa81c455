// Tells whether a page has finished reacting to an action.
import { motions } from "./motion.js";
import { focused, plain } from "./state.js";

// A document numbers the timers, frame requests and idle callbacks of all its
// worlds together. So the next numbers show what the page has put off until
// later, with no hook that it could see.
let ownNumbers = 0;
let putOffBefore = 0;
let ownTimers = 0;
let timersBefore = 0;
/** @type {WeakSet<Animation> | undefined} Those that ran before the action, if this document saw it. */
let ornaments;

const idle = () => {};

function timersSet() {
  return setTimeout(idle) - ++ownTimers;
}

function putOff() {
  ownNumbers += 2;
  return timersSet() + requestAnimationFrame(idle) + requestIdleCallback(idle) - ownNumbers;
}

/** Notes the page's state just before an action. */
export function beforeAction() {
  putOffBefore = putOff();
  timersBefore = timersSet();
  ornaments = new WeakSet(document.getAnimations());
}

/** Reports whether the page has set a timer since the action began. */
export function timerWasSet() {
  return timersSet() !== timersBefore;
}

/** Reports whether typing has set a timer, in a field that looks things up. */
export function searchIsDue() {
  const field = focused();
  if (!(field instanceof HTMLInputElement) || !timerWasSet()) return false;
  if (field.closest("[type=search], [role^=search], search, [role=combobox], [aria-autocomplete], [list]")) return true;
  const alone = !field.form && document.querySelectorAll("input:not([type]), [type=text]").length === 1;
  return alone || /search|filter|query/i.test(`${field.name} ${field.id} ${field.placeholder} ${field.ariaLabel}`);
}

/** Resolves with the next frame, which runs the listeners for scrolling and size. A hidden tab draws none. */
export function nextFrame() {
  ownNumbers++;
  ownTimers++;
  return new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, 100);
  });
}

/** Resolves once the tasks that an input event queued have run. */
export function nextTask() {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(true);
    port2.postMessage(0);
  });
}

/**
 * Says what may still come of the last action, or of loading the document.
 * @param {boolean} alone nothing outside this document can be at work for it
 * @returns {Promise<"spinner" | "more" | "nothing">}
 */
export async function reaction(alone) {
  if (spinning()) return "spinner";
  if (!alone || putOff() !== putOffBefore) return "more";
  await nextFrame();
  // A background task waits for all others, however they chain.
  await Reflect.get(globalThis, "scheduler").postTask(() => {}, { priority: "background" });
  return putOff() === putOffBefore && document.readyState === "complete" ? "nothing" : "more";
}

/**
 * Reports whether something small has begun to turn or bounce without end, as spinners do.
 * One that came with the document, or was there before the action, may be an ornament.
 */
function spinning() {
  const [visit] = performance.getEntriesByType("navigation");
  const firstDrawn = visit instanceof PerformanceNavigationTiming ? visit.domInteractive + 100 : 0;
  return motions().some(({ animation, target, end, changes }) => {
    if (end !== Infinity) return false;
    if (ornaments ? ornaments.has(animation) : Number(animation.startTime ?? performance.now()) < firstDrawn)
      return false;
    if (plain(target).getBoundingClientRect().height > 200) return false;
    return plain(target).checkVisibility({ visibilityProperty: true }) && changes(/transform|rotate|strokeDash/);
  });
}
