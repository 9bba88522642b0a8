// Drives the gateway with the official TypeScript client, given only its URL. It prints the
// authorization URL, reads the callback's query from standard input, and prints what it did.
import assert from "node:assert/strict";
import { signInOfficialClient } from "./oauth.js";

const connect = await signInOfficialClient(...process.argv.slice(2));

for (const options of [{}, { versionNegotiation: { mode: "auto" } }]) {
  const client = await connect(options);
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
