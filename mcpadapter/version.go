package mcpadapter

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
)

const (
	modernVersion = "2026-07-28"
	newestLegacy  = "2025-11-25"
	// oldestLegacy has no version header, and is the only one with batches.
	oldestLegacy = "2025-03-26"

	versionHeader = "Mcp-Protocol-Version"
	methodHeader  = "Mcp-Method"
	nameHeader    = "Mcp-Name"
)

var (
	legacyVersions = []string{newestLegacy, "2025-06-18", oldestLegacy}
	allVersions    = append([]string{modernVersion}, legacyVersions...)
)

// settleVersion decides whether a request is modern, and refuses one whose version is unclear or
// not served.
func (m *message) settleVersion(header http.Header) *rpcError {
	stated, meta := header.Get(versionHeader), m.params.Meta
	switch {
	case meta.ProtocolVersion != nil:
		m.modern = true
		return m.checkModern(header, stated)
	case stated == modernVersion:
		m.modern = true
		return missingMeta("protocolVersion")
	case stated == "", m.Method == "initialize", slices.Contains(legacyVersions, stated):
		return nil
	}
	return unsupportedVersion(stated)
}

func (m *message) checkModern(header http.Header, stated string) *rpcError {
	switch {
	case stated == "" || stated != *m.params.Meta.ProtocolVersion:
		return headerMismatch("The MCP-Protocol-Version header must equal the protocol version in params._meta.")
	case !slices.Contains(allVersions, stated):
		return unsupportedVersion(stated)
	case m.params.Meta.ClientCapabilities.Kind() != '{':
		return missingMeta("clientCapabilities")
	case !mirrors(header[methodHeader], m.Method):
		return headerMismatch("The Mcp-Method header must equal method.")
	case (m.Method == "tools/call" || m.Method == "prompts/get") && !mirrors(header[nameHeader], m.params.Name):
		return headerMismatch("The Mcp-Name header must equal params.name.")
	case m.Method == "resources/read" && !mirrors(header[nameHeader], m.params.URI):
		return headerMismatch("The Mcp-Name header must equal params.uri.")
	}
	return nil
}

// mirrors reports whether a header was sent once and holds want, plainly or in MCP's base64 form.
func mirrors(values []string, want string) bool {
	if len(values) != 1 {
		return false
	}
	value := strings.TrimSpace(values[0])
	if encoded, ok := strings.CutPrefix(value, "=?base64?"); ok && strings.HasSuffix(encoded, "?=") {
		decoded, err := base64.StdEncoding.DecodeString(strings.TrimSuffix(encoded, "?="))
		return err == nil && string(decoded) == want
	}
	return value == want
}

func missingMeta(member string) *rpcError {
	return newError(http.StatusBadRequest, codeInvalidParams, "params._meta needs io.modelcontextprotocol/%s.", member)
}

type versionChoice struct {
	Supported []string `json:"supported"`
	Requested string   `json:"requested"`
}

func unsupportedVersion(requested string) *rpcError {
	refusal := newError(http.StatusBadRequest, codeUnsupportedVersion, "Protocol version %s is not served.", suggest.Quote(requested))
	refusal.Data = versionChoice{Supported: allVersions, Requested: requested}
	return refusal
}

func allowsBatches(header http.Header) bool {
	stated := header.Get(versionHeader)
	return stated == "" || stated == oldestLegacy
}

// omitsUnknownID is true of the versions whose schemas have no null id.
func omitsUnknownID(header http.Header) bool {
	stated := header.Get(versionHeader)
	return stated == modernVersion || stated == newestLegacy
}
