// Package integration holds the black-box tests: real Caddy processes, Valkey and the sandbox, driven
// over HTTP by clients that other people wrote.
package integration
