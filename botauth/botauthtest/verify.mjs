// Reads a key directory and signed messages, and prints for each why it does not verify, or "".
import { json } from "node:stream/consumers";
import { verify as verifyMessage } from "http-message-sig";
import { helpers, jwkToKeyID, verify } from "web-bot-auth";
import { verifierFromJWK } from "web-bot-auth/crypto";

const { directory, messages } = await json(process.stdin);
const [key] = directory.keys;
const keyID = await jwkToKeyID(key, helpers.WEBCRYPTO_SHA256, helpers.BASE64URL_DECODE);
const bySignature = await verifierFromJWK(key);
const byKey = (data, signature, parameters) => {
  if (parameters.keyid !== keyID) throw new Error("the directory has no such key");
  return bySignature(data, signature, parameters);
};

const check = ({ url, headers, isReply }) =>
  isReply
    ? verifyMessage({ request: new Request(url), response: new Response("", { headers }) }, byKey)
    : verify(new Request(url, { headers }), byKey);
const faults = await Promise.allSettled(messages.map(check));
console.log(JSON.stringify(faults.map((fault) => fault.reason?.message ?? "")));
