// The visible text under an element, and the way back from a place in it to the page.
import { elementOf, plain } from "./state.js";

/** Reads an element's text, with a line for each block. @param {Element} root */
export function passageOf(root) {
  /** @type {{node: Text, start: number}[]} */
  const runs = [];
  let text = "";
  const endLine = () => {
    if (text && !text.endsWith("\n")) text += "\n";
  };
  /** @param {Element} element */
  const read = (element) => {
    const { display, visibility, whiteSpaceCollapse } = getComputedStyle(element);
    if (display === "none") return;
    const block = !/^(inline|contents)/.test(display);
    if (block) endLine();
    if (element.localName === "br") text += "\n";
    for (const node of plain(element).childNodes) {
      if (node instanceof Element && !plain(node).matches("textarea, select, [aria-hidden=true]")) read(node);
      if (!(node instanceof Text) || visibility !== "visible") continue;
      const collapses = whiteSpaceCollapse === "collapse";
      if (collapses && !/[^ \n\t]/.test(node.data) && (!text || text.endsWith("\n"))) continue;
      runs.push({ node, start: text.length });
      text += (collapses ? node.data.replace(/[\n\t]/g, " ") : node.data).replaceAll("\u00a0", " ");
    }
    if (block) endLine();
  };
  read(root);
  /** Selects from one offset to another. @param {number} start @param {number} end */
  const select = (start, end) => {
    const first = runs.find((run) => run.start + run.node.length > start - Number(start === end)) ?? runs.at(-1);
    const last = start === end ? first : runs.findLast((run) => run.start < end);
    if (!first || !last) return;
    const within = (/** @type {typeof first} */ run, /** @type {number} */ at) =>
      Math.max(0, Math.min(at - run.start, run.node.length));
    getSelection()?.setBaseAndExtent(first.node, within(first, start), last.node, within(last, end));
  };
  return { text: text.replace(/\n$/, ""), select };
}

/** Selects an element's text, or the first place in it that has some words. @param {number} id @param {string} words */
export function selectText(id, words) {
  const element = elementOf(id);
  if (!element) return { state: "gone" };
  const field = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement ? element : undefined;
  const { text, select } = field
    ? { text: field.value, select: field.setSelectionRange.bind(field) }
    : passageOf(element);
  const pattern = words.trim()
    ? words
        .trim()
        .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
        .replace(/\s+/g, "\\s+")
    : "\\S[^]*";
  const found = ["(?<![\\p{L}\\p{N}])%(?![\\p{L}\\p{N}])", "%"]
    .flatMap((frame) => ["u", "iu"].map((flags) => new RegExp(frame.split("%").join(pattern), flags).exec(text)))
    .find(Boolean);
  if (!found) return { state: "no_text" };
  const editable = field ?? plain(element).closest("[contenteditable]:not([contenteditable=false])");
  if (editable instanceof HTMLElement) editable.focus();
  else if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  if (field && (!words || field.selectionStart === null)) field.select();
  else select(found.index, found.index + found[0].trimEnd().length);
  // Toolbars that follow a selection wait for the button to come up.
  plain(element).dispatchEvent(new MouseEvent("mouseup", { bubbles: true, composed: true }));
  return { state: "ok" };
}
