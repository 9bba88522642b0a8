// Lets a test make calls through the official TypeScript client. After the sign-in, each line of standard
// input is a call as JSON, and each line of standard output is its result.
import { createInterface } from "node:readline";
import { signInOfficialClient } from "./oauth.js";

const connect = await signInOfficialClient(...process.argv.slice(2));
const client = await connect({ versionNegotiation: { mode: "auto" } });
const { tools } = await client.listTools(); // from here on, the client checks results against their schemas
console.log(JSON.stringify(tools.map((tool) => tool.name)));

for await (const line of createInterface({ input: process.stdin })) {
  const { isError, content } = await client.callTool(JSON.parse(line));
  console.log(JSON.stringify({ isError, text: content[0].text }));
}
await client.close();
