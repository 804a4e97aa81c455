// Taking over: pictures of the live page come in, and gestures go out.
import { complain, notify, part, showView } from "./dom.js";
import { pass } from "./worker.js";

/**
 * @typedef {{kind: string, jpeg?: string, origin?: string, approved?: boolean, why?: string,
 *   error?: import("./worker.js").Fault}} Report
 * @typedef {{kind: string, pass?: string, session?: string, x?: number, y?: number, deltaY?: number,
 *   text?: string, key?: string}} Order
 */

const screen = part("screen", HTMLCanvasElement);
const advice = part("seat-advice", HTMLElement);
const zoom = part("zoom", HTMLButtonElement);

/** @type {WebSocket | undefined} */
let socket;
let lookWhenVisible = false;

export function isSeated() {
  return socket !== undefined;
}

/** @param {Order} order */
function send(order) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(order));
}

function look() {
  lookWhenVisible = document.hidden;
  if (!document.hidden) send({ kind: "look" });
}

/** @param {string} origin @param {string} trust @param {string} tone */
function showOrigin(origin, trust, tone) {
  part("origin", HTMLElement).textContent = origin;
  Object.assign(part("trust", HTMLElement), { textContent: trust, className: `tag ${tone}` });
}

/** Shows the middle of the page at its own size, or all of it. @param {boolean} zoomed */
function setZoom(zoomed) {
  zoom.ariaPressed = String(screen.classList.toggle("zoomed", zoomed));
  const frame = part("window", HTMLElement);
  frame.scrollTo((frame.scrollWidth - frame.clientWidth) / 2, (frame.scrollHeight - frame.clientHeight) / 2);
}

/** The origin changes in the same step as its picture. @param {Report} report */
async function draw({ jpeg, origin = "", approved }) {
  if (!jpeg) return;
  const picture = new Image();
  picture.src = `data:image/jpeg;base64,${jpeg}`;
  await picture.decode();
  if (!socket) return;
  Object.assign(screen, { width: picture.width, height: picture.height });
  screen.getContext("2d")?.drawImage(picture, 0, 0);
  showOrigin(origin, approved ? "approved" : "not approved", approved ? "good" : "bad");
}

/** @param {Report} report @param {string} name */
function hear(report, name) {
  if (report.error) complain(report.error);
  switch (report.kind) {
    case "picture":
      draw(report).finally(() => setTimeout(look, report.jpeg ? 30 : 200));
      break;
    case "enrolling":
      advice.textContent = "Now add a passkey in the site's own settings. It goes straight into the vault.";
      break;
    case "enrolled":
      advice.textContent = "The passkey is in the vault. Finish the site's steps, then hand back.";
      break;
    case "over":
      if (report.why === "logged_in") notify(`Logged in to ${name}. The agent has the session again.`, "good");
      else if (report.why) notify(`The take-over of ${name} is over: ${report.why.replaceAll("_", " ")}.`, "bad");
  }
}

/**
 * Shows a session until it is handed back, or no longer needs a person.
 * @param {import("./worker.js").Session} session
 * @returns {Promise<void>}
 */
export function takeOver({ id, name, obstacle }) {
  const address = new URL("api/seat", location.href);
  address.protocol = address.protocol.replace("http", "ws");
  const line = new WebSocket(address);
  socket = line;

  part("seat-name", HTMLElement).textContent = `You have taken over ${name}`;
  advice.textContent = obstacle
    ? "Do the part that needs a person, and leave the username and password to the vault."
    : "The agent can neither see nor act until you hand back.";
  part("done", HTMLElement).hidden = !obstacle;
  part("enrol", HTMLElement).hidden = Boolean(obstacle);
  showOrigin("", "connecting", "");
  showView("seat");
  setZoom(innerWidth < screen.width / 2);
  screen.focus({ preventScroll: true });
  scrollTo(0, 0);

  let explained = false;
  line.addEventListener("open", () => {
    send({ kind: "take", pass: pass(), session: id });
    look();
  });
  line.addEventListener("message", ({ data }) => {
    /** @type {Report} */
    const report = JSON.parse(data);
    explained ||= report.kind === "over";
    hear(report, name);
  });
  part("hand-back", HTMLElement).onclick = () => {
    explained = true;
    line.close();
  };
  return new Promise((resolve) => {
    line.addEventListener("close", () => {
      if (!explained) notify("The connection ended, so the agent has the session again.", "bad");
      socket = undefined;
      screen.getContext("2d")?.reset();
      part("keys", HTMLFormElement).reset();
      resolve();
    });
  });
}

