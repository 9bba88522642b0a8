package grant

import (
	"context"
	"errors"
	"fmt"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
)

var (
	// ErrInvalidToken is answered with 401.
	ErrInvalidToken = errors.New("the access token is unknown, expired, revoked or for another endpoint")
	// ErrUnknownToken is an [ErrInvalidToken] that took a round trip to find out.
	ErrUnknownToken = fmt.Errorf("%w", ErrInvalidToken)
	// ErrInsufficientScope is answered with 403.
	ErrInsufficientScope = errors.New("the access token lacks the scopes of this endpoint")
)

// What admitScript returns in place of a list.
const (
	replyNoSuchToken = iota
	replyOtherAudience
)

// admitScript notes the last use only once a minute, so that most calls write nothing but their charge.
var admitScript = valkey.NewLuaScript(ratelimit.Lua + `
local grant = redis.call('HMGET', KEYS[1], ARGV[1], 'unused', 'audience', 'used', 'caller', 'coline_access', 'read_only', 'client_name', 'redirect_uri')
if not grant[1] then return 0 end
if grant[2] == ARGV[1] then redis.call('HDEL', KEYS[1], 'unused') end
local now = tonumber(ARGV[2])
if tonumber(grant[1]) <= now then return 0 end
if ARGV[3] ~= '' and not string.find(grant[3], ARGV[3], 1, true) then return 1 end
if now - tonumber(grant[4]) >= 60 then redis.call('HSET', KEYS[1], 'used', ARGV[2]) end
return {spend(KEYS[2], 4), grant[5], grant[6], grant[7] and 1 or 0, grant[8] or '', grant[9] or ''}`)

// Admit checks an access token and spends the charges, of which there must be at least one, in one
// round trip. A refused verdict is no error, and still says who called. An error other than
// [ErrInvalidToken] and [ErrInsufficientScope] says nothing about the token.
func (s *Store) Admit(ctx context.Context, token string, endpoint Endpoint, charges []ratelimit.Charge) (*Access, ratelimit.Verdict, error) {
	r, _, ok := accessKind.parse(token)
	if !ok {
		return nil, ratelimit.Verdict{}, ErrInvalidToken
	}
	words := append(make([]string, 0, 5+3*len(charges)),
		s.key(r), s.Store.Key(r.principal, "rate"),
		accessFieldPrefix+secret.Digest(token), store.Unix(s.Now()), string(endpoint))
	reply, err := s.Store.Run(ctx, admitScript, words[:2], ratelimit.AppendArgs(words[2:], charges))
	if err != nil {
		return nil, ratelimit.Verdict{}, err
	}
	if reply.IsInt64() {
		// Every token that is not for /agent is for /mcp, and asking for tools.* would widen it.
		if reason, _ := reply.ToInt64(); reason == replyOtherAudience && endpoint == Catalog {
			return nil, ratelimit.Verdict{}, ErrInsufficientScope
		}
		s.seen.remove(token)
		return nil, ratelimit.Verdict{}, ErrUnknownToken
	}
	s.seen.add(token)

	parts, err := reply.ToArray()
	if err != nil {
		return nil, ratelimit.Verdict{}, fmt.Errorf("reading a grant: %w", err)
	}
	verdict, verdictErr := ratelimit.ReadVerdict(parts[0], charges)
	joined, callerErr := parts[1].ToString()
	sealed, sealedErr := parts[2].AsBytes()
	readOnly, readOnlyErr := parts[3].AsInt64()
	clientName, nameErr := parts[4].ToString()
	redirectURI, redirectErr := parts[5].ToString()
	if err := errors.Join(verdictErr, callerErr, sealedErr, readOnlyErr, nameErr, redirectErr); err != nil {
		return nil, ratelimit.Verdict{}, fmt.Errorf("reading a grant: %w", err)
	}
	access := &Access{GrantID: r.grant, PrincipalID: r.principal, ReadOnly: readOnly == 1, RateKey: words[1], grants: s, sealed: sealed}
	access.Scopes, access.ClientID, access.PersonID = splitCaller(joined)
	access.ClientName, access.RedirectURI = clientName, redirectURI
	if s.Blocked(access.ClientID, access.RedirectURI) {
		return nil, ratelimit.Verdict{}, ErrInvalidToken
	}
	return access, verdict, nil
}
