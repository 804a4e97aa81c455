// One session's page: who has it, where it is, and a picture that leaves its agent alone.
import { lasting, sessionActions } from "./cards.js";
import { about } from "./controls.js";
import { make, part, setText, showList } from "./dom.js";
import { blank, draw } from "./picture.js";
import { clock, standing, statusOf, tag } from "./words.js";
import { readPicture } from "./worker.js";

/** @import { Session, State } from "./worker.js" */

const browser = part("watch", HTMLElement);
let watched = "";
let looking = false;

/** @param {Session} session */
function summary(session) {
  const { id, name, caller, opened, outcome } = session;
  const facts = make(
    "div",
    "",
    make("h3", "", name, tag(statusOf(session))),
    make("p", "quiet", `${caller} · since `, clock(opened)),
    make("p", "", ...(outcome === "logged_in" ? [] : standing(session))),
  );
  return about(`page ${id}`, make("li", "", facts, sessionActions(session)));
}

/** Takes one picture at a time, so a slow line gets no backlog. @param {string} id */
async function look(id) {
  if (looking) return;
  looking = true;
  const report = await readPicture(id);
  looking = false;
  await draw(browser, report, () => watched === id);
}

/** @param {string} id of the session, or "" to stop watching @param {State} state */
export function showSession(id, state) {
  const session = state.sessions?.find((open) => open.id === id);
  if (watched !== (session?.id ?? "")) blank(browser, "connecting");
  watched = session?.id ?? "";
  browser.hidden = !session;
  setText(part("session-name", HTMLElement), `Session ${id}`);
  setText(part("session-title", HTMLElement), session?.title ?? "");
  setText(part("session-page", HTMLElement), session?.page ?? "");
  showList("summary", session ? [lasting(session)] : [], summary);
  if (session) look(id);
}
