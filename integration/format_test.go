package integration

import (
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"math/big"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

// Every release must pass this test with its fixtures as they are. If it fails, an upgrade would lose
// what people have stored: change the code, or migrate the records.
func TestWhatFormatVersion1StoredStillOpens(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"v1.json", "v1-0.2.0.json"} { // in turn, since they name the same ports
		t.Run(name, func(t *testing.T) { expectFixtureOpens(t, readFormatFixture(t, "testdata/format/"+name)) })
	}
}

func expectFixtureOpens(t *testing.T, fixture formatFixture) {
	s, held := newFormatStack(t), fixture.Held
	s.setClock(fixture.TakenAt.Add(90 * time.Second))
	fixture.load(t, s.client)

	// Coline has Ada's own change, which the watch has a note of, and a newer one of Ben's.
	s.editTask(sandbox.Ada, sandbox.LoginBugTask, args{"priority": "low"})
	s.editTask(sandbox.Ben, sandbox.LoginBugTask, args{"title": "Changed during the upgrade"})
	s.dropRelationRoutes()
	s.gateway.Load().Start()

	// The last step ends the grant that the others use.
	s.expectStoredEvents(held)
	if held.Memory != (formatMemory{}) {
		s.expectStoredMemory(held)
	}
	s.expectStoredClients(held)
	s.expectStoredSigningKey(held)
	s.expectStoredSend(held)
	s.expectStoredApprovals(held)
	s.expectStoredAgentToken()
	s.expectStoredGrant(held)
}

func (s *formatStack) expectStoredEvents(held formatHoldings) {
	for _, body := range held.QueuedEvents {
		delivery := s.receiver.await(body)
		equal(s.t, "a queued delivery is signed with the stored secret", delivery.signedWith(firstEventSecret), true)
		equal(s.t, "its subscription", delivery.header.Get("X-MCP-Subscription-Id"), held.Subscription)
	}
	contains(s.t, s.receiver.await("Changed during the upgrade").body, `"changed":["title"]`)
	s.rest()
	equal(s.t, "deliveries about the task", len(s.receiver.with(sandbox.LoginBugTask)), 3)
	equal(s.t, "the id on subscribing again", s.subscribeToTasks(held.AccessToken), held.Subscription)
}

func (s *formatStack) expectStoredClients(held formatHoldings) {
	s.tokensIn(s.redeem(s.codeFor(held.UnusedClient), "client_id", held.UnusedClient))

	code := s.codeFor(held.SecretClient)
	contains(s.t, s.redeem(code, "client_id", held.SecretClient, "client_secret", "wrong").Body, "invalid_client")
	s.tokensIn(s.redeem(code, "client_id", held.SecretClient, "client_secret", held.Secret))

	code = s.codeFor(held.SigningClient)
	contains(s.t, s.redeem(code, byAssertion(held.UsedAssertion)...).Body, "already used")
	s.tokensIn(s.redeem(code, byAssertion(held.FreshAssertion)...))
}

// expectStoredSigningKey redeems a stored code, and checks its ID token as a client would that still
// has the old key set.
func (s *formatStack) expectStoredSigningKey(held formatHoldings) {
	bytesOf := func(text string) []byte {
		decoded, err := base64.RawURLEncoding.DecodeString(text)
		must(s.t, err)
		return decoded
	}
	modulus := decode[struct {
		Keys []struct {
			N string `json:"n"`
		} `json:"keys"`
	}](s.t, string(held.KeySet)).Keys[0].N
	contains(s.t, s.get("/.well-known/jwks.json").Body, modulus)

	parts := strings.Split(s.tokensIn(s.redeem(held.Code, "client_id", held.Client)).ID, ".")
	digest := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	must(s.t, rsa.VerifyPKCS1v15(&rsa.PublicKey{N: new(big.Int).SetBytes(bytesOf(modulus)), E: 65537}, crypto.SHA256, digest[:], bytesOf(parts[2])))
	contains(s.t, string(bytesOf(parts[1])), sandbox.Ada)
}

func (s *formatStack) expectStoredSend(held formatHoldings) {
	seen := s.tap.during(func() {
		contains(s.t, s.rpc(held.AccessToken, toolCall(1, "send_mail", formatMail)).Body, held.SendID)
		other := s.rpc(held.AccessToken, toolCall(1, "send_mail", formatMail.with("body", "Another text."))).Body
		contains(s.t, other, `"isError":true`, "client_request_id")
	})
	equal(s.t, "mail sent again", len(seen.withMethod(http.MethodPost)), 0)
}

func (s *formatStack) expectStoredApprovals(held formatHoldings) {
	contains(s.t, s.useTool(held.AccessToken, "create_task", formatGivenTask.with("approvalId", held.GivenApproval.ID)), `"identifier"`)

	contains(s.t, s.useTool(held.AccessToken, "create_task", formatPendingTask), held.PendingApproval.ID)
	ada := newBrowser(s.t)
	page := ada.openApproval(held.PendingApproval.URL, sandbox.Ada)
	contains(s.t, page.Body, "Waiting for approval")
	ada.press(page, "Approve").expect(s.t, http.StatusOK)
	contains(s.t, s.useTool(held.AccessToken, "create_task", formatPendingTask.with("approvalId", held.PendingApproval.ID)), `"identifier"`)
}

// expectStoredAgentToken uses up the address's allowance of unknown tokens, which a known one does not need.
func (s *formatStack) expectStoredAgentToken() {
	eventually(s.t, "unknown tokens are refused", func() bool {
		return s.agentCall("unknown", agentAPI+"/me", "").Status == http.StatusTooManyRequests
	})
	s.agentCall(formatAgentToken, agentAPI+"/me", "").expect(s.t, http.StatusOK)
}

func (s *formatStack) expectStoredGrant(held formatHoldings) {
	ada := newBrowser(s.t)
	contains(s.t, ada.openApproval(s.URL+"/connections", sandbox.Ada).Body, "Test client", "task.updated")

	s.colinePair.Add(1)
	renewals := s.tap.during(func() { contains(s.t, s.useTool(held.AccessToken, "list_boards", inAcme), "Engineering") }).withMethod(http.MethodPost)
	equal(s.t, "refreshes at Coline", len(renewals), 1)

	next := s.tokensIn(s.refresh(held.Client, held.RefreshToken))
	contains(s.t, s.useTool(next.Access, "list_boards", inAcme), "Engineering")

	s.pass(5 * time.Minute) // beyond the grace of a spent token, whose use now ends the grant
	contains(s.t, s.refresh(held.Client, held.SpentRefresh).Body, "invalid_grant")
	s.rpc(next.Access, ping).expect(s.t, http.StatusUnauthorized)
}
