// The worker's codes and messages, as the owner reads them.
import { make, notify } from "./dom.js";

/** @import { Fault, Session } from "./worker.js" */

/** @param {string} word an outcome, a state, an operation or a kind of record */
export function tag(word) {
  const good = /^(logged_in|approved|released|rotated)$/.test(word);
  const bad = /^(rejected|refused|blocked|unreachable|held|stopped)$/.test(word);
  const warm = /^(needs_human|asked|taken_over|signed_out|unfinished)$/.test(word);
  const text = word === "needs_human" ? "needs you" : word.replaceAll("_", " ");
  return make("span", `tag ${good ? "good" : bad ? "bad" : warm ? "warm" : ""}`, text);
}

/** @param {Session} session */
export function statusOf({ taken_over, signed_out, state, outcome }) {
  if (signed_out && !taken_over) return "signed_out";
  return taken_over ? "taken_over" : state === "open" && outcome ? outcome : state;
}

/** @param {string} time */
export function clock(time) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  const text = today
    ? date.toLocaleTimeString([], { timeStyle: "short" })
    : date.toLocaleDateString([], { month: "short", day: "numeric" });
  return Object.assign(make("time", "", text), { dateTime: time, title: date.toLocaleString() });
}

/** Sets what stands between backticks as code. @param {string} text */
export function withCode(text) {
  return text.split("`").map((piece, index) => (index % 2 ? make("code", "", piece) : piece));
}

/** Makes a sentence of each message. @param {(string | undefined)[]} messages */
export function prose(...messages) {
  const sentences = messages.flatMap((text) => (text ? `${text.charAt(0).toUpperCase()}${text.slice(1)}.` : []));
  return withCode(sentences.join(" "));
}

/** @param {string | undefined} said */
export function quote(said) {
  return said ? [make("span", "said", "The site says: ", make("q", "", said))] : [];
}

/** @type {Record<string, Partial<Fault>>} Where the worker's words are meant for an agent or a terminal. */
const forOwner = {
  no_session: { message: "that is no longer there: it has ended, or was answered elsewhere", fix: "" },
  session_ended: { fix: "" },
  not_waiting: { message: "the login no longer waits for that", fix: "" },
  unknown_entry: { message: "that entry is no longer held", fix: "" },
  needs_human: { fix: "the login still waits for you" },
  rejected: { fix: "the session has ended" },
  refused: { fix: "" },
  unconfirmed: { fix: "open the session to see its page" },
  no_form: { fix: "open the session to see its page" },
  draining: { fix: "" },
  vault_locked: { fix: "run `keyusher unlock`" },
};

/** @param {Fault} fault */
export function explain(fault) {
  const { message, fix } = { ...fault, ...forOwner[fault.code] };
  return prose(message, fix);
}

/** @param {Fault} fault */
export function complain(fault) {
  notify("bad", ...explain(fault));
}

/** Says why a login stands where it does. A fix that is a command is the agent's. @param {Session} session */
export function standing({ why, said, fix }) {
  return [...prose(why, fix?.startsWith("try again") ? fix : ""), ...quote(said)];
}
