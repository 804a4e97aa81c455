// The overview: what waits, what is open or held, and what has happened.
import { complain, make, notify, part, sentence, showList, showView } from "./dom.js";
import { isSeated, takeOver } from "./seat.js";
import { call, readState, signIn, signOut } from "./worker.js";

/** @import { Approval, AuditRecord, Call, Hold, Session } from "./worker.js" */

/** @type {Record<string, string>} */
const obstacles = {
  captcha: "The site shows a CAPTCHA",
  code: "The site asks for a code",
  push: "The site waits for your approval elsewhere",
  expired_password: "The site wants the password changed",
};

/** @param {string} word an outcome, a state or a kind of record */
function tag(word) {
  const good = /^(logged_in|approved|released)$/.test(word);
  const bad = /^(rejected|refused|blocked|unreachable|held|stopped)$/.test(word);
  const warm = /^(needs_human|asked|taken_over)$/.test(word);
  return make("span", `tag ${good ? "good" : bad ? "bad" : warm ? "warm" : ""}`, word.replaceAll("_", " "));
}

/** @param {string} time */
function clock(time) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  const text = today
    ? date.toLocaleTimeString([], { timeStyle: "short" })
    : date.toLocaleDateString([], { month: "short", day: "numeric" });
  return Object.assign(make("time", "", text), { dateTime: time, title: date.toLocaleString() });
}

/** @param {string} label @param {string} className @param {() => void | Promise<void>} action */
function button(label, className, action) {
  const control = Object.assign(make("button", className, label), { type: "button" });
  control.addEventListener("click", async () => {
    control.disabled = true;
    await action();
    control.disabled = false;
  });
  return control;
}

/** @param {Call} request @param {string} done */
async function order(request, done) {
  const { error } = await call(request);
  if (error) complain(error);
  else notify(done, "good");
  await refresh();
}

/** @param {Approval} approval */
function approvalCard({ session, caller, name, origins, until }) {
  return make(
    "li",
    "card",
    make("p", "quiet", "Approval · expires at ", clock(until)),
    make("h3", "", `${caller} asks for ${name}`),
    make("p", "origins", ...origins.map((origin) => make("code", "", origin))),
    make(
      "div",
      "actions",
      button("Approve", "primary", () => order({ op: "approve", session }, `Approved ${name}.`)),
      button("Deny", "", () => order({ op: "deny", session }, `Denied ${name}.`)),
    ),
  );
}

/** @param {Session} session */
function codeControls({ id, name }) {
  const field = Object.assign(make("input", ""), { autocomplete: "one-time-code", placeholder: "Code" });
  field.ariaLabel = `Code for ${name}`;
  const send = button("Send code", "primary", async () => {
    const code = field.value;
    field.value = "";
    await order({ op: "code", session: id, code }, `Logged in to ${name}.`);
  });
  field.addEventListener("keydown", ({ key }) => key === "Enter" && send.click());
  return [field, send];
}

/** @param {Session} session @param {string} className */
function takeOverButton(session, className) {
  return button("Take over", className, () => takeOver(session).then(refresh));
}

/** @param {Session} session */
function obstacleCard(session) {
  const controls = session.obstacle === "code" ? codeControls(session) : [];
  return make(
    "li",
    "card",
    make("p", "quiet", `${session.name} · for ${session.caller}`),
    make("h3", "", obstacles[session.obstacle ?? ""] ?? "The site asks for something more"),
    make("p", "origins", make("code", "", session.site)),
    make("div", "actions", ...controls, takeOverButton(session, controls.length ? "" : "primary")),
  );
}

/** @param {Session} session */
function sessionRow(session) {
  const { id, name, site, caller, state, outcome, opened } = session;
  const status = session.taken_over ? "taken_over" : state === "open" && outcome ? outcome : state;
  return make(
    "li",
    "",
    make(
      "div",
      "",
      make("h3", "", name, tag(status)),
      make("p", "quiet", site),
      make("p", "quiet", `${caller} · since `, clock(opened)),
    ),
    make(
      "div",
      "actions",
      takeOverButton(session, ""),
      button("End", "danger", () => order({ op: "close", session: id }, `Ended the session of ${name}.`)),
    ),
  );
}

/** @param {Hold} hold */
function holdRow({ name, reason, since }) {
  return make(
    "li",
    "",
    make("div", "", make("h3", "", name, tag("held")), make("p", "quiet", `${sentence(reason)} `, clock(since))),
    button("Release", "", () => order({ op: "release", name }, `Released ${name}.`)),
  );
}

/** @param {AuditRecord} record */
function trailRow({ time, kind, caller, name, op, label, origin, result, detail }) {
  const what = [op?.replaceAll("_", " "), label, origin, detail].filter(Boolean).join(" · ");
  return make(
    "li",
    "",
    clock(time),
    tag(kind === "outcome" && result ? result : kind),
    make("p", "", make("b", "", name ?? ""), " ", make("span", "quiet", caller ?? ""), make("span", "what", what)),
  );
}

let next = 0;

/** Reads the worker's state, and goes on doing so only while the overview can be seen. */
async function refresh() {
  if (isSeated()) return;
  const state = await readState();
  clearTimeout(next);
  if (isSeated()) return;
  part("link-state", HTMLElement).hidden = state.error?.code !== "no_worker";
  if (state.error?.code === "unauthorized") {
    document.title = "keyusher";
    return showView("signed-out");
  }
  if (!document.hidden) next = setTimeout(refresh, 1000);
  if (state.error?.code === "no_worker") return;
  if (state.error) complain(state.error);

  // Without the time of its last use, a busy session's row is not drawn anew under the pointer.
  const sessions = (state.sessions ?? [])
    .filter((session) => session.state !== "waiting")
    .map((session) => ({ ...session, last_used: "" }));
  const waiting = [...(state.approvals ?? []), ...sessions.filter((session) => session.obstacle)];
  showList("waiting", waiting, (item) => ("origins" in item ? approvalCard(item) : obstacleCard(item)));
  showList("sessions", sessions, sessionRow);
  showList("holds", state.holds ?? [], holdRow);
  showList("trail", state.trail ?? [], trailRow);
  document.title = waiting.length ? `(${waiting.length}) keyusher` : "keyusher";
  showView("overview");
}

async function enter() {
  const ticket = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  if (ticket) {
    const { error } = await signIn(ticket);
    if (error) complain(error);
  }
  await refresh();
}

part("sign-out", HTMLElement).addEventListener("click", () => signOut().then(refresh));
document.addEventListener("visibilitychange", refresh);
addEventListener("hashchange", enter);
enter();
