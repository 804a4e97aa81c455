// Editors that keep a document of their own, and show only a drawing of it. Whatever their make, they
// select all on Control+A, hand their text to a copy and take a paste as it stands, where typing
// would be indented and completed. Each write is read back.
import { passageOf } from "./passages.js";
import { nextFrame } from "./reaction.js";
import { agents, elementOf, focused } from "./state.js";

/** Presses a key, and reports whether the page took it. @param {Element} field @param {string} key @param {number} keyCode */
export function tapKey(field, key, keyCode, ctrlKey = false) {
  const code = key.length === 1 ? `Key${key.toUpperCase()}` : key;
  const init = { key, code, keyCode, which: keyCode, ctrlKey, bubbles: true, cancelable: true, composed: true };
  const taken = !field.dispatchEvent(new KeyboardEvent("keydown", init));
  field.dispatchEvent(new KeyboardEvent("keyup", init));
  return taken;
}

/** Sends a copy or a paste that never reaches the real clipboard. @param {Element} field @param {string} type */
function transfer(field, type, text = "") {
  const clipboardData = new DataTransfer();
  if (text) clipboardData.setData("text/plain", text);
  const event = new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true });
  return { taken: !field.dispatchEvent(event), clipboardData };
}

/** @param {HTMLElement} field */
async function selectAll(field) {
  if (focused() !== field) {
    field.focus({ preventScroll: true });
    await nextFrame();
  }
  if (!tapKey(field, "a", 65, true)) document.execCommand("selectAll");
  await nextFrame();
}

/** Selects and reads an editor's whole text. Code has nothing but its text, so it can be written whole. @param {HTMLElement} field */
async function readAll(field) {
  await selectAll(field);
  const { clipboardData } = transfer(field, "copy");
  const copied = clipboardData.getData("text/plain");
  if (field.isContentEditable && (!copied || clipboardData.types.includes("text/html")))
    return { text: passageOf(field).text, isCode: false };
  const text =
    copied || (field instanceof HTMLTextAreaElement ? field.value.slice(field.selectionStart, field.selectionEnd) : "");
  // With nothing to select, editors copy the empty line.
  return { text: text.replaceAll("\r\n", "\n").replace(/^\n$/, ""), isCode: true };
}

/** @param {HTMLElement} field */
function deselect(field) {
  if (!tapKey(field, "ArrowRight", 39) && field.isContentEditable)
    getSelection()?.modify("move", "forward", "character");
}

/** Puts text in the selection's place. @param {HTMLElement} field @param {string} text */
async function insert(field, text, byPaste = true) {
  const taken = text ? byPaste && transfer(field, "paste", text).taken : tapKey(field, "Backspace", 8);
  if (!taken) document.execCommand(text ? "insertText" : "delete", false, text);
  await nextFrame();
}

/** Says how a text differs from the one that is wanted. @param {{text: string, isCode: boolean}} held @param {string} wanted */
function likeness({ text, isCode }, wanted) {
  if (text === wanted) return "ok";
  if (isCode) return "altered";
  const shown = (/** @type {string} */ raw) => raw.replace(/[\u200b\ufeff]/g, "").trimEnd();
  if (shown(text) === shown(wanted)) return "ok";
  return shown(text).trim().replace(/\s+/g, " ") === wanted.trim().replace(/\s+/g, " ") ? "respaced" : "altered";
}

/** Reads the editor back, until it has the text or has had its time. @param {HTMLElement} field @param {string} wanted */
async function readBack(field, wanted) {
  let state = "altered";
  for (let looks = 0; looks < 4 && state === "altered"; looks++) state = likeness(await readAll(field), wanted);
  return state;
}

/** Replaces all, which must be selected. @param {HTMLElement} field @param {string} before @param {string} text */
async function writeAll(field, before, text) {
  await insert(field, text);
  let state = await readBack(field, text);
  if (state === "altered" && (await readAll(field)).text !== before) {
    // An editor that formats a paste does so in a step of its own.
    tapKey(field, "z", 90, true);
    state = await readBack(field, text);
  }
  if (state === "altered") {
    await insert(field, text, false);
    state = await readBack(field, text);
  }
  if (state === "altered" && (await readAll(field)).text === before) state = "unchanged";
  deselect(field);
  return { state };
}

/** @param {number} id @param {string} text */
export async function fillEditor(id, text) {
  const field = elementOf(id);
  if (!(field instanceof HTMLElement)) return { state: "gone" };
  if (field.matches("[readonly], [aria-readonly=true], :disabled")) return { state: "readonly" };
  const before = await readAll(field);
  if (focused() !== field) return { state: "unfocusable" };
  agents.add(field);
  return writeAll(field, before.text, text.replaceAll("\r\n", "\n"));
}

/** Returns the whole text of a field or an editor, and leaves the focus where it was. @param {number} id */
export async function wholeText(id) {
  const field = elementOf(id);
  if (!(field instanceof HTMLElement)) return { state: "gone" };
  const [hadFocus, selection] = [focused(), getSelection()];
  const { anchorNode, anchorOffset = 0, focusNode, focusOffset = 0 } = selection ?? {};
  const read = await readAll(field);
  deselect(field);
  if (hadFocus !== field) field.blur();
  if (hadFocus instanceof HTMLElement) hadFocus.focus({ preventScroll: true });
  if (field.isContentEditable && hadFocus === field && anchorNode?.isConnected && focusNode?.isConnected)
    selection?.setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
  return { state: "ok", ...read };
}

/** @typedef {{start: number, end: number, text: string}} Splice */

/** @param {string} text @param {Splice[]} splices in order */
export function spliced(text, splices) {
  return splices.reduceRight((all, one) => all.slice(0, one.start) + one.text + all.slice(one.end), text);
}

/** Changes parts of an editor's text. Rich text is edited in place, to keep its formats. @param {number} id @param {Splice[]} splices @param {number} length of the text that they were made for */
export async function spliceEditor(id, splices, length) {
  const field = elementOf(id);
  if (!(field instanceof HTMLElement)) return { state: "gone" };
  const { text, isCode } = await readAll(field);
  if (text.length !== length) return { state: "moving" };
  if (isCode) return writeAll(field, text, spliced(text, splices));
  for (const splice of splices.toReversed()) {
    passageOf(field).select(splice.start, splice.end);
    await nextFrame();
    await insert(field, splice.text, splice.text.includes("\n"));
  }
  const after = passageOf(field).text;
  const state = likeness({ text: after, isCode }, spliced(text, splices));
  return { state: state === "altered" && after === text ? "unchanged" : state };
}
