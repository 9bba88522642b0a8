package grant

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/hex"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/toolkit/inflight"
)

const (
	principalIDLength = secret.IDLength
	grantIDLength     = 16
	saltSize          = 16
	familySize        = 16
)

// ref names a grant. Neither id is a secret.
type ref struct {
	principal, grant string
}

func newRef(personID, clientID string) ref {
	return ref{principal: inflight.Principal{Person: personID, Client: clientID}.ID(), grant: hex.EncodeToString(secret.Bytes(grantIDLength / 2))}
}

func (r ref) String() string {
	return r.principal + ":" + r.grant
}

func (r ref) logField() zap.Field {
	return zap.Stringer("grant", r)
}

// tokenKind is a format: a prefix, the principal id, the grant id and a secret in base64url.
type tokenKind struct {
	prefix     string
	secretSize int
}

var (
	codeKind    = tokenKind{"cgw_code_", sha256.Size}
	accessKind  = tokenKind{"cgw_at_", sha256.Size}
	refreshKind = tokenKind{"cgw_rt_", sha256.Size + familySize}
)

func (k tokenKind) format(r ref, random []byte) string {
	return k.prefix + r.principal + r.grant + base64.RawURLEncoding.EncodeToString(random)
}

// parse checks only the form of a token.
func (k tokenKind) parse(token string) (r ref, encodedSecret string, ok bool) {
	const idsLength = principalIDLength + grantIDLength
	if !secret.HasForm(token, k.prefix, idsLength+base64.RawURLEncoding.EncodedLen(k.secretSize)) {
		return ref{}, "", false
	}
	rest := token[len(k.prefix):]
	return ref{principal: rest[:principalIDLength], grant: rest[principalIDLength:idsLength]}, rest[idsLength:], true
}

// parseRefreshToken also recovers the family: a secret that all refresh tokens of a grant carry. It
// tells a spent token of any age from a forged one, with nothing stored for each.
func parseRefreshToken(token string) (r ref, family []byte, ok bool) {
	r, encoded, ok := refreshKind.parse(token)
	if !ok {
		return ref{}, nil, false
	}
	random, _ := base64.RawURLEncoding.DecodeString(encoded) // parse checked it
	return r, maskFamily(random[sha256.Size:], random[:sha256.Size]), true
}

// maskFamily ties the family to the rest of its token, so that an altered token is nobody's and does
// not pass for a spent one. It is its own inverse.
func maskFamily(family, random []byte) []byte {
	mask := sha256.Sum256(random)
	masked := make([]byte, familySize)
	subtle.XORBytes(masked, family, mask[:])
	return masked
}

// successors derives the tokens that replace a spent one. Whoever presents it again can thus be given
// the same answer, though only digests are stored.
func successors(r ref, spent string, salt, family []byte) (access, refresh string) {
	derive := func(kind tokenKind) []byte {
		mac := hmac.New(sha256.New, salt)
		mac.Write([]byte(kind.prefix + spent))
		return mac.Sum(nil)
	}
	random := derive(refreshKind)
	return accessKind.format(r, derive(accessKind)), refreshKind.format(r, append(random, maskFamily(family, random)...))
}
