package integration

import (
	"fmt"
	"net/http"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/valkey-io/valkey-go"
	"golang.org/x/oauth2"

	"github.com/colineapp/coline-gateway/caddymodule/admin"
	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

// replicatedStack runs on a primary whose replica a test can stop.
func replicatedStack(t *testing.T) (s *stack, follower *valkeytest.Server) {
	t.Helper()
	primary, follower := valkeytest.Replicated(t)
	eventually(t, "the replica is sent writes", func() bool { // which begins up to a second after it is online
		_, _ = primary.Command("SET", "ready", "yes")
		copied, _ := follower.Command("GET", "ready")
		return copied == "yes"
	})
	return catalogStack(t, setup{Valkey: primary.URL()}), follower
}

func whileStopped(follower *valkeytest.Server, action func()) {
	follower.Signal(syscall.SIGSTOP)
	defer follower.Signal(syscall.SIGCONT)
	action()
}

func TestAnApprovalRunsOnlyOnceReplicasKnowItIsUsed(t *testing.T) {
	t.Parallel()
	s, follower := replicatedStack(t)
	ada := s.connectAgent(sandbox.Ada)
	asked := askApproval(ada, executeWrite, deletingContact)
	decideApproval(t, asked, "Approve")
	approved := deletingContact.with("approvalId", asked.ID)
	whileStopped(follower, func() {
		_, err := ada.session.CallTool(t.Context(), &mcp.CallToolParams{Name: executeWrite, Arguments: approved})
		contains(t, fmt.Sprint(err), "Service Unavailable")
	})
	equal(t, "runs", s.coline.AppRuns(sandbox.AppDestructiveTool), 0)
	ada.call(executeWrite, approved)
	ada.refused(executeWrite, approved, "already used")
	equal(t, "runs", s.coline.AppRuns(sandbox.AppDestructiveTool), 1)
}

func TestMailIsSentOnlyOnceReplicasKnowItsRequestID(t *testing.T) {
	t.Parallel()
	s, follower := replicatedStack(t)
	token, call := s.signIn(sandbox.Ada), toolCall(1, "send_mail", mailToCustomer.with("client_request_id", "once"))
	before := s.coline.OutboxSize(sandbox.Ada)
	whileStopped(follower, func() { contains(t, s.rpc(token, call).Body, "storage is unavailable") })
	equal(t, "held messages", s.coline.OutboxSize(sandbox.Ada), before)
	contains(t, s.rpc(token, call).Body, "waiting_for_approval")
	equal(t, "held messages", s.coline.OutboxSize(sandbox.Ada), before+1)
}

func TestASlowReplicaCostsNoSignInAndStopsNoRevocation(t *testing.T) {
	t.Parallel()
	type signedIn struct {
		*stack
		client string
		tokens *oauth2.Token
	}
	for name, action := range map[string]func(*testing.T, signedIn){
		"our tokens": func(t *testing.T, s signedIn) {
			next, err := s.oauthConfig(s.client).TokenSource(t.Context(), &oauth2.Token{RefreshToken: s.tokens.RefreshToken}).Token()
			must(t, err)
			s.rpc(next.AccessToken, ping).expect(t, http.StatusOK)
			contains(t, s.log(), "a client's new tokens")
		},
		"revocation": func(t *testing.T, s signedIn) {
			send(t.Context(), plainClient, http.MethodPost, s.URL+"/revoke", "client_id="+s.client+"&token="+s.tokens.AccessToken,
				"Content-Type", "application/x-www-form-urlencoded").expect(t, http.StatusOK)
			s.rpc(s.tokens.AccessToken, ping).expect(t, http.StatusUnauthorized)
			equal(t, "grants at Coline", s.coline.ActiveGrants(sandbox.Ada), 0)
			contains(t, s.log(), "the end of a grant")
		},
		"an operator": func(t *testing.T, s signedIn) {
			ended := adminAnswer[admin.Ended](s.replica, http.MethodDelete, "connections?all=true")
			contains(t, ended.Text(), "Ended 1 connection ", "Revoked at Coline: 1", "did not confirm")
		},
		"Coline's pair": func(t *testing.T, s signedIn) {
			s.coline.ExpireAccessTokens()
			contains(t, s.rpc(s.tokens.AccessToken, toolCall(1, "list_boards", inAcme)).expect(t, http.StatusOK).Body, "structuredContent")
			contains(t, s.log(), "wait in memory")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, follower := replicatedStack(t)
			client := s.register(redirectURI)
			tokens := s.signInWith(client, sandbox.Ada)
			whileStopped(follower, func() { action(t, signedIn{s, client, tokens}) })
		})
	}
}

func TestColinesPairIsPutBackIfValkeyLosesIt(t *testing.T) {
	t.Parallel()
	s, follower := replicatedStack(t)
	token, primary := s.signIn(sandbox.Ada), valkeytest.Open(t, s.setup.Valkey)
	onGrant := func(script string) string {
		t.Helper()
		reply, err := primary.Run(t.Context(), valkey.NewLuaScript(`local grant = redis.call('KEYS', '*:grant:*')[1] `+script+`
return redis.call('HGET', grant, 'coline_version')`), nil, nil)
		must(t, err)
		version, err := reply.ToString()
		must(t, err)
		return version
	}
	read := func() {
		s.coline.ExpireAccessTokens()
		contains(t, s.rpc(token, toolCall(1, "list_boards", inAcme)).expect(t, http.StatusOK).Body, "structuredContent")
	}
	whileStopped(follower, func() {
		onGrant(`redis.call('COPY', grant, 'before')`)
		read()
		// This is what a failover to the stopped replica would leave.
		equal(t, "the pair's version", onGrant(`redis.call('RENAME', 'before', grant)`), "1")
		eventually(t, "the pair is back", func() bool { return onGrant("") == "2" })
	})
	read()
}
