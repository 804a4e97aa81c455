// Taking over: pictures of the live page come in, and gestures go out.
import { dismissNotice, notify, part, showView } from "./dom.js";
import { lookAt, sendGesturesTo } from "./gestures.js";
import { blank, draw } from "./picture.js";
import { complain, prose, standing } from "./words.js";
import { pass } from "./worker.js";

/** @import { Report, Session, State } from "./worker.js" */

/** @type {Record<string, string>} */
const endings = {
  rejected: "the site refused the login",
  refused: "the vault would not send a secret there",
  blocked: "the site turns the browser away",
  unreachable: "the site did not answer",
};

const browser = part("seat-browser", HTMLElement);

/** @type {{line: WebSocket, session: Session, explained: boolean} | undefined} */
let seat;
let lookWhenVisible = false;

export function isSeated() {
  return seat !== undefined;
}

/** @param {import("./gestures.js").Order} order */
function send(order) {
  if (order.kind === "done") advise("", "Going on. If the site asks again, answer it again.");
  if (seat?.line.readyState === WebSocket.OPEN) seat.line.send(JSON.stringify(order));
}

function look() {
  lookWhenVisible = document.hidden;
  if (!document.hidden) send({ kind: "look" });
}

/** @param {"" | "warm"} tone @param {(Node | string)[]} words */
function advise(tone, ...words) {
  Object.assign(part("seat-advice", HTMLElement), { className: tone }).replaceChildren(...words);
}

/** @param {Report} report @param {NonNullable<typeof seat>} mine */
function hear(report, mine) {
  const { name, outcome, signed_out } = mine.session;
  switch (report.kind) {
    case "seated":
      return lookAt({ x: report.x ?? 0, y: report.y ?? 0 });
    case "picture":
      if (report.jpeg)
        part("enrol", HTMLElement).hidden = !report.may_enrol || outcome !== "logged_in" || Boolean(signed_out);
      return draw(browser, report, () => seat === mine).finally(
        () => seat === mine && setTimeout(look, report.jpeg ? 30 : 200),
      );
    case "enrolling":
      return advise("", "Now add a passkey in the site's own settings. It goes straight into the vault.");
    case "enrolled":
      return advise("", "The passkey is in the vault. Finish the site's steps, then hand back.");
    case "problem":
      return advise("warm", ...prose(report.error?.message, report.error?.fix));
  }
  mine.explained = true;
  if (report.error) complain(report.error);
  else if (report.why === "logged_in") notify("good", `Logged in to ${name}. The agent has the session again.`);
  else notify("bad", ...prose(`the session of ${name} has ended`, endings[report.why ?? ""]));
}

/** Says why the login did not go on, each time that it has tried. @param {State} state */
export function showSeat(state) {
  const now = state.sessions?.find(({ id }) => id === seat?.session.id);
  if (!seat || !now || now.verdicts === seat.session.verdicts) return;
  seat.session = now;
  if (now.outcome !== "logged_in") advise("warm", "Not done yet. ", ...standing(now));
}

/** Shows a session until it is handed back, or no longer needs a person. @param {Session} session */
export function takeOver(session) {
  const address = new URL("api/seat", location.href);
  address.protocol = address.protocol.replace("http", "ws");
  const line = new WebSocket(address);
  const mine = { line, session, explained: false };
  seat = mine;
  // An entry of its own, so that Back hands the session back and stays in the console.
  history.pushState("seat", "");

  const inside = session.outcome === "logged_in";
  part("seat-name", HTMLElement).textContent = `You have taken over ${session.name}`;
  if (inside) advise("", "The agent can neither see nor act until you hand back.");
  else advise("", "Do the part that needs a person, and leave the username and password to the vault.");
  part("done", HTMLElement).hidden = inside;
  part("enrol", HTMLElement).hidden = true;
  blank(browser, "connecting");
  dismissNotice();
  showView("seat");
  sendGesturesTo(send);
  part("screen", HTMLElement).focus({ preventScroll: true });
  scrollTo(0, 0);

  line.addEventListener("open", () => {
    send({ kind: "take", pass: pass(), session: session.id });
    look();
  });
  line.addEventListener("message", ({ data }) => hear(JSON.parse(data), mine));
  line.addEventListener("close", () => {
    if (!mine.explained) notify("bad", "The connection ended, so the agent has the session again.");
    seat = undefined;
    blank(browser, "");
    sendGesturesTo(send);
    if (history.state === "seat") history.back();
    dispatchEvent(new Event("stale"));
  });
}

function handBack() {
  if (!seat) return;
  seat.explained = true;
  seat.line.close();
}

addEventListener("popstate", handBack);
part("hand-back", HTMLElement).addEventListener("click", handBack);
part("enrol", HTMLElement).addEventListener("click", () => send({ kind: "enrol" }));
document.addEventListener("visibilitychange", () => lookWhenVisible && look());
