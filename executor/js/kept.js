// The page's half of keeping a secret, and of filling one that was kept.
import { bringIntoView } from "./aim.js";
import { fieldOf } from "./edit.js";
import { write } from "./fill.js";
import { agents, elementOf, ours } from "./state.js";

/** Reads a masked field that the site itself has filled, unless with a stand-in. @param {number} id */
export function maskedValue(id) {
  const field = elementOf(id);
  const isField = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
  return isField && !ours.has(field) && !agents.has(field) && !/\*{3}|[•●]/.test(field.value) ? field.value : "";
}

/**
 * The field stops being the agent's, so that its keys cannot edit the secret.
 * @param {number} id
 * @param {string} text
 * @param {string} origin that the gate approved
 */
export function fillKept(id, text, origin) {
  const field = fieldOf(id);
  if (self.origin !== origin || !field) return { state: "gone" };
  if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) return { state: "not_a_field" };
  if (field.matches(":disabled")) return { state: "disabled" };
  if (!field.checkVisibility({ visibilityProperty: true })) return { state: "invisible" };
  bringIntoView(field, false);
  field.focus();
  if (field.readOnly) return { state: "readonly" };
  if (field.maxLength >= 0 && text.length > field.maxLength) return { state: "too_long" };
  ours.delete(field);
  write(field, text);
  agents.delete(field);
  // The page may have cut or respelt it, so that no matcher would know it.
  if (field.value.replaceAll("\r", "").trim() === text.replaceAll("\r", "").trim()) return { state: "ok" };
  write(field, "");
  return { state: "altered" };
}
