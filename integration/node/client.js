// Drives the gateway with the official TypeScript client, given only its URL. It prints the
// authorization URL, reads the callback's query from standard input, and prints what it did.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";

const [url, redirectUrl] = process.argv.slice(2);
const saved = {};
const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "TypeScript SDK", redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" },
  clientInformation: () => saved.client,
  saveClientInformation: (client) => void (saved.client = client),
  tokens: () => saved.tokens,
  saveTokens: (tokens) => void (saved.tokens = tokens),
  codeVerifier: () => saved.verifier,
  saveCodeVerifier: (verifier) => void (saved.verifier = verifier),
  discoveryState: () => saved.discovery,
  saveDiscoveryState: (state) => void (saved.discovery = state),
  redirectToAuthorization: (address) => console.log(address.href),
};
const info = { name: "test", version: "1" };
const transport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });

const unsigned = transport();
await assert.rejects(new Client(info).connect(unsigned), UnauthorizedError);
const input = createInterface({ input: process.stdin });
const [callback] = await once(input, "line");
input.close();
await unsigned.finishAuth(new URLSearchParams(callback));

for (const options of [{}, { versionNegotiation: { mode: "auto" } }]) {
  const client = new Client(info, options);
  await client.connect(transport());
  await client.listTools(); // from here on, the client checks results against their schemas
  const call = async (name, args) => {
    const result = await client.callTool({ name, arguments: args });
    assert.ok(!result.isError, JSON.stringify(result.content));
    return result.structuredContent;
  };

  const workspace = (await call("list_workspaces", {})).workspaces[0].slug;
  const { board_id } = (await call("list_boards", { workspace })).boards[0];
  const { task_id, identifier } = (await call("create_task", { workspace, board_id, title: "From TypeScript" })).task;
  assert.equal((await call("find_task", { workspace, reference: identifier })).matches[0].task_id, task_id);
  const task = { workspace, board_id, task_id };
  assert.equal((await call("update_task", { ...task, status_id: "done" })).task.completed, true);
  assert.equal((await call("delete_task", task)).deleted, true);
  assert.equal((await client.callTool({ name: "get_task", arguments: task })).isError, true);
  console.log("worked on", client.getNegotiatedProtocolVersion());
  await client.close();
}
