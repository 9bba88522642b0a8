package mcpclient

import (
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
	"github.com/colineapp/coline-gateway/internal/oauth/jose"
	"github.com/colineapp/coline-gateway/internal/text/invisible"
)

const (
	maxRedirectURIs = 20
	maxNameLength   = 80
	// More marks than this on one letter only serve to draw over the lines around it.
	maxStackedMarks = 3
)

// Metadata is the part of RFC 7591's that the gateway uses. It ignores the rest.
type Metadata struct {
	Name         string         `json:"client_name,omitempty"`
	RedirectURIs []string       `json:"redirect_uris"`
	AuthMethod   string         `json:"token_endpoint_auth_method"`
	GrantTypes   []string       `json:"grant_types"`
	KeySetURL    string         `json:"jwks_uri,omitempty"`
	KeySet       jsontext.Value `json:"jwks,omitempty"`
}

func badMetadata(format string, args ...any) *oautherr.Error {
	return oautherr.New(oautherr.InvalidClientMetadata, format, args...)
}

// normalize checks metadata and reduces it to what the gateway will honour.
func (m *Metadata) normalize() *oautherr.Error {
	if len(m.RedirectURIs) == 0 || len(m.RedirectURIs) > maxRedirectURIs {
		return oautherr.New(oautherr.InvalidRedirectURI, "redirect_uris must list 1 to %d usable URIs.", maxRedirectURIs)
	}
	for i, uri := range m.RedirectURIs {
		if fault := redirectFault(uri); fault != "" {
			return oautherr.New(oautherr.InvalidRedirectURI, "redirect_uris[%d] %s.", i, fault)
		}
	}
	if len(m.GrantTypes) == 0 {
		m.GrantTypes = GrantTypes
	}
	m.GrantTypes = slices.DeleteFunc(slices.Clone(GrantTypes), func(t string) bool { return !slices.Contains(m.GrantTypes, t) })
	if !slices.Contains(m.GrantTypes, GrantCode) {
		return badMetadata("grant_types must include %s.", GrantCode)
	}
	if !slices.Contains(AuthMethods, m.AuthMethod) {
		return badMetadata("token_endpoint_auth_method must be one of: %s.", strings.Join(AuthMethods, ", "))
	}
	m.Name = displayName(m.Name)
	return m.normalizeKeys()
}

func (m *Metadata) normalizeKeys() *oautherr.Error {
	if m.KeySet.Kind() == 'n' {
		m.KeySet = nil
	}
	switch {
	case m.AuthMethod != MethodPrivateKeyJWT:
		m.KeySetURL, m.KeySet = "", nil
	case (m.KeySetURL == "") == (m.KeySet == nil):
		return badMetadata("%s needs either jwks_uri or jwks.", MethodPrivateKeyJWT)
	case m.KeySet != nil:
		if _, err := jose.ParseKeySet(m.KeySet); err != nil {
			return badMetadata("jwks will not do: %v.", err)
		}
	default:
		if u, ok := parseURI(m.KeySetURL); !ok || u.Scheme != "https" || u.Hostname() == "" {
			return badMetadata("jwks_uri must be an https URL.")
		}
	}
	return nil
}

// displayName makes a name one short line of visible text, which cannot reorder what surrounds it.
func displayName(name string) string {
	marks := 0
	flattened := strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.In(r, unicode.C, unicode.Other_Default_Ignorable_Code_Point): // these do not part a letter from its marks
		case !unicode.IsMark(r):
			marks = 0
		default:
			if marks++; marks > maxStackedMarks {
				return -1
			}
		}
		return r
	}, name)
	runes := []rune(strings.Join(strings.Fields(invisible.Remove(flattened)), " "))
	if len(runes) > maxNameLength {
		runes = append(runes[:maxNameLength-1], '…')
	}
	return invisible.Remove(string(runes)) // the cut may have parted a joiner from its emoji
}
