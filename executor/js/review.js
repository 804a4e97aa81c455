// Checks that a filled form is what we meant it to be, before and as it is sent.
import { isField } from "./controls.js";
import { obstacle } from "./fill.js";
import { nextTask } from "./reaction.js";
import { captured, elementOf, hadScript, idOf, plain } from "./state.js";
import { inputsBeside, meant } from "./typing.js";

/** @typedef {{state: string, field?: number, said?: string}} Finding */

/**
 * Reports whether a field has what a person's typing would have left in it. A page
 * may trim, mask, hash or format a value, but may not lose a part of it.
 * @param {import("./typing.js").TextField} field
 * @param {import("./fill.js").Filling} filling
 */
function keeps(field, { text, whole, byKeys }) {
  const { value } = field;
  if (value.trim().toLowerCase() === text.trim().toLowerCase()) return true;
  if (/^[*•●·∙]+.?$/u.test(value) && value.length === text.length) {
    return byKeys || text.length === 1 || inputsBeside(field).some((input) => input.value === text);
  }
  if (whole) return /^[\w+/=-]{32,}$/.test(value) && !text.includes(value);
  /** @param {string} written */
  const bare = (written) => written.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  return bare(value).includes(bare(text)) || text.startsWith(`${value}@`) || value.includes("xn--");
}

/** @param {number[]} filled @returns {Finding | undefined} */
function spoiled(filled) {
  for (const id of filled) {
    const field = elementOf(id);
    if (!field) return { state: "gone", field: id };
    if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) || field.type === "radio")
      continue;
    const filling = meant.get(field);
    if (!field.value) return { state: "emptied", field: id };
    if (filling && !keeps(field, filling)) return { state: "altered", field: id };
  }
  return undefined;
}

/** @param {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} field @returns {Finding} */
function invalidity(field) {
  const { validity } = field;
  const [state] = Object.entries({
    invalid_empty: validity.valueMissing,
    invalid_type: validity.typeMismatch || validity.badInput,
    invalid_pattern: validity.patternMismatch,
    invalid_length: validity.tooShort || validity.tooLong,
  }).find(([, applies]) => applies) ?? ["invalid"];
  // The browser's own message quotes the value, or tells its length.
  const said = validity.customError ? field.validationMessage : validity.patternMismatch ? field.title : "";
  return { state, said, field: field.checkVisibility() ? idOf(field) : -captured.indexOf(field) };
}

/** Says why the browser will not send a field's form, if it will not. @param {number} id @returns {Finding} */
export function objectionTo(id) {
  const field = elementOf(id);
  if (!isField(field) || !field.form || plain(field.form).noValidate || field.validity.valid) return { state: "ok" };
  const { rangeUnderflow, rangeOverflow } = field.validity;
  return rangeUnderflow || rangeOverflow ? { state: "invalid", said: field.validationMessage } : invalidity(field);
}

/** @type {{end: AbortController, press?: Event, finding?: Finding} | undefined} */
let sending;

/**
 * Cancels the press that sends a form if a field has changed by then, and notes
 * a field for which the browser stops the form.
 * @param {Node} scope
 * @param {Element | false} button
 * @param {number[]} filled
 */
function watchSending(scope, button, filled) {
  sending?.end.abort();
  /** @type {NonNullable<typeof sending>} */
  const watched = { end: new AbortController() };
  sending = watched;
  const options = { capture: true, signal: watched.end.signal };
  /** @param {Event} event */
  const pressed = (event) => {
    const sends =
      event instanceof KeyboardEvent ? event.key === "Enter" : button && event.composedPath().includes(button);
    if (!sends || watched.press) return;
    watched.press = event;
    watched.finding = spoiled(filled);
    if (!watched.finding) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  /** @param {Event} event */
  const refused = ({ target }) => {
    // A script may ask about a field's validity, and send the form all the same.
    const native = watched.press?.eventPhase === Event.NONE && !watched.press.defaultPrevented;
    if (isField(target) && native && target.form && !plain(target.form).noValidate)
      watched.finding ??= invalidity(target);
  };
  for (const root of new Set([scope, button ? button.getRootNode() : scope])) {
    root.addEventListener("click", pressed, options);
    root.addEventListener("keydown", pressed, options);
  }
  scope.addEventListener("invalid", refused, options);
}

/**
 * Leaves the last field for the button, lets the page react, and checks the form.
 * @param {{filled: number[], known: number[], root: number, button: number}} form known are all its fields as it was read
 * @returns {Promise<Finding>}
 */
export async function review({ filled, known, ...form }) {
  const [root, button] = [form.root && elementOf(form.root), form.button && elementOf(form.button)];
  if (button) button.focus({ preventScroll: true });
  if (hadScript()) await nextTask();
  const finding = spoiled(filled);
  if (finding) return finding;
  const fields = root ? [...plain(root).querySelectorAll("input:not([type=hidden]), select, textarea")] : [];
  if (fields.some((field) => !known.includes(idOf(field)) && !obstacle(field))) return { state: "grown" };
  const scope = elementOf(filled[0] ?? 0) || button;
  if (scope) watchSending(scope.getRootNode(), button || false, filled);
  return { state: "ok" };
}

/** Says why the press after a review has not sent the form, if that is known. @returns {Finding} */
export function whyUnsent() {
  const finding = sending?.finding;
  sending?.end.abort();
  sending = undefined;
  return finding ?? { state: "ok" };
}
