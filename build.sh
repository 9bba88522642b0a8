#!/bin/sh
# Builds ./caddy, with the gateway from this checkout, in the current folder.
# Arguments go to xcaddy, such as: --with github.com/caddy-dns/cloudflare
set -eu

checkout=$(CDPATH='' cd "$(dirname "$0")" && pwd)
module=github.com/colineapp/coline-gateway
caddy_version=$(go list -C "$checkout" -m -f '{{.Version}}' github.com/caddyserver/caddy/v2)

xcaddy() {
	if installed=$(unset -f xcaddy && command -v xcaddy); then
		"$installed" "$@"
	else
		go run github.com/caddyserver/xcaddy/cmd/xcaddy@v0.4.5 "$@"
	fi
}

# The module is not published. With an empty proxy first, Go takes the local copy without asking.
empty=$(mktemp -d)
trap 'rmdir "$empty"' EXIT
GOPROXY="file://$empty,$(go env GOPROXY)"
export GOPROXY

xcaddy build "$caddy_version" --with "$module/caddymodule" --replace "$module=$checkout" "$@"
