// Which view is shown, and keeping it current. The address is "#/SESSION" on a
// session's page, and any other fragment is a link's ticket.
import { showOverview } from "./cards.js";
import { steadily } from "./controls.js";
import { part, showView } from "./dom.js";
import { isSeated, showSeat } from "./seat.js";
import { showSession } from "./session.js";
import { resetTrail, showTrail, trailQuery } from "./trail.js";
import { showVault } from "./vault.js";
import { complain, explain } from "./words.js";
import { pass, readState, signIn, signOut } from "./worker.js";

/** @param {import("./worker.js").State} state @param {string} session */
function show(state, session) {
  const { error } = state;
  const closed = error?.code === "no_worker" ? "away" : error?.code === "unauthorized" ? "signed-out" : undefined;
  const view = closed ?? (session ? "session" : "overview");
  const arrived = showView(view);
  part("lapsed", HTMLElement).hidden = !pass();
  Object.assign(part("trouble", HTMLElement), { hidden: !error || closed }).replaceChildren(
    ...(error ? explain(error) : []),
  );
  // With no answer the state is empty, which clears all that is gone.
  showOverview(state);
  showVault(state);
  showSession(session, state);
  showTrail(state);
  if (arrived && !closed) part(view, HTMLElement).append(part("activity", HTMLElement));
  if (arrived) part(view, HTMLElement).querySelector("h2")?.focus({ preventScroll: true });
}

let next = 0;
let latest = 0;

/** Reads the worker's state, and goes on doing so only while the page can be seen. */
async function refresh() {
  clearTimeout(next);
  const turn = ++latest;
  const session = location.hash.slice(2);
  const state = await readState(trailQuery(session));
  if (turn !== latest) return;
  if (!document.hidden && state.error?.code !== "unauthorized") next = setTimeout(refresh, 1000);
  if (isSeated()) showSeat(state);
  else steadily(() => show(state, session));
}

async function enter() {
  const ticket = location.hash.startsWith("#/") ? "" : location.hash.slice(1);
  if (ticket) {
    history.replaceState(null, "", location.pathname);
    const { error } = await signIn(ticket);
    if (error) complain(error);
  }
  resetTrail();
  await refresh();
}

part("sign-out", HTMLElement).addEventListener("click", () => signOut().then(refresh));
document.addEventListener("visibilitychange", refresh);
addEventListener("stale", refresh);
addEventListener("hashchange", enter);
enter();
