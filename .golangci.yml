version: "2"

run:
  build-tags: [heavyclients]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errname
    - errorlint
    - gocritic
    - intrange
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      # The layers of docs/architecture.md. A rule holds for its own layer and for those below.
      rules:
        shipped:
          files: ["**/caddymodule/**", "**/config/**", "**/internal/**", "**/mcpadapter/**", "**/upstream/**", "**/webmcp/**", "!$test"]
          deny:
            - {pkg: github.com/colineapp/coline-gateway/integration, desc: the module links no test double}
            - {pkg: github.com/colineapp/coline-gateway/cmd, desc: the module links no test double}
            - {pkg: github.com/colineapp/coline-gateway/examples, desc: the module links no test double}
        below-caddy:
          files: ["**/config/**", "**/internal/**", "**/mcpadapter/**", "**/upstream/**", "**/webmcp/**", "!$test"]
          deny:
            - {pkg: github.com/colineapp/coline-gateway/caddymodule, desc: only caddymodule knows Caddy}
            - {pkg: github.com/caddyserver, desc: only caddymodule knows Caddy}
        below-interfaces:
          files: ["**/config/**", "**/internal/**", "**/upstream/**", "!$test"]
          deny:
            - {pkg: github.com/colineapp/coline-gateway/mcpadapter, desc: features do not know the interfaces that offer them}
            - {pkg: github.com/colineapp/coline-gateway/webmcp, desc: features do not know the interfaces that offer them}
        call-path:
          files: ["**/internal/toolkit/**", "**/upstream/**", "!$test"]
          deny:
            - {pkg: github.com/colineapp/coline-gateway/internal/agentapi, desc: the call path is below the features}
            - {pkg: github.com/colineapp/coline-gateway/internal/events, desc: the call path is below the features}
            - {pkg: github.com/colineapp/coline-gateway/internal/grant, desc: the call path is below the features}
            - {pkg: github.com/colineapp/coline-gateway/internal/oauth, desc: the call path is below the features}
            - {pkg: github.com/colineapp/coline-gateway/internal/policy, desc: the call path is below the features}
        upstream:
          files: ["**/upstream/**", "!$test"]
          deny:
            - {pkg: github.com/colineapp/coline-gateway/internal/toolkit, desc: upstream is below the call path}
        helpers:
          files: ["**/config/**", "**/internal/{cache,fanout,fastjson,httpx,release,scope,secret,store,telemetry,text}/**", "!$test"]
          deny:
            - {pkg: github.com/colineapp/coline-gateway/upstream, desc: helpers know nothing of the product}
            - {pkg: github.com/colineapp/coline-gateway/internal/agentapi, desc: helpers know nothing of the product}
            - {pkg: github.com/colineapp/coline-gateway/internal/events, desc: helpers know nothing of the product}
            - {pkg: github.com/colineapp/coline-gateway/internal/grant, desc: helpers know nothing of the product}
            - {pkg: github.com/colineapp/coline-gateway/internal/oauth, desc: helpers know nothing of the product}
            - {pkg: github.com/colineapp/coline-gateway/internal/policy, desc: helpers know nothing of the product}
            - {pkg: github.com/colineapp/coline-gateway/internal/toolkit, desc: helpers know nothing of the product}
    errcheck:
      exclude-functions:
        - (io.Closer).Close # closing what was only read has nothing to report
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      checks:
        - all
        - -ST1005 # many errors here are sentences that a model or a person reads
    usetesting:
      context-background: false # cleanups outlive t.Context

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/colineapp/coline-gateway

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
