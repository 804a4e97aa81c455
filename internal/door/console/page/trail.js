// The audit trail, a page at a time: all of it, or one session's.
import { sessionLink } from "./cards.js";
import { make, part, showList } from "./dom.js";
import { clock, tag, withCode } from "./words.js";

/** @import { AuditRecord, State } from "./worker.js" */

const find = part("find", HTMLInputElement);
const show = part("show", HTMLSelectElement);
const list = part("trail", HTMLElement);

/** @type {number[]} Where each page after the latest begins, up to the one that is shown. */
let pages = [];
let older = 0;

/** @param {string} session */
export function trailQuery(session) {
  return { session, find: find.value, show: show.value, from: String(pages.at(-1) ?? 0) };
}

export function resetTrail() {
  part("filter", HTMLFormElement).reset();
  pages = [];
}

/** @param {AuditRecord} record */
function headline({ kind, op, result, detail }) {
  if (kind === "action" || kind === "used") return op ?? kind;
  if (kind === "approved" && detail?.startsWith("in advance")) return "allowed";
  return (kind === "outcome" || kind === "rotated") && result ? result : kind;
}

/** @param {AuditRecord} record */
function trailRow(record) {
  const { time, kind, caller, session, name, op, label, origin, detail, element, page, reason, result } = record;
  const aim = detail && element?.includes(`"${detail}"`) ? "" : detail;
  const what = [kind === "refused" && op?.replaceAll("_", " "), label, origin, element, aim].filter(Boolean);
  const why = kind === "refused" ? (reason ?? result ?? "") : "";
  const who = [name, caller, ""].filter((word) => word !== undefined).join(" · ");
  return make(
    "li",
    "",
    clock(time),
    tag(headline(record)),
    make(
      "div",
      "",
      make("p", "what", what.join(" · ")),
      make("p", "why", ...withCode(why)),
      make("p", "quiet", page ? `on ${page}` : ""),
      make("p", "quiet who", ...(session ? [who, sessionLink(session, session)] : [who.slice(0, -3)])),
    ),
  );
}

/** @param {State} state */
export function showTrail(state) {
  older = state.older ?? 0;
  const filtered = find.value || show.value || older || pages.length;
  list.dataset.empty = filtered ? "Nothing in this stretch of the trail matches." : "Nothing has happened yet.";
  showList("trail", state.trail ?? [], trailRow);
  part("newer", HTMLButtonElement).disabled = !pages.length;
  part("older", HTMLButtonElement).disabled = !older;
}

/** @param {number[]} to */
function turn(to) {
  [pages, older] = [to, 0];
  list.scrollTo(0, 0);
  dispatchEvent(new Event("stale"));
}

part("filter", HTMLFormElement).addEventListener("input", () => turn([]));
part("filter", HTMLFormElement).addEventListener("submit", (event) => event.preventDefault());
part("newer", HTMLElement).addEventListener("click", () => turn(pages.slice(0, -1)));
part("older", HTMLElement).addEventListener("click", () => older && turn([...pages, older]));
