package events

import (
	"context"
	"crypto/rand"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/events/webhook"
	"github.com/colineapp/coline-gateway/internal/secret"
)

// maxChallenges is how many a person may have sent to one host in a minute.
const maxChallenges = 60

const challengeFailed webhook.Reason = "challenge_failed"

var callbackFaults = map[webhook.Reason]string{
	webhook.ConnectionRefused: "could not be reached. It must be at a public address",
	webhook.Timeout:           "did not answer in time",
	webhook.TLSError:          "has no TLS certificate that the gateway trusts",
	webhook.HTTP4xx:           "refused the verification request, or redirected it",
	webhook.HTTP5xx:           "failed on the verification request",
	challengeFailed:           `did not answer {"challenge":"…"} with the challenge that it was sent`,
}

// verify has the callback show that it wants events.
func (s *Service) verify(ctx context.Context, id string, terms eventstore.Terms, target eventstore.Target) error {
	if verified, err := s.state.Verified(ctx, terms.PrincipalID, target); verified || err != nil {
		return err
	}
	verdict, err := s.state.SpendChallenge(ctx, terms.PersonID, terms.Host, maxChallenges)
	if err != nil {
		return err
	}
	if !verdict.Allowed {
		return refuse(Exhausted, Detail{Limit: "verifications", Max: maxChallenges},
			"A host is verified at most %d times a minute for one person. Wait %d seconds, then try again.", maxChallenges, verdict.RetryAfter())
	}

	challenge := secret.New()
	result, err := s.send(ctx, id, target, "msg_verification_"+rand.Text(), []byte(`{"type":"verification","challenge":"`+challenge+`"}`))
	if err != nil {
		return err
	}
	var echo struct {
		Challenge string `json:"challenge"`
	}
	if result.Outcome == webhook.Delivered {
		if json.Unmarshal(result.Reply, &echo) == nil && secret.Matches(echo.Challenge, secret.Digest(challenge)) {
			return s.state.MarkVerified(ctx, terms.PrincipalID, target)
		}
		result.Reason = challengeFailed
	}
	return refuse(CallbackFailed, Detail{Reason: string(result.Reason)}, "The callback %s. Nothing was stored.", callbackFaults[result.Reason])
}
