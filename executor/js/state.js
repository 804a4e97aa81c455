// What our isolated world remembers about one document.

/** @type {(news: string) => void} The binding that the executor listens to. */
export const notify = Reflect.get(globalThis, "keyusherNotify");

/** @type {WeakMap<Element, number>} */
const ids = new WeakMap();
/** @type {WeakRef<Element>[]} */
const byID = [];
/** @type {Element[]} The elements of the last capture, in order. */
export const captured = [];
/** @type {Set<HTMLInputElement | HTMLTextAreaElement>} Fields that the gate wrote to. */
export const ours = new Set();
/** @type {WeakSet<Element>} Fields that the agent wrote to. */
export const agents = new WeakSet();
/** @type {WeakSet<Element>} Elements that have a ref only to be told from their namesakes. */
export const pinned = new WeakSet();
/** @type {WeakMap<Element, ShadowRoot>} */
export const closedRoots = new WeakMap();
/** @type {WeakMap<Element, string>} */
export const frameIDs = new WeakMap();

/** Returns an id from 1 that lasts as long as the element. @param {Element} element */
export function idOf(element) {
  let id = ids.get(element);
  if (!id) {
    id = byID.push(new WeakRef(element));
    ids.set(element, id);
  }
  return id;
}

/** Finds an element by its id, or by its negated place in the last capture. @param {number} id */
export function elementOf(id) {
  const element = id > 0 ? byID[id - 1]?.deref() : captured[-id];
  return element instanceof HTMLElement || element instanceof SVGElement
    ? plain(element).isConnected && element
    : false;
}

/**
 * A form's fields hide its properties of the same name, in every world. This
 * reads past them.
 * @template {Element} T
 * @param {T} element
 * @returns {T}
 */
export function plain(element) {
  if (!(element instanceof HTMLFormElement)) return element;
  return new Proxy(element, {
    get(form, key) {
      const value = Reflect.get(HTMLFormElement.prototype, key, form);
      return typeof value === "function" ? value.bind(form) : value;
    },
  });
}

/** Returns the parent in the tree as it is drawn. @param {Element} child @returns {Element | null} */
export function parentOf(child) {
  const { assignedSlot, parentElement, parentNode } = plain(child);
  return assignedSlot ?? parentElement ?? (parentNode instanceof ShadowRoot ? parentNode.host : null);
}

/** @param {Element} host */
export function shadowOf(host) {
  return plain(host).shadowRoot ?? closedRoots.get(host);
}

export function focused() {
  let element = document.activeElement;
  for (let inner = element; inner; inner = shadowOf(inner)?.activeElement ?? null) element = inner;
  return element;
}

// One notice follows each capture, so a restless page costs an idle worker nothing.
let watching = false;
const observer = new MutationObserver(changed);
export let notices = 0;

function changed() {
  if (!watching) return;
  watching = false;
  observer.disconnect();
  notices++;
  notify("changed");
}

/** @param {Document | ShadowRoot} root */
export function watch(root) {
  watching = true;
  observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  root.addEventListener("transitionend", changed, true);
  root.addEventListener("animationend", changed, true);
}

// A script can remove its own element, so the parser is watched at the page's start.
// Observers are called before each script runs.
let sawScript = false;
let nodesToWatch = 2000;
const parsing = new MutationObserver((changes) => {
  sawScript = hadScript();
  nodesToWatch -= changes.length;
  if (sawScript || nodesToWatch < 0 || document.readyState !== "loading") parsing.disconnect();
});
parsing.observe(document, { subtree: true, childList: true });

export function hadScript() {
  return sawScript || document.querySelector("script") !== null;
}
