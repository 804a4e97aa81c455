// Tells whether a page has finished reacting to an action.
import { animating, motions } from "./motion.js";
import { focused, notices, plain, watch } from "./state.js";

// A document numbers the timers, frame requests and idle callbacks of all its
// worlds together. So the next numbers show what the page has put off until
// later, with no hook that it could see.
const own = { timers: 0, idleCalls: 0, frames: 0 };
const before = { ...own };
// Asking for a frame's number uses up the frame that an action's effects would be drawn in, so the last answer serves.
let framesLastSeen = 0;
/** @type {WeakSet<Animation> | undefined} Those that ran before the action, if this document saw it. */
let ornaments;

// Scrolling and a lone move of the pointer are announced at the start of a frame, so their effects are drawn in it.
let drawnAlready = false;

/** @type {Promise<number> | undefined} The frame after loading or the last input, with the count of notices at its start. */
let followingFrame;

const inputEvents = [
  "pointerup",
  "click",
  "drop",
  "dragend",
  "keydown",
  "keyup",
  "input",
  "change",
  "focusin",
  "focusout",
];

const idle = () => {};

const timersSet = () => setTimeout(idle) - ++own.timers;
const idleCallsMade = () => requestIdleCallback(idle) - ++own.idleCalls;

function hasPutOff() {
  framesLastSeen = requestAnimationFrame(idle) - ++own.frames;
  return framesLastSeen !== before.frames || timerWasSet() || idleCallsMade() !== before.idleCalls;
}

/** Notes the page's state just before an action. @param {boolean} onlyPoints */
export function beforeAction(onlyPoints) {
  [drawnAlready, followingFrame] = [onlyPoints, undefined];
  for (const type of inputEvents) addEventListener(type, followInput, true);
  Object.assign(before, { timers: timersSet(), idleCalls: idleCallsMade(), frames: framesLastSeen });
  ornaments = new WeakSet(document.getAnimations());
}

/** Reports whether the page has set a timer since the action began. */
export function timerWasSet() {
  return timersSet() !== before.timers;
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
  own.frames++;
  own.timers++;
  return new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, 100);
  });
}

// A page at rest draws at once, and that frame would be over by the time that the executor asks for one.
async function watchFromNextFrame() {
  await nextFrame();
  watch(document);
  return notices;
}

export function followLoading() {
  followingFrame = watchFromNextFrame();
}

function followInput() {
  followingFrame = allTasks().then(watchFromNextFrame);
}

/** A background task waits for all others, however they chain. @returns {Promise<void>} */
function allTasks() {
  return Reflect.get(globalThis, "scheduler").postTask(idle, { priority: "background" });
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
  if (hasPutOff() || !alone || animating()) return "more";
  if (!drawnAlready && (await followingFrame) !== notices) await nextFrame();
  drawnAlready = false;
  await allTasks();
  return !hasPutOff() && document.readyState === "complete" ? "nothing" : "more";
}

/**
 * Reports whether something small has begun to turn or bounce without end, as spinners do.
 * One that came with the document, or was there before the action, may be an ornament.
 */
export function spinning() {
  const [visit] = performance.getEntriesByType("navigation");
  const firstDrawn = visit instanceof PerformanceNavigationTiming ? visit.domInteractive + 100 : 0;
  return motions().some(({ animation, target, end, changes }) => {
    if (end !== Infinity) return false;
    if (ornaments ? ornaments.has(animation) : Number(animation.startTime ?? performance.now()) < firstDrawn)
      return false;
    // The height as laid out: the box around a thing that turns grows and shrinks.
    if (plain(target).clientHeight > 200) return false;
    return plain(target).checkVisibility({ visibilityProperty: true }) && changes(/transform|rotate|strokeDash/);
  });
}
