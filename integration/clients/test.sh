#!/bin/sh
# Installs the MCP Inspector, Claude Code, Codex and Gemini CLI (about 1 GB), and runs each against the
# gateway on loopback. Needs Go, Node 22 and Python 3.
set -eu
cd "$(dirname "$0")"
npm ci --no-audit --no-fund
exec go test -tags heavyclients -run TestHeavyClient -v ..
