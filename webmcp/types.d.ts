// The part of WebMCP that script.js uses, and what the gateway sends it.

interface ToolDescription {
  name: string;
  title: string;
  description: string;
  inputSchema: object;
  annotations: { readOnlyHint: boolean; consequentialHint: boolean; untrustedContentHint: boolean };
}

interface ToolList {
  person: string;
  version: string;
  tools?: ToolDescription[];
}

type ToolFunction = (input: unknown, options?: { signal?: AbortSignal }) => Promise<unknown>;

interface Document {
  modelContext?: {
    registerTool(tool: ToolDescription & { execute: ToolFunction }, options: { signal: AbortSignal }): Promise<void>;
  };
}