/** Returns a place in the page's own pixels. @param {MouseEvent} event */
function place({ clientX, clientY }) {
  const box = screen.getBoundingClientRect();
  return {
    x: ((clientX - box.left) * screen.width) / box.width,
    y: ((clientY - box.top) * screen.height) / box.height,
  };
}

// A press is held back until it is known to be a click, which the worker can
// keep from a login form's button, or else a drag or a long press.
/** @type {{start: PointerEvent, at: {x: number, y: number}, down: boolean, timer: number} | undefined} */
let press;

function putDown() {
  if (!press || press.down) return;
  press.down = true;
  send({ kind: "down", ...press.at });
}

/** @param {PointerEvent} event */
function lift(event) {
  if (!press) return;
  clearTimeout(press.timer);
  if (press.down) send({ kind: "up", ...(event.type === "pointerup" ? place(event) : press.at) });
  else if (event.type === "pointerup") send({ kind: "click", ...press.at });
  press = undefined;
}

screen.addEventListener("pointerdown", (event) => {
  if (event.button !== 0 || press) return;
  screen.setPointerCapture(event.pointerId);
  press = { start: event, at: place(event), down: false, timer: setTimeout(putDown, 700) };
});
screen.addEventListener("pointermove", (event) => {
  if (!press) return;
  const panning = event.pointerType === "touch" && zoom.ariaPressed === "true";
  if (!panning && Math.hypot(event.x - press.start.x, event.y - press.start.y) > 6) putDown();
  if (press.down) send({ kind: "drag", ...place(event) });
});
screen.addEventListener("pointerup", lift);
screen.addEventListener("pointercancel", lift);
screen.addEventListener("contextmenu", (event) => event.preventDefault());
screen.addEventListener("wheel", (event) => {
  event.preventDefault();
  const lineHeight = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32;
  send({ kind: "scroll", ...place(event), deltaY: event.deltaY * lineHeight });
});

// Shift+Tab is left to the console, so that a keyboard can leave the picture.
screen.addEventListener("keydown", (event) => {
  const { key } = event;
  if (event.metaKey || (event.ctrlKey && !event.altKey) || (key === "Tab" && event.shiftKey)) return;
  if ([...key].length === 1) send({ kind: "text", text: key });
  else if (/^(Enter|Tab|Backspace|Delete|Escape|Home|End|Arrow|Page)/.test(key)) send({ kind: "key", key });
  else return;
  event.preventDefault();
});
document.addEventListener("paste", (event) => {
  const text = event.clipboardData?.getData("text").trim().slice(0, 1000);
  if (text && document.activeElement === screen) send({ kind: "text", text });
});

part("keys", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  const field = part("text", HTMLInputElement);
  send({ kind: "text", text: field.value });
  field.value = "";
});
part("keys", HTMLFormElement).addEventListener("click", ({ target }) => {
  const { key, scroll } = target instanceof HTMLElement ? target.dataset : {};
  if (key) send({ kind: "key", key });
  if (scroll) send({ kind: "scroll", x: screen.width / 2, y: screen.height / 2, deltaY: Number(scroll) });
});
zoom.addEventListener("click", () => setZoom(zoom.ariaPressed !== "true"));
part("done", HTMLElement).addEventListener("click", () => send({ kind: "done" }));
part("enrol", HTMLElement).addEventListener("click", () => send({ kind: "enrol" }));
document.addEventListener("visibilitychange", () => lookWhenVisible && look());
