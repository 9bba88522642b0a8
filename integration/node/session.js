// Lets a test make calls through the official TypeScript client. After the sign-in, each line of standard
// input is a call as JSON, and each line of standard output is its result.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";
import { memoryProvider, readCallback } from "./oauth.js";

const [url, redirectUrl] = process.argv.slice(2);
const authProvider = memoryProvider("TypeScript SDK", redirectUrl);
const info = { name: "test", version: "1" };
const transport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });

const unsigned = transport();
await assert.rejects(new Client(info).connect(unsigned), UnauthorizedError);
await unsigned.finishAuth(await readCallback());

const client = new Client(info, { versionNegotiation: { mode: "auto" } });
await client.connect(transport());
const { tools } = await client.listTools(); // from here on, the client checks results against their schemas
console.log(JSON.stringify(tools.map((tool) => tool.name)));

for await (const line of createInterface({ input: process.stdin })) {
  const { isError, content } = await client.callTool(JSON.parse(line));
  console.log(JSON.stringify({ isError, text: content[0].text }));
}
await client.close();
