// Package release names this build of the gateway.
package release

// Version is what the gateway reports to MCP clients.
const Version = "0.2.1"
