// Buttons that cannot be pressed by accident, in lists that change under the pointer.
import { make } from "./dom.js";

/** A press this soon after a button has moved was meant for what was there before. */
const settling = 1000;

/** @param {string} label @param {string} className @param {() => void | Promise<void>} action */
export function button(label, className, action) {
  const control = Object.assign(make("button", className, label), { type: "button" });
  control.addEventListener("click", async ({ detail }) => {
    if (detail > 1 || control.ariaDisabled || control.ariaBusy) return;
    control.ariaBusy = "true";
    await action();
    control.ariaBusy = null;
  });
  return control;
}

/**
 * A field, and the button that sends and empties it.
 * @param {{type?: string, autocomplete: string, placeholder: string, ariaLabel: string}} properties
 * @param {string} label
 * @param {(value: string) => Promise<void>} send
 */
export function fieldWithButton(properties, label, send) {
  const field = Object.assign(make("input", ""), { required: true, enterKeyHint: "send" }, properties);
  const submit = async () => {
    if (!field.reportValidity()) return;
    const { value } = field;
    field.value = "";
    await send(value);
  };
  field.addEventListener("keydown", ({ key }) => key === "Enter" && submit());
  return [field, button(label, "primary", submit)];
}

/**
 * Names what a row's controls act on, so that they are known again when it is drawn anew.
 * @param {string} subject
 * @param {HTMLElement} row
 */
export function about(subject, row) {
  row.dataset.about = subject;
  return row;
}

function controls() {
  const found = [...document.querySelectorAll("[data-about] :is(button, input, a)")];
  return new Map(
    found
      .filter((control) => control instanceof HTMLElement)
      .filter((control) => control.checkVisibility())
      .map((control) => [
        `${control.closest("[data-about]")?.getAttribute("data-about")} ${control.ariaLabel ?? control.textContent}`,
        control,
      ]),
  );
}

/** @param {HTMLElement} control */
function placeOf(control) {
  const { x, y } = control.getBoundingClientRect();
  return `${Math.round(x + scrollX)} ${Math.round(y + scrollY)}`;
}

/** @type {Map<string, number>} When each button that has moved may be pressed again. */
const lockedUntil = new Map();

function applyLocks() {
  for (const [name, until] of lockedUntil) if (until <= performance.now()) lockedUntil.delete(name);
  for (const [name, control] of controls()) {
    if (control instanceof HTMLButtonElement) control.ariaDisabled = lockedUntil.has(name) ? "true" : null;
  }
}

/**
 * Changes the lists. A button that may have taken another's place is locked for a moment.
 * The focus stays with its control or goes to the heading, and never on to the next button.
 * @param {() => void} change
 */
export function steadily(change) {
  const before = [...controls()].map(([name, control]) => ({ name, control, place: placeOf(control) }));
  const focused = before.find(({ control }) => control === document.activeElement);
  const heading = focused?.control.closest("section, main")?.querySelector("h2");
  change();
  const now = controls();
  const unmoved = before.filter(({ name, place }) => {
    const control = now.get(name);
    return control && placeOf(control) === place;
  });
  if (unmoved.length < before.length || lockedUntil.size) {
    const moved = [...now.keys()].filter((name) => !unmoved.some((old) => old.name === name));
    for (const name of moved) lockedUntil.set(name, performance.now() + settling);
    setTimeout(applyLocks, settling + 1);
  }
  applyLocks();
  if (focused && document.activeElement === document.body)
    (now.get(focused.name) ?? heading)?.focus({ preventScroll: true });
}
