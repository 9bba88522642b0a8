package jose

import (
	"github.com/go-json-experiment/json"
	"github.com/lestrrat-go/jwx/v3/jws"
)

// AuthTime returns an ID token's auth_time, or 0 if it has none. It checks no signature, so the token
// must have come straight from its issuer's token endpoint (OpenID Connect Core §3.1.3.7).
func AuthTime(idToken string) int64 {
	var claims struct {
		AuthTime float64 `json:"auth_time"`
	}
	if message, err := jws.ParseString(idToken); err != nil || json.Unmarshal(message.Payload(), &claims) != nil {
		return 0
	}
	return int64(claims.AuthTime)
}
