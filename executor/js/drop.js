// Drops files on an element that opens no chooser. The browser's own drag is not used:
// where a page does not take that, the browser opens the file in its place.
import { elementOf, plain } from "./state.js";

/** @type {HTMLInputElement | undefined} */
let fileHolder;

/** Returns a field outside the page, for the executor to give the files to. */
export function newFileHolder() {
  fileHolder = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  return fileHolder;
}

/** Reports whether the page has taken the files. @param {number} id */
export function dropFiles(id) {
  const [zone, dataTransfer] = [elementOf(id), new DataTransfer()];
  if (!zone) return false;
  for (const file of fileHolder?.files ?? []) dataTransfer.items.add(file);
  const { x, y, width, height } = plain(zone).getBoundingClientRect();
  const init = {
    dataTransfer,
    clientX: x + width / 2,
    clientY: y + height / 2,
    bubbles: true,
    cancelable: true,
    composed: true,
  };
  const takes = (/** @type {string} */ type) => !plain(zone).dispatchEvent(new DragEvent(type, init));
  takes("dragenter");
  if (takes("dragover")) return takes("drop");
  takes("dragleave");
  return false;
}
