// Calls to the worker. The pass is in localStorage, which unlike a cookie is
// closed to the host's other ports.

/**
 * @typedef {{code: string, message: string, fix?: string}} Fault
 * @typedef {{session: string, caller: string, name: string, origins: string[], until: string}} Approval
 * @typedef {{id: string, name: string, site: string, caller: string, state: string, outcome?: string,
 *   obstacle?: string, taken_over?: boolean, opened: string, last_used: string}} Session
 * @typedef {{name: string, reason: string, since: string}} Hold
 * @typedef {{seq: number, time: string, kind: string, caller?: string, name?: string, op?: string,
 *   label?: string, origin?: string, result?: string, detail?: string}} AuditRecord
 * @typedef {{ok: boolean, error?: Fault, token?: string, approvals?: Approval[], sessions?: Session[],
 *   holds?: Hold[], trail?: AuditRecord[]}} Reply
 * @typedef {{op: string, session?: string, name?: string, code?: string}} Call
 */

export function pass() {
  return localStorage.getItem("pass") ?? "";
}

/**
 * @param {string} path
 * @param {RequestInit} init
 * @returns {Promise<Reply>}
 */
async function ask(path, init, bearer = pass()) {
  try {
    const response = await fetch(`api/${path}`, { ...init, headers: { Authorization: `Bearer ${bearer}` } });
    return await response.json();
  } catch {
    return { ok: false, error: { code: "no_worker", message: "the worker did not answer", fix: "see that it runs" } };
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

export function readState() {
  return ask("state", { signal: AbortSignal.timeout(10000) });
}

/** @param {Call} request */
export function call(request) {
  return ask("call", { method: "POST", body: JSON.stringify(request) });
}
