// An OAuth client's memory. It prints the authorization URL, and the test answers on standard input.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";

export function memoryProvider(name, redirectUrl) {
  const saved = {};
  return {
    redirectUrl,
    clientMetadata: { client_name: name, redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" },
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
}

// The query that the person's browser came back with.
export async function readCallback() {
  const input = createInterface({ input: process.stdin });
  const [line] = await once(input, "line");
  input.close();
  return new URLSearchParams(line);
}

// Signs the official client in, given only the URL, and returns a function that connects it with some options.
export async function signInOfficialClient(url, redirectUrl) {
  const authProvider = memoryProvider("TypeScript SDK", redirectUrl);
  const transport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });
  const connect = async (options, over = transport()) => {
    const client = new Client({ name: "test", version: "1" }, options);
    await client.connect(over);
    return client;
  };
  const unsigned = transport();
  await assert.rejects(connect({}, unsigned), UnauthorizedError);
  await unsigned.finishAuth(await readCallback());
  return connect;
}
