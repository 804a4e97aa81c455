// The page's half of the fill gate. Check and write share one task, so the
// page gets no turn between them.
import { bringIntoView } from "./aim.js";
import { masks } from "./controls.js";
import { coverAt, unseen } from "./sight.js";
import { agents, elementOf, focused, ours } from "./state.js";
import { announceInput, enterText, gathersKeys, meant, sendInput, sendKey, writeByKeys } from "./typing.js";

/** @type {WeakSet<Element>} Those of the gate's fields whose text is a person's. */
const typedByPerson = new WeakSet();

/** @param {Element} field @returns {string} why a person could not use the field, or "" */
export function obstacle(field) {
  const box = field.getBoundingClientRect();
  if (!field.isConnected) return "gone";
  if (!field.checkVisibility({ visibilityProperty: true }) || unseen(field, box)) return "invisible";
  if (field.matches(":disabled")) return "disabled";
  return coverAt(field, box.left + box.width / 2, box.top + box.height / 2) === "covered" ? "covered" : "";
}

/**
 * Replaces a field's text in one piece, so that a listener never sees a start
 * of it that the request guard could not recognise.
 * @param {import("./typing.js").TextField} field
 * @param {string} text
 */
export function write(field, text) {
  const key = text.length === 1 ? text : "Unidentified";
  const before = field.value;
  sendKey(field, "keydown", key);
  // Code boxes often take the digit from the key, and move on by themselves.
  if (text.length === 1 && field.value === text && before !== text) return;
  announceInput(field, null);
  if (focused() === field) field.select();
  enterText(field, text, "");
  sendKey(field, "keyup", key);
}

/**
 * @template {HTMLOptionElement | HTMLInputElement} T
 * @param {Iterable<T>} all
 * @param {(option: T) => string} labelOf
 * @param {string} text
 */
function optionCalled(all, labelOf, text) {
  const fold = (/** @type {string} */ words) => words.trim().replace(/\s+/g, " ").toLowerCase();
  const options = [...all].filter((option) => !option.matches(":disabled"));
  /** @type {((option: T) => boolean)[]} */
  const ways = [
    (option) => labelOf(option).trim() === text,
    (option) => fold(labelOf(option)) === fold(text),
    (option) => fold(`${groupOf(option)} / ${labelOf(option)}`) === fold(text),
    (option) => option.value === text,
  ];
  for (const fits of ways) {
    const [first, ...namesakes] = options.filter(fits);
    if (!first) continue;
    // Namesakes in two groups are two things, unless the form would send the same for both.
    const differs = (/** @type {T} */ other) => groupOf(other) !== groupOf(first) && other.value !== first.value;
    return namesakes.some(differs) ? undefined : first;
  }
  return undefined;
}

/** @param {Element} option */
function groupOf({ parentElement }) {
  return parentElement instanceof HTMLOptGroupElement ? parentElement.label : "";
}

/** Picks one of a set of radio buttons, and reports whether the page let it stand. @param {HTMLInputElement} first @param {string} text */
function chooseInSet(first, text) {
  const tree = /** @type {ParentNode} */ (first.getRootNode());
  const set = [...tree.querySelectorAll("input")].filter(
    ({ name, form }) => name === first.name && form === first.form,
  );
  const labelOf = (/** @type {HTMLInputElement} */ radio) =>
    radio.ariaLabel ?? (radio.labels?.[0] ?? radio.nextSibling)?.textContent ?? "";
  const option = optionCalled(set, labelOf, text);
  if (option?.type === "radio" && !option.checked) option.click();
  return option?.checked;
}

/** @param {HTMLSelectElement} list @param {string[]} wanted @returns {boolean} whether all were found */
export function choose(list, wanted) {
  const chosen = wanted.map((text) => optionCalled(list.options, (option) => option.label, text));
  if (chosen.includes(undefined)) return false;
  for (const option of list.options) option.selected = chosen.includes(option);
  sendInput(list, "");
  return true;
}

/** @typedef {{id: number, text: string, origin: string, type: string, whole: boolean, byKeys: boolean}} Filling */

/**
 * @param {Filling} filling a secret, and the field as the executor approved it
 * @returns {import("./aim.js").Aim}
 */
export function fillSecret(filling) {
  const { text, whole } = filling;
  const field = elementOf(filling.id);
  if (self.origin !== filling.origin || !field) return { state: "gone" };
  if (field instanceof HTMLInputElement && field.type === "radio") {
    // A drawing often stands for the button, and the page gets no text.
    meant.set(field, filling);
    return { state: chooseInSet(field, text) ? "ok" : "no_option" };
  }
  bringIntoView(field, false);
  let state = obstacle(field);
  // A drawing may stand for a list too, but a secret's character goes only where a person could put it.
  if (state && (state !== "invisible" || whole || !(field instanceof HTMLSelectElement))) return { state };
  if (field instanceof HTMLSelectElement) {
    meant.set(field, filling);
    return { state: text === "" || choose(field, [text]) ? "ok" : "no_option" };
  }
  if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) return { state: "gone" };
  field.focus();
  // Focus can swap a stand-in for the real field, unlock it, or mask it.
  state = obstacle(field);
  if (state) return { state };
  if (field.type !== (filling.type || "textarea") && field.type !== "password") return { state: "gone" };
  if (field.readOnly) return { state: "readonly" };
  if (field.maxLength >= 0 && text.length > field.maxLength) return { state: "too_long" };
  // A page that draws its form anew at each input would never let a second writing stand.
  const copied = field.value === text && [...meant].some(([old, given]) => !old.isConnected && given.text === text);
  if (whole && !copied && !filling.byKeys && text.length > 1 && gathersKeys(field)) return { state: "takes_keys" };
  ours.add(field);
  agents.delete(field);
  typedByPerson.delete(field);
  meant.set(field, filling);
  if (!copied) (filling.byKeys ? writeByKeys : write)(field, text);
  const cut = whole && field.value !== "" && field.value !== text && text.startsWith(field.value);
  return { state: cut && field.value !== text.trimEnd() ? "too_long" : "ok" };
}

/** Takes the focus away, which tells the page that the field is complete. */
export function leaveField() {
  const field = focused();
  if (field instanceof HTMLElement) field.blur();
}

/** Empties every field that the gate wrote to. @param {boolean} personStays and so keeps what they typed */
export function clearSecrets(personStays) {
  for (const list of meant.keys()) if (list instanceof HTMLSelectElement) list.selectedIndex = 0;
  meant.clear();
  for (const field of ours) {
    if (!field.value || (personStays && typedByPerson.has(field))) continue;
    field.value = "";
    field.dispatchEvent(new InputEvent("input", { inputType: "deleteContentBackward", bubbles: true, composed: true }));
  }
}

/**
 * Treats the focused field as the gate's own, since a person may type a secret there.
 * @returns {string} the words that describe the field, or "" if no field has the focus
 */
export function claimForPerson() {
  const field = focused();
  if (field instanceof HTMLInputElement) {
    ours.add(field);
    typedByPerson.add(field);
  }
  if (!field?.matches(":read-write")) return "";
  const labels = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement ? field.labels : null;
  const naming = [...(labels ?? []), ...(field.ariaLabelledByElements ?? [])].map((label) => label.textContent);
  const marks = ["type", "name", "id", "autocomplete", "placeholder", "aria-label"].map((name) =>
    field.getAttribute(name),
  );
  return [masks(getComputedStyle(field)) ? "password" : field.localName, ...marks, ...naming].join(" ").slice(0, 1000);
}
