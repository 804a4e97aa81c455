// The agent's own edits of plain fields. No secret passes through here but the username.
import { bringIntoView } from "./aim.js";
import { spliced, tapKey } from "./editors.js";
import { choose, write } from "./fill.js";
import { nextFrame, nextTask } from "./reaction.js";
import { agents, elementOf, focused, ours, parentOf, plain } from "./state.js";

/** Returns the field that a label or a wrapper stands for. @param {number} id */
export function fieldOf(id) {
  const element = elementOf(id);
  if (element instanceof HTMLLabelElement) return element.control ?? element;
  if (!element || plain(element).matches("input, select, textarea, [contenteditable]")) return element;
  const inner = plain(element).querySelectorAll("input:not([type=hidden]), select, textarea, [contenteditable=true]");
  return inner.length === 1 && inner[0] instanceof HTMLElement ? inner[0] : element;
}

/** Says why a person could not change a field, or "". A script could, also behind a modal dialog. @param {Element} field */
function barred(field) {
  if (plain(field).matches(":disabled")) return "disabled";
  for (let around = /** @type {Element | null} */ (field); around; around = parentOf(around)) {
    if (plain(around).hasAttribute("inert")) return "covered";
    if (plain(around).matches("dialog:modal")) return "";
  }
  return document.querySelector("dialog:modal") ? "covered" : "";
}

/** Gives an element the focus, with the caret at the end. @param {number} id */
export function focusOn(id) {
  const element = fieldOf(id);
  if (!element) return { state: "gone" };
  const before = focused();
  if (before === element) return { state: "ok" };
  if (plain(element).matches(":disabled")) return { state: "disabled" };
  bringIntoView(element, false);
  // A page may take the focus, act on it and pass it back.
  let taken = false;
  const note = () => {
    taken = true;
  };
  addEventListener("focus", note, true);
  plain(element).focus();
  removeEventListener("focus", note, true);
  if (!taken && focused() === before) {
    const around = plain(element).closest("[tabindex], [contenteditable], a[href], button, summary");
    if (around instanceof HTMLElement) around.focus();
    return { state: around && around === focused() ? "ok" : "unfocusable" };
  }
  getSelection()?.modify("move", "forward", "documentboundary");
  return { state: "ok" };
}

/** @param {number} id */
export function pickOption(id) {
  const option = elementOf(id);
  if (!(option instanceof HTMLOptionElement)) return { state: "gone" };
  const list = option.closest("select");
  if (!list) return { state: "not_a_field" };
  if (barred(list)) return { state: barred(list) };
  return { state: choose(list, [option.label]) ? "ok" : "disabled" };
}

/** @param {InputEvent} event */
function refuseUndo(event) {
  if (event.inputType.startsWith("history")) event.preventDefault();
}

/** @param {number} id @param {string} text @param {boolean} labelled the field holds a secret, which no undo may bring back */
export async function fillText(id, text, labelled) {
  const field = fieldOf(id);
  if (!field) return { state: "gone" };
  if (labelled) addEventListener("beforeinput", refuseUndo, true);
  if (field instanceof HTMLSelectElement) return selectOptions(id, [text]);
  if (barred(field)) return { state: barred(field) };
  if (!plain(field).checkVisibility({ visibilityProperty: true })) return { state: "invisible" };
  focusOn(id);
  if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement))
    return { state: plain(field).hasAttribute("aria-valuenow") ? await slide(field, Number(text)) : "not_a_field" };
  if (/^(checkbox|radio|file|submit|button|reset|image)$/.test(field.type)) return { state: "not_a_field" };
  if (field.readOnly) return { state: "readonly" };
  if (field.maxLength >= 0 && text.length > field.maxLength) return { state: "too_long" };
  if (field instanceof HTMLInputElement && text.trim().includes("\n")) return { state: "one_line" };
  const value = field instanceof HTMLInputElement ? valueFor(field, text) : text.replaceAll("\r\n", "\n");
  if (value === undefined) return { state: field.type === "range" ? "out_of_range" : "unreadable" };
  const before = field.value;
  const elements = document.getElementsByTagName("*").length;
  write(field, value);
  await Promise.resolve(); // a framework puts its own value back by now
  // A part of a secret must not count as a match, and one that stays is not the agent's to edit.
  const kept = field.value === before && before !== value;
  if (!labelled || !kept) {
    agents.add(field);
    ours.delete(field);
  }
  const takenAway = !field.isConnected || focused() !== field || document.getElementsByTagName("*").length > elements;
  if (field.value === value || (takenAway && field.value.length <= 1)) return { state: "ok" };
  if (labelled && kept) return { state: "unchanged" };
  // A mask may add punctuation, a prefix or decimals.
  const bare = (/** @type {string} */ raw) => raw.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const masked = (field.value || !value) && bare(field.value).includes(bare(value)) && (value || !kept);
  return { state: masked ? "ok" : kept ? "unchanged" : "altered" };
}

