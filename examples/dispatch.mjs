// A dispatcher in Node, with no dependency: it signs a job, has the worker run
// it, and prints the reply. Hand the reply's token to the agent.
//
//   node dispatch.mjs KEY_FILE WORKER_URL LOGIN_URL SECRET
import { createPrivateKey, randomUUID, sign } from "node:crypto";
import { readFileSync } from "node:fs";

const [keyFile, worker, url, secret] = process.argv.slice(2);
const key = createPrivateKey(readFileSync(keyFile));

/**
 * @param {string} typ
 * @param {object} claims
 * @returns {string} a compact JWS that is valid for five minutes
 */
function signed(typ, claims) {
  const exp = Math.floor(Date.now() / 1000) + 300;
  const input = [
    { alg: "EdDSA", typ },
    { ...claims, exp },
  ]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${input}.${sign(null, Buffer.from(input), key).toString("base64url")}`;
}

const job = signed("keyusher-job+jwt", { jti: randomUUID(), url, secret, allow: ["read"] });
const response = await fetch(new URL("/v1/jobs", worker), {
  method: "POST",
  headers: { Authorization: `Bearer ${signed("keyusher-dispatcher+jwt", {})}` },
  body: JSON.stringify({ job }),
});
const reply = await response.json();
console.log(JSON.stringify(reply, null, 2));
process.exitCode = reply.ok ? 0 : 1;
