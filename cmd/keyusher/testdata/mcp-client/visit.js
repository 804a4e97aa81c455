// Visits the demo shop through the official client: over standard input and
// output, or over streamable HTTP when given an address and a token.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [address, token] = process.argv.slice(2);
const client = new Client({ name: "visit", version: "1" });
await client.connect(
  address
    ? new StreamableHTTPClientTransport(new URL(address), {
        requestInit: { headers: { Authorization: `Bearer ${token}` } },
      })
    : new StdioClientTransport({
        command: "keyusher",
        args: ["mcp"],
        env: { KEYUSHER_HOME: process.env.KEYUSHER_HOME },
      }),
);

/**
 * Calls a tool, and checks that it shows no secret.
 * @param {string} name
 * @param {Record<string, string | number | boolean>} [args]
 * @param {boolean} [fails]
 * @returns {Promise<string>} the result's text
 */
async function call(name, args, fails = false) {
  const result = await client.callTool({ name, arguments: args });
  const text = result.content.map((part) => part.text).join("");
  assert.equal(Boolean(result.isError), fails, text);
  for (const secret of ["USERNAME", "PASSWORD", "APIKEY"])
    assert.ok(!text.includes(process.env[secret]), `${name} showed ${secret}`);
  return text;
}

assert.match(client.getInstructions(), /untrusted/);
const { tools } = await client.listTools();
assert.deepEqual(tools.map((tool) => tool.name).sort(), [
  "act",
  "click",
  "close",
  "fill",
  "login",
  "logins",
  "open",
  "screenshot",
  "view",
  "wait",
]);
assert.match(await call("logins"), /^shop /);
const home = await call("login", { name: "shop" });
assert.match(home, /^outcome: logged_in/);
const [, settings] = home.match(/link "Settings".*ref=(\w+)/);
assert.match(await call("browser_click", { element: "Settings link", target: settings }), /<secret>password<\/secret>/);
assert.match(await call("act", { action: "back" }), /heading "Overview"/);
assert.match(await call("open", { url: "/orders" }), /heading "Orders"/);
assert.match(await call("wait", { text: "Orders" }), /heading "Orders"/);
assert.match(await call("click", { target: "No such thing", timeout: "200ms" }, true), /^error \(\w+\): .*\nfix: /);
assert.match(await call("browser_evaluate", { function: "() => document.cookie" }, true), /refused/);
assert.match(await call("close"), /^closed /);
await client.close();
console.log("visited");
