// Tells the executor of a new document.
import { followLoading } from "./reaction.js";
import { notify } from "./state.js";

export function announce() {
  notify("started");
  if (window === top) addEventListener("load", followLoading, { once: true });
  if (document.readyState !== "loading") notify("parsed");
  else addEventListener("DOMContentLoaded", () => notify("parsed"), { capture: true, once: true });
}
