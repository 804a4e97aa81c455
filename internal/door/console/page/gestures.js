// The owner's hands during a take-over: pointer, keys and the typing box.
import { part } from "./dom.js";

/**
 * @typedef {{kind: string, pass?: string, session?: string, x?: number, y?: number, deltaY?: number,
 *   text?: string, key?: string}} Order
 */

const screen = part("screen", HTMLCanvasElement);
const frame = part("window", HTMLElement);
const box = part("text", HTMLInputElement);
const zoom = part("zoom", HTMLButtonElement);
const drag = part("drag", HTMLButtonElement);

/** @type {(order: Order) => void} */
let send = () => {};
let start = { x: 0, y: 0 };

/** Starts afresh, zoomed where the whole page would be too small to read. @param {typeof send} sender */
export function sendGesturesTo(sender) {
  send = sender;
  box.value = "";
  setView(innerWidth < screen.width / 2, false);
}

/** Brings a place of the page to the middle of a zoomed picture. */
export function lookAt(place = start) {
  start = place;
  const { x, y } = place.x || place.y ? place : { x: screen.width / 2, y: screen.height / 2 };
  frame.scrollTo(x - frame.clientWidth / 2, y - frame.clientHeight / 2);
}

/** On a zoomed picture a finger either looks around or drags. @param {boolean} zoomed @param {boolean} drags */
function setView(zoomed, drags) {
  zoom.ariaPressed = String(screen.classList.toggle("zoomed", zoomed));
  drag.ariaPressed = String(drags);
  drag.hidden = !zoomed;
  part("pan-hint", HTMLElement).hidden = !screen.classList.toggle("pans", zoomed && !drags);
}

zoom.addEventListener("click", () => {
  setView(zoom.ariaPressed !== "true", false);
  lookAt();
});
drag.addEventListener("click", () => setView(true, drag.ariaPressed !== "true"));

/** Returns a place in the page's own pixels. @param {MouseEvent} event */
function place({ clientX, clientY }) {
  const shown = screen.getBoundingClientRect();
  return {
    x: ((clientX - shown.left) * screen.width) / shown.width,
    y: ((clientY - shown.top) * screen.height) / shown.height,
  };
}

// A press is held back until it is known to be a click, which the worker can
// keep from a login form's button, or else a drag or a long press.
/** @type {{start: PointerEvent, at: {x: number, y: number}, down: boolean, timer: number} | undefined} */
let press;

function putDown() {
  if (!press || press.down) return;
  press.down = true;
  send({ kind: "down", ...press.at });
}

/** @param {PointerEvent} event */
function lift(event) {
  if (!press) return;
  clearTimeout(press.timer);
  if (press.down) send({ kind: "up", ...(event.type === "pointerup" ? place(event) : press.at) });
  else if (event.type === "pointerup") send({ kind: "click", ...press.at });
  press = undefined;
}

screen.addEventListener("pointerdown", (event) => {
  if (event.button !== 0 || press) return;
  screen.setPointerCapture(event.pointerId);
  press = { start: event, at: place(event), down: false, timer: setTimeout(putDown, 700) };
});
screen.addEventListener("pointermove", (event) => {
  if (!press) return;
  const panning = event.pointerType === "touch" && screen.classList.contains("pans");
  if (!panning && Math.hypot(event.x - press.start.x, event.y - press.start.y) > 6) putDown();
  if (press.down) send({ kind: "drag", ...place(event) });
});
screen.addEventListener("pointerup", lift);
screen.addEventListener("pointercancel", lift);
screen.addEventListener("contextmenu", (event) => event.preventDefault());
screen.addEventListener("wheel", (event) => {
  event.preventDefault();
  const lineHeight = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32;
  send({ kind: "scroll", ...place(event), deltaY: event.deltaY * lineHeight });
});

// Shift+Tab is left to the console, so that a keyboard can leave the picture.
screen.addEventListener("keydown", (event) => {
  const { key } = event;
  if (event.metaKey || (event.ctrlKey && !event.altKey) || (key === "Tab" && event.shiftKey)) return;
  if ([...key].length === 1) send({ kind: "text", text: key });
  else if (/^(Enter|Tab|Backspace|Delete|Escape|Home|End|Arrow|Page)/.test(key)) send({ kind: "key", key });
  else return;
  event.preventDefault();
});
document.addEventListener("paste", (event) => {
  const text = event.clipboardData?.getData("text").trim().slice(0, 1000);
  if (text && document.activeElement === screen) send({ kind: "text", text });
});

/** Sends what waits in the typing box before the order that follows it. @param {Order} [order] */
function typeThen(order) {
  if (box.value) send({ kind: "text", text: box.value });
  box.value = "";
  if (order) send(order);
}

part("keys", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  typeThen({ kind: "key", key: "Enter" });
});
part("keys", HTMLFormElement).addEventListener("click", ({ target }) => {
  const { key, scroll } = target instanceof HTMLElement ? target.dataset : {};
  if (key) typeThen({ kind: "key", key });
  if (scroll) send({ kind: "scroll", x: screen.width / 2, y: screen.height / 2, deltaY: Number(scroll) });
});
part("type", HTMLElement).addEventListener("click", () => typeThen());
part("done", HTMLElement).addEventListener("click", () => typeThen({ kind: "done" }));
