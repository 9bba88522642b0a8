name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    # This image has Google Chrome, which the browser tests run headless.
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26.x"
      - uses: mamba-org/setup-micromamba@v2
      - name: Fetch the reference files that some tests read
        run: |
          raw=https://raw.githubusercontent.com
          for version in 2025-03-26 2025-06-18 2025-11-25 2026-07-28; do
            curl -fsS --create-dirs -o "../shared/mcp-schema/$version.json" \
              "$raw/modelcontextprotocol/modelcontextprotocol/main/schema/$version/schema.json"
          done
          curl -fsS --create-dirs -o ../shared/coline-openapi/app-platform-v1.json \
            "$raw/ColineApp/coline-sdk/751d9fd/openapi/app-platform-v1.json"
      - run: .ci/run
        shell: bash -el {0}
