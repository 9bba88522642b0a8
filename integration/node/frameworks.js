// Has one of several clients sign in, list the tools, call one, meet a limit and carry on, all in one
// session. Each step prints what a model would be shown.
import { auth, Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { memoryProvider, readCallback } from "./oauth.js";

const [name, url, callback] = process.argv.slice(2);
const authProvider = memoryProvider(name, callback);

async function signIn(authorize, finishing) {
  await authorize(authProvider, { serverUrl: url });
  const query = await readCallback();
  await authorize(authProvider, { serverUrl: url, authorizationCode: query.get("code"), ...finishing(query) });
}
const signInWithSDK = () => signIn(auth, (query) => ({ iss: query.get("iss") }));
const byName = (tools, call) => Object.fromEntries(tools.map((tool) => [tool.name, (args) => call(tool, args)]));

const clients = {
  async "mcp-remote"() {
    const client = new Client({ name, version: "1" });
    const args = ["node_modules/.bin/mcp-remote", url, callback, "--allow-http", "--host", "127.0.0.1"];
    await client.connect(new StdioClientTransport({ command: process.execPath, args, env: process.env }));
    const { tools } = await client.listTools();
    return [client, byName(tools, (tool, args) => client.callTool({ name: tool.name, arguments: args }))];
  },

  async openai() {
    const { getAllMcpTools, MCPServerStreamableHttp, RunContext, setTracingDisabled } = await import("@openai/agents");
    setTracingDisabled(true);
    await signInWithSDK();
    const server = new MCPServerStreamableHttp({ url, authProvider });
    await server.connect();
    const tools = await getAllMcpTools({ mcpServers: [server], convertSchemasToStrict: true });
    console.log("not strict:", JSON.stringify(tools.filter((tool) => !tool.strict).map((tool) => tool.name)));
    // In strict form a model gives every argument, and null for those that it does not want.
    const nulls = (tool) => Object.fromEntries(Object.keys(tool.parameters.properties).map((key) => [key, null]));
    return [server, byName(tools, (tool, args) => tool.invoke(new RunContext(), JSON.stringify({ ...nulls(tool), ...args })))];
  },

  async langchain() {
    const { MCPAdapter } = await import("@langchain/mcp-adapters");
    await signInWithSDK();
    const adapter = new MCPAdapter({ servers: { coline: { url, authProvider } }, prefixToolNameWithServerName: false });
    const asked = (tool, args) => tool.invoke({ type: "tool_call", id: "1", name: tool.name, args });
    return [adapter, byName(await adapter.listTools(), async (tool, args) => (await asked(tool, args)).content)];
  },

  async vercel() {
    const vercel = await import("@ai-sdk/mcp");
    await signIn(vercel.auth, (query) => ({ callbackIssuer: query.get("iss") }));
    const client = await vercel.createMCPClient({ transport: { type: "http", url, authProvider } });
    const tools = Object.entries(await client.tools()).map(([name, tool]) => ({ ...tool, name }));
    return [client, byName(tools, (tool, args) => tool.execute(args, { toolCallId: "1", messages: [] }))];
  },
};

const [session, tools] = await clients[name]();
console.log("tools:", Object.keys(tools).join(" "));
for (const [step, tool, args] of JSON.parse(process.env.STEPS)) {
  console.log(`${step}:`, JSON.stringify(await tools[tool](args)));
}
await session.close();
