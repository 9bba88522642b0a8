// An OAuth client's memory. It prints the authorization URL, and the test answers on standard input.
import { once } from "node:events";
import { createInterface } from "node:readline";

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
