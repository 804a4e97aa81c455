// Keeps selections, drags and the clipboard from carrying a secret out from under its label.
// The listeners are added before any script of the page runs, so they hear each event first.
import { agents, elementOf, focused, plain } from "./state.js";

/** @type {Element[]} Elements whose own text has a label. */
let labelledTexts = [];
/** @type {Element[]} Fields and editors that hold one. */
let labelledFields = [];
/** @type {"" | "emptied" | "cancelled"} */
let intervention = "";

/** @param {number[]} ids */
function elementsOf(ids) {
  return ids.map(elementOf).filter((element) => element !== false);
}

/** @param {number[]} texts @param {number[]} fields */
export function raiseShield(texts, fields) {
  labelledTexts = elementsOf(texts);
  labelledFields = elementsOf(fields).filter((field) => !(agents.has(field) && field.matches("input, textarea")));
  vetSelection();
}

/** Says what the shield has had to do. */
export function lowerShield() {
  vetSelection();
  const done = intervention;
  [labelledTexts, labelledFields, intervention] = [[], [], ""];
  return done;
}

/** Reports whether a selection reaches into a node. Each shadow tree keeps its own. @param {Node} node @returns {boolean} */
function isSelected(node) {
  const root = node.getRootNode();
  /** @type {Selection | null} */
  const selection = Reflect.get(root, "getSelection")?.call(root);
  if (selection?.rangeCount && !selection.isCollapsed && selection.getRangeAt(0).intersectsNode(node)) return true;
  return root instanceof ShadowRoot && isSelected(root.host);
}

function vetSelection() {
  if (!labelledTexts.length || !hasSelection()) return;
  const holdsSelected = (/** @type {Element} */ element) =>
    [...plain(element).childNodes].some((child) => child instanceof Text && isSelected(child));
  if (!labelledTexts.some(holdsSelected)) return;
  getSelection()?.removeAllRanges();
  intervention ||= "emptied";
}

/** @param {Event} event */
export function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** @param {Event} event */
function vetGesture(event) {
  if (!event.isTrusted) return;
  const path = event.composedPath();
  const field = labelledFields.find((one) => path.includes(one));
  // A caret in the middle of a secret lets a toolbar split it. One line of text has no toolbar.
  if (!field || (field instanceof HTMLInputElement && event.type.endsWith("down"))) return;
  swallow(event);
  intervention = "cancelled";
}

/** Marks a field as the agent's, so that what it drops or pastes there is checked for a guess. @param {Event} event */
function claimReceiver(event) {
  const [receiver] = event.composedPath();
  if (event.isTrusted && receiver instanceof Element && receiver.matches("input, textarea")) agents.add(receiver);
}

/** @type {string[]} What the last paste that was held back had, in each format. */
let clipboard = [];
/** @type {"held" | "peeked" | "allowed"} */
let pastes = "held";

/** @param {ClipboardEvent} event */
function vetPaste(event) {
  const data = event.clipboardData;
  if (!event.isTrusted || !data) return;
  const now = [data.getData("text/plain"), ...data.types.map((type) => data.getData(type))];
  if (pastes === "allowed" && `${now}` === `${clipboard}`) return claimReceiver(event);
  swallow(event);
  clipboard = now;
}

/** Reports whether listeners run at all. A sandboxed page that may run no script runs none of ours. */
export function canListen() {
  let heard = false;
  const probe = new EventTarget();
  probe.addEventListener("probe", () => {
    heard = true;
  });
  return probe.dispatchEvent(new Event("probe")) && heard;
}

/** Says what becomes of a paste, and returns what the last one had: its plain text first. @param {typeof pastes} fate */
export function treatPastes(fate) {
  pastes = fate;
  if (fate === "peeked") clipboard = [];
  return clipboard;
}

/** Puts the agent's text on the clipboard. @param {string} text */
export function writeClipboard(text) {
  const write = (/** @type {ClipboardEvent} */ event) => {
    swallow(event);
    event.clipboardData?.setData("text/plain", text);
  };
  addEventListener("copy", write, true);
  const written = document.execCommand("copy");
  removeEventListener("copy", write, true);
  return { state: written ? "ok" : "not_a_field" };
}

/** @type {Event | null} The last copy, if nothing was selected for it. */
let bareCopy = null;

function hasSelection() {
  return getSelection()?.type === "Range";
}

/** Reports whether the last copy had no selection, and the page supplied nothing in its place. */
export function copiedNothing() {
  const unanswered = bareCopy?.defaultPrevented === false;
  bareCopy = null;
  return !hasSelection() && (unanswered || !canListen());
}

/** @param {Event} event */
function noteCopy(event) {
  if (event.isTrusted) bareCopy = hasSelection() ? null : event;
}

let dragBeganHere = false;
let dragLanded = false;

/** A page may finish its own drag without a drop. Any other must take one. @param {Event} event */
function noteDrag(event) {
  if (!event.isTrusted) return;
  if (event.type === "dragstart" || event.type === "dragend") dragBeganHere = event.type === "dragstart";
  else dragLanded ||= dragBeganHere || event.type === "drop";
}

/** Reports whether no drag has landed in this document since the last call. */
export function dragMissed() {
  const missed = !dragLanded && canListen();
  dragLanded = false;
  return missed;
}

/**
 * Notes that the agent's keys go to the focused element.
 * @param {boolean} labelled it holds a secret, so it must be the agent's already
 */
export function claimFocused(labelled) {
  const element = focused();
  if (!element || (labelled && !agents.has(element))) return !labelled;
  agents.add(element);
  return true;
}

for (const type of ["selectionchange", "pointerup", "mouseup", "keyup", "dragstart", "copy", "cut"])
  addEventListener(type, vetSelection, true);
for (const type of ["pointerdown", "mousedown", "dragstart", "drop"]) addEventListener(type, vetGesture, true);
addEventListener("drop", claimReceiver, true);
for (const type of ["dragstart", "dragenter", "dragover", "drop", "dragend"]) addEventListener(type, noteDrag, true);
addEventListener("copy", noteCopy, true);
addEventListener("paste", vetPaste, true);
addEventListener("keydown", (event) => pastes === "peeked" && event.stopImmediatePropagation(), true);
