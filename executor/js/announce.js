// Tells the executor of a new document.
import { capture } from "./capture.js";
import { hadScript, notify } from "./state.js";

export function announce() {
  notify("started");
  if (document.readyState !== "loading") notify("parsed");
  else addEventListener("DOMContentLoaded", () => notify(`parsed${earlyCapture()}`), { capture: true, once: true });
}

/**
 * A small page with no script and nothing more to load is complete once it is
 * parsed. Read now, it need not wait behind the drawing of its first frame.
 */
function earlyCapture() {
  if (window !== top || hadScript() || document.querySelector("link[rel~=stylesheet], iframe, frame")) return "";
  if (document.querySelectorAll("*").length > 300) return "";
  return capture({ early: true, login: true, probeAll: false, maxNodes: 300, maxDepth: 100, maxText: 1 << 16 });
}
