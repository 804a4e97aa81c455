// Calls to the worker. The pass is in localStorage, which unlike a cookie is
// closed to the host's other ports.

/**
 * @typedef {{code: string, message: string, fix?: string}} Fault
 * @typedef {{session: string, caller: string, name: string, origins: string[], until: string,
 *   number?: number, secret?: string, url?: string, title?: string, form?: string[], steps?: string[]}} Approval
 * @typedef {{id: string, name: string, site: string, caller: string, state: string, outcome?: string,
 *   obstacle?: string, taken_over?: boolean, signed_out?: boolean, opened: string, page?: string, title?: string,
 *   verdicts: number, why?: string, said?: string, fix?: string}} Session
 * @typedef {{name: string, cause?: string, reason: string, said?: string, since: string, in_vault: boolean}} Hold
 * @typedef {{name: string, why: string}} Rest
 * @typedef {{name: string, kind: string, origin: string, time: string}} Kept
 * @typedef {{name: string, state: string, started?: string, error?: Fault}} Rotation
 * @typedef {{seq: number, time: string, kind: string, caller?: string, session?: string, name?: string,
 *   op?: string, label?: string, origin?: string, result?: string, detail?: string, page?: string,
 *   element?: string, reason?: string}} AuditRecord
 * @typedef {{error?: Fault, approvals?: Approval[], sessions?: Session[], holds?: Hold[], rests?: Rest[],
 *   kept?: Kept[], rotations?: Rotation[], trail?: AuditRecord[], older?: number}} State
 * @typedef {{kind?: string, jpeg?: string, origin?: string, approved?: boolean, may_enrol?: boolean,
 *   x?: number, y?: number, why?: string, error?: Fault}} Report
 * @typedef {{error?: Fault, token?: string, said?: string}} Reply
 * @typedef {{op: string, session?: string, name?: string, code?: string, number?: number}} Call
 */

export function pass() {
  return localStorage.getItem("pass") ?? "";
}

/**
 * @param {string} path
 * @param {RequestInit} init
 * @returns {Promise<Reply & State & Report>}
 */
async function ask(path, init, bearer = pass()) {
  try {
    const response = await fetch(`api/${path}`, { ...init, headers: { Authorization: `Bearer ${bearer}` } });
    return await response.json();
  } catch {
    return { error: { code: "no_worker", message: "the worker did not answer" } };
  }
}

/** @param {string} ticket */
export async function signIn(ticket) {
  const reply = await ask("sign-in", { method: "POST" }, ticket);
  if (reply.token) localStorage.setItem("pass", reply.token);
  return reply;
}

export async function signOut() {
  await ask("sign-out", { method: "POST" });
  localStorage.removeItem("pass");
}

/** @param {Record<string, string>} trail which page of it to bring @returns {Promise<State>} */
export function readState(trail) {
  return ask(`state?${new URLSearchParams(trail)}`, { signal: AbortSignal.timeout(10000) });
}

/** @param {string} session @returns {Promise<Report>} */
export function readPicture(session) {
  return ask(`picture?${new URLSearchParams({ session })}`, {});
}

/** @param {Call} request @returns {Promise<Reply>} */
export function call(request) {
  return ask("call", { method: "POST", body: JSON.stringify(request) });
}

/** @param {string} name @param {string} password @returns {Promise<Reply>} */
export function correctPassword(name, password) {
  return ask("password", { method: "POST", body: JSON.stringify({ name, password }) });
}
