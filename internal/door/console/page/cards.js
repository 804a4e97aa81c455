// What waits for the owner, and the sessions: a card or a row for each.
import { about, button, fieldWithButton } from "./controls.js";
import { make, notify, part, setText, showList } from "./dom.js";
import { takeOver } from "./seat.js";
import { clock, complain, prose, quote, standing, statusOf, tag } from "./words.js";
import { call, correctPassword } from "./worker.js";

/** @import { Approval, Hold, Reply, Rest, Session, State } from "./worker.js" */

/** @type {Record<string, string>} */
const obstacles = {
  captcha: "The site shows a CAPTCHA",
  code: "The site asks for a code",
  push: "The site waits for your approval elsewhere",
  expired_password: "The site wants the password changed",
};

/** @type {Record<string, string>} What to do about each cause of a hold. */
const remedies = {
  rejected: "sign in to the site yourself to check the account, then correct the password",
  guessed: "the agent may know this password, so change it on the site, then give the new one",
  unanswered: "sign in to the site yourself, and release the entry if its password works",
  interrupted: "sign in to the site yourself, and release the entry if its password works",
  wrong_codes: "check where the codes come from, and correct the entry with `keyusher vault edit`",
};

/** @param {Promise<Reply>} request @param {string} done */
async function order(request, done) {
  const { error } = await request;
  if (error) complain(error);
  else notify("good", done);
  dispatchEvent(new Event("stale"));
}

/** @param {string} subject @param {(Node | string)[]} context @param {string} title @param {Node[]} body @param {Node[]} controls */
function card(subject, context, title, body, controls) {
  const parts = [make("p", "quiet", ...context), make("h3", "", title), make("div", "body", ...body)];
  return about(subject, make("li", "card", ...parts, make("div", "actions", ...controls)));
}

/** @param {string} id @param {string} text */
export function sessionLink(id, text) {
  return Object.assign(make("a", "", text), { href: `#/${id}` });
}

/** @param {string} heading @param {string[]} lines of the page's or the agent's */
function excerpt(heading, lines) {
  return lines.length ? [make("p", "quiet", heading), make("pre", "", lines.join("\n"))] : [];
}

/** A login, or a secret for a form that the agent chose. @param {Approval} approval */
function approvalCard({ session, number, caller, name, origins, until, secret, url, form = [], steps = [] }) {
  const what = secret?.startsWith("kept:") ? `the kept secret ${secret.slice(5)}` : `the ${secret} of ${name}`;
  const subject = secret ? what : name;
  /** @param {string} op @param {string} done */
  const answer = (op, done) => () => order(call({ op, session, number }), `${done} ${subject}.`);
  return card(
    `approval ${session} ${number}`,
    [
      secret ? "Confirmation" : "Approval",
      " · expires at ",
      clock(until),
      ...(secret ? [" · ", sessionLink(session, session)] : []),
    ],
    secret ? `${caller} wants ${what} filled into a form` : `${caller} asks for ${name}`,
    [
      ...origins.map((origin) => make("code", "", origin)),
      ...excerpt(`The form, on ${url}`, form),
      ...excerpt("The agent's last steps", steps),
    ],
    [button("Approve", "primary", answer("approve", "Approved")), button("Deny", "", answer("deny", "Denied"))],
  );
}

/** @param {Session} session */
function obstacleCard(session) {
  const { id, name, caller, site, obstacle = "" } = session;
  const field = {
    autocomplete: "one-time-code",
    placeholder: "Code",
    ariaLabel: `Code for ${name}`,
  };
  /** @param {string} code */
  const send = (code) => order(call({ op: "code", session: id, code }), `Logged in to ${name}.`);
  const controls = obstacle === "code" ? fieldWithButton(field, "Send code", send) : [];
  return card(
    `obstacle ${id}`,
    [`${name} · for ${caller} · `, sessionLink(id, id)],
    obstacles[obstacle] ?? "The site asks for something more",
    [make("code", "", site), make("p", "", ...standing(session))],
    [...controls, button("Take over", controls.length ? "" : "primary", () => takeOver(session))],
  );
}

/** @param {Hold} hold */
function holdCard({ name, cause = "rejected", reason, said, since, in_vault }) {
  const field = {
    type: "password",
    autocomplete: "off",
    placeholder: "Right password",
    ariaLabel: `Password for ${name}`,
  };
  /** @param {string} password */
  const save = (password) => order(correctPassword(name, password), `Saved. ${name} can be used again.`);
  const elsewhere = in_vault ? "" : "its password is in a back end, where a change ends the hold";
  return card(
    `hold ${name}`,
    ["Held since ", clock(since)],
    `Agents cannot use ${name}`,
    [
      make("p", "", ...prose(reason), ...quote(said)),
      make(
        "p",
        "quiet",
        ...prose(remedies[cause], elsewhere, "releasing it sends the same password again, which may lock the account"),
      ),
    ],
    [
      ...(in_vault && cause !== "wrong_codes" ? fieldWithButton(field, "Save", save) : []),
      button("Release", "", () => order(call({ op: "release", name }), `Released ${name}.`)),
    ],
  );
}

/** @param {Rest} rest */
function restCard({ name, why }) {
  return card(
    `rest ${name}`,
    ["This ends by itself"],
    `New logins to ${name} must wait`,
    [make("p", "", why, ".")],
    [button("Allow now", "", () => order(call({ op: "release", name }), `${name} can be used again.`))],
  );
}

/** @param {Session} session */
export function sessionActions(session) {
  const { id, name } = session;
  return make(
    "div",
    "actions",
    button("Take over", "", () => takeOver(session)),
    button("End", "danger", () => order(call({ op: "close", session: id }), `Ended the session of ${name}.`)),
  );
}

/** @param {Session} session */
function sessionRow(session) {
  const { id, name, caller, opened } = session;
  const title = make("h3", "", sessionLink(id, name), tag(statusOf(session)));
  const who = make("p", "quiet", `${caller} · ${id} · since `, clock(opened));
  return about(id, make("li", "", make("div", "", title, make("p", "where"), who), sessionActions(session)));
}

/** Leaves out what each action changes, so that a busy session's row is not drawn anew under the pointer. @param {Session} session */
export function lasting(session) {
  return { ...session, last_used: "", page: "", title: "" };
}

/** @template T @param {T[] | undefined} items @param {(item: T) => HTMLElement} draw */
function drawnBy(items, draw) {
  return (items ?? []).map((item) => ({ item, draw: () => draw(item) }));
}

/** @param {State} state */
export function showOverview(state) {
  const sessions = (state.sessions ?? []).filter((session) => session.state !== "waiting");
  const hindered = sessions.filter((session) => session.obstacle).map(lasting);
  const waiting = [
    ...drawnBy(state.approvals, approvalCard),
    ...drawnBy(hindered, obstacleCard),
    ...drawnBy(state.holds, holdCard),
  ];
  showList("waiting", [...waiting, ...drawnBy(state.rests, restCard)], ({ draw }) => draw());
  showList("sessions", sessions.map(lasting), sessionRow);
  for (const [index, where] of part("sessions", HTMLElement).querySelectorAll(".where").entries()) {
    setText(where, sessions[index].page ?? sessions[index].site);
  }
  document.title = waiting.length ? `(${waiting.length}) keyusher` : "keyusher";
}