/** Returns a text as an input takes it, unless the input would drop or round it. @param {HTMLInputElement} field @param {string} text */
function valueFor(field, text) {
  if (!/^(date|datetime-local|month|week|time|number|range|color)$/.test(field.type)) return text;
  if (field.type === "color") {
    const brush = new OffscreenCanvas(1, 1).getContext("2d");
    const colour = /^[\da-f]{6}$/i.test(text) ? `#${text}` : text;
    return brush && CSS.supports("color", colour)
      ? `${Object.assign(brush, { fillStyle: colour }).fillStyle}`
      : undefined;
  }
  const trial = /** @type {HTMLInputElement} */ (field.cloneNode());
  trial.value = text;
  const taken = field.type === "range" ? text && Number(trial.value) === Number(text) : trial.value || !text;
  return taken ? trial.value : undefined;
}

/** Steps a slider that the page draws itself to a value. @param {Element} slider @param {number} wanted */
async function slide(slider, wanted) {
  const [now, least, most] = ["now", "min", "max"].map(
    (name) => () => Number.parseFloat(slider.getAttribute(`aria-value${name}`) ?? ""),
  );
  if (!now || Number.isNaN(wanted)) return "unreadable";
  if (wanted < (least?.() ?? wanted) || wanted > (most?.() ?? wanted)) return "out_of_range";
  const way = Math.sign(wanted - now());
  const across = slider.matches("[role=slider]:not([aria-orientation=vertical])");
  const [key, keyCode] = /** @type {[string, number]} */ (
    way > 0 ? (across ? ["ArrowRight", 39] : ["ArrowUp", 38]) : across ? ["ArrowLeft", 37] : ["ArrowDown", 40]
  );
  while (way && Math.sign(wanted - now()) === way) {
    const before = now();
    tapKey(slider, key, keyCode);
    await nextTask();
    if (now() === before) await nextFrame();
    if (Math.sign(now() - before) !== way) break;
  }
  return now() === wanted ? "ok" : "altered";
}

/** Changes parts of a plain field's text. @param {number} id @param {import("./editors.js").Splice[]} splices @param {number} length of the text that they were made for */
export async function spliceField(id, splices, length) {
  const field = elementOf(id);
  if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) return { state: "gone" };
  if (barred(field)) return { state: barred(field) };
  if (field.readOnly) return { state: "readonly" };
  if (field.value.length !== length) return { state: "moving" };
  const [before, text] = [field.value, spliced(field.value, splices)];
  if (field.maxLength >= 0 && text.length > field.maxLength) return { state: "too_long" };
  focusOn(id);
  write(field, text);
  await Promise.resolve();
  return { state: field.value === text ? "ok" : field.value === before ? "unchanged" : "altered" };
}

/** Says why the focused field will not take so many more characters. @param {number} count */
export function roomForKeys(count) {
  const field = focused();
  if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) return { state: "ok" };
  const staying = field.value.length - ((field.selectionEnd ?? 0) - (field.selectionStart ?? 0));
  // The boxes of a code or a card number pass the focus on when they are full.
  const longestBox = 6;
  if (field.maxLength > longestBox && staying + count > field.maxLength) return { state: "too_long" };
  return { state: field.readOnly && field.role !== "combobox" ? "readonly" : "ok" };
}

/** @param {number} id @param {string[]} wanted */
export function selectOptions(id, wanted) {
  const list = fieldOf(id);
  if (!list) return { state: "gone" };
  if (!(list instanceof HTMLSelectElement)) return { state: "not_a_field" };
  if (barred(list)) return { state: barred(list) };
  if (wanted.length > 1 && !list.multiple) return { state: "only_one" };
  return { state: choose(list, wanted) ? "ok" : "no_option" };
}

/** @param {number} id @returns {string} "true", "false", "mixed", or "" if it is no box */
export function checkedState(id) {
  const box = fieldOf(id);
  if (box instanceof HTMLInputElement && /^(checkbox|radio)$/.test(box.type))
    return box.indeterminate ? "mixed" : String(box.checked);
  if (!box) return "";
  const element = plain(box);
  // Elsewhere an item is selected by being pointed at or opened, and ticked by a box of its own.
  const oneOfMany = element.matches(
    "[aria-multiselectable=true] :is([role=option], [role=treeitem]):not(:has([aria-checked]))",
  );
  const selected = oneOfMany ? element.getAttribute("aria-selected") : "";
  return element.getAttribute("aria-checked") ?? element.getAttribute("aria-pressed") ?? selected ?? "";
}
