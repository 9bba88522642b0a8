package integration

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/events/schedule"
)

var newFormatFixture = flag.String("new-format-fixture", "", "write a fixture of the stored format to this new file")

// formatRecorder uses a gateway until it has stored every kind of record.
type formatRecorder struct {
	*formatStack
	formatFixture
}

// Without the flag the file is thrown away, which keeps the generator working until it is next needed.
func TestWriteAFormatFixture(t *testing.T) {
	path := cmp.Or(*newFormatFixture, filepath.Join(t.TempDir(), "fixture.json"))
	r := &formatRecorder{formatStack: newFormatStack(t), formatFixture: formatFixture{
		About: "Test data. Its tokens work only against these records, which are sealed under the key " + formatSecretKey, Records: map[string]formatRecord{},
	}}
	r.gateway.Load().Start()
	r.recordSignIns()
	r.recordCalls()
	r.recordMemory()
	r.recordEvents()
	r.Held.PendingApproval, r.Held.GivenApproval = r.askApproval(formatPendingTask), r.askApproval(formatGivenTask)
	decideApproval(t, r.Held.GivenApproval, "Approve")
	r.recordPageSession()
	r.snapshot()
	r.TakenAt = r.now().UTC()

	patterns := slices.Concat(documentedKeys(t))
	for key := range r.Records {
		if !slices.ContainsFunc(patterns, func(pattern string) bool { return keyMatcher(pattern).MatchString(key) }) {
			t.Errorf("docs/stored-keys.md has no key like %s", key)
		}
	}

	content, err := json.Marshal(r.formatFixture, json.Deterministic(true), jsontext.WithIndent("  "))
	must(t, err)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	must(t, err)
	_, err = file.Write(append(content, '\n'))
	must(t, err)
	must(t, file.Close())
}

// snapshot adds to the earlier ones, since some keys exist only while a request is in flight.
func (r *formatRecorder) snapshot() {
	for _, key := range r.keysLike("*") {
		read := func(command string, arguments ...string) valkey.ValkeyResult {
			return r.client.Do(r.t.Context(), r.client.B().Arbitrary(command).Keys(key).Args(arguments...).Build())
		}
		seconds, err := read("TTL").AsInt64()
		must(r.t, err)
		record := formatRecord{Seconds: max(seconds, 0)}
		if strings.HasSuffix(key, ":lock") {
			record.Seconds = 1 // so that a test need not wait for it
		}
		kind, err := read("TYPE").ToString()
		must(r.t, err)
		switch kind {
		case "none":
			continue
		case "string":
			var text string
			text, err = read("GET").ToString()
			record.String = formatText(text)
		case "hash":
			var fields map[string]string
			fields, err = read("HGETALL").AsStrMap()
			record.Hash = map[string]formatText{}
			for name, value := range fields {
				record.Hash[name] = formatText(value)
			}
		case "set":
			record.Set, err = read("SMEMBERS").AsStrSlice()
		case "list":
			record.List, err = read("LRANGE", "0", "-1").AsStrSlice()
		case "zset":
			var members []valkey.ZScore
			members, err = read("ZRANGE", "0", "-1", "WITHSCORES").AsZScores()
			record.SortedSet = map[string]int64{}
			for _, m := range members {
				record.SortedSet[m.Member] = int64(m.Score)
				if strings.HasSuffix(key, ":held") {
					// A lease goes by Valkey's clock. It must have lapsed on whatever day the fixture is loaded.
					record.SortedSet[m.Member] = 1
				}
			}
		default:
			r.t.Fatalf("%s is a %s", key, kind)
		}
		must(r.t, err)
		r.Records[key] = record
	}
}

func (r *formatRecorder) keysLike(pattern string) []string {
	keys, err := r.client.Do(r.t.Context(), r.client.B().Keys().Pattern(pattern).Build()).AsStrSlice()
	must(r.t, err)
	return keys
}

func (r *formatRecorder) snapshotWith(pattern string) {
	r.t.Helper()
	eventually(r.t, "there is a key like "+pattern, func() bool { return len(r.keysLike(pattern)) > 0 })
	r.snapshot()
}

func (r *formatRecorder) registerWith(metadata string) (id, secret string) {
	registered := decode[struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
	}](r.t, send(r.t.Context(), plainClient, http.MethodPost, r.URL+"/register",
		`{"client_name":"Stored client","redirect_uris":["`+redirectURI+`"],`+metadata+`}`, "Content-Type", "application/json").expect(r.t, http.StatusCreated).Body)
	return registered.ID, registered.Secret
}

func (r *formatRecorder) recordSignIns() {
	h := &r.Held
	h.Client, h.UnusedClient = r.register(redirectURI), r.register(redirectURI)
	h.SpentRefresh = r.tokensIn(r.redeem(r.codeFor(h.Client), "client_id", h.Client)).Refresh
	tokens := r.tokensIn(r.refresh(h.Client, h.SpentRefresh))
	r.snapshot()
	h.AccessToken, h.RefreshToken = tokens.Access, tokens.Refresh
	h.KeySet = jsontext.Value(r.get("/.well-known/jwks.json").expect(r.t, http.StatusOK).Body)
	h.Code = r.codeFor(h.Client)
	h.SecretClient, h.Secret = r.registerWith(`"token_endpoint_auth_method":"client_secret_post"`)
	r.tokensIn(r.redeem(r.codeFor(h.SecretClient), "client_id", h.SecretClient, "client_secret", h.Secret))
	unfinished := newBrowser(r.t)
	unfinished.press(unfinished.open(r.authorizeURL(h.Client)), "")

	encode := base64.RawURLEncoding.EncodeToString
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(r.t, err)
	point, err := key.PublicKey.Bytes()
	must(r.t, err)
	signer, _ := r.registerWith(fmt.Sprintf(`"token_endpoint_auth_method":"private_key_jwt","jwks":{"keys":[{"kty":"EC","crv":"P-256","x":%q,"y":%q}]}`,
		encode(point[1:33]), encode(point[33:])))
	assertion := func(id string) string {
		signed := encode([]byte(`{"alg":"ES256"}`)) + "." +
			encode(fmt.Appendf(nil, `{"iss":%q,"sub":%[1]q,"aud":%q,"jti":%q,"exp":%d}`, signer, r.URL, id, r.now().Add(time.Hour).Unix()))
		digest := sha256.Sum256([]byte(signed))
		first, second, err := ecdsa.Sign(rand.Reader, key, digest[:])
		must(r.t, err)
		return signed + "." + encode(slices.Concat(first.FillBytes(make([]byte, 32)), second.FillBytes(make([]byte, 32))))
	}
	h.SigningClient, h.UsedAssertion, h.FreshAssertion = signer, assertion("used"), assertion("fresh")
	r.tokensIn(r.redeem(r.codeFor(signer), byAssertion(h.UsedAssertion)...))
}

func (r *formatRecorder) recordCalls() {
	token := r.Held.AccessToken
	r.tap.on(http.MethodPost, "/send", func(w http.ResponseWriter, request *http.Request) {
		r.snapshot() // with the lock
		r.serveColine(w, request)
	})
	r.Held.SendID = regexp.MustCompile(`snd_\w+`).FindString(r.useTool(token, "send_mail", formatMail))

	cancelled := r.hold(http.MethodGet, "/taskboards").begin(r.replica, token, 7)
	r.rpc(token, cancellation("7")).expect(r.t, http.StatusAccepted)
	r.snapshotWith("*{cancel}*")
	receive(r.t, "the cancelled call", cancelled)
	r.tap.off()

	r.agentCall(formatAgentToken, agentAPI+"/me", "").expect(r.t, http.StatusOK)
	r.openWebMCPPage(sandbox.Ada, "/acme").call("list_boards", args{}).expect(r.t, http.StatusOK)
}

func (r *formatRecorder) recordEvents() {
	r.Held.Subscription = r.subscribeToTasks(r.Held.AccessToken)
	r.rest()
	r.pass(40 * time.Second)
	announce := func() {
		r.postAppWebhook(fmt.Sprintf(`{"type":"task.updated","deliveryId":%q,"workspaceId":%q,"data":{"taskId":%q,"taskboardId":%q}}`,
			rand.Text(), sandbox.AcmeID, sandbox.LoginBugTask, sandbox.EngineeringBoard), appWebhookSecret, r.now()).expect(r.t, http.StatusNoContent)
	}

	// The watch, and then the queue, come due again while they are being worked on.
	release := make(chan struct{})
	r.tap.on(http.MethodGet, "", func(w http.ResponseWriter, request *http.Request) {
		<-release
		r.serveColine(w, request)
	})
	announce()
	r.snapshotWith("*:watches:held")
	announce()
	r.snapshotWith("*:watches:again")
	close(release)
	r.rest()

	refuse := make(chan struct{})
	r.receiver.answer(func(seenDelivery) int {
		<-refuse
		return http.StatusServiceUnavailable
	})
	r.editTask(sandbox.Ben, sandbox.LoginBugTask, args{"title": "Queued first"})
	announce()
	r.receiver.await("Queued first")
	r.editTask(sandbox.Ben, sandbox.LoginBugTask, args{"title": "Queued second"})
	announce()
	r.snapshotWith("*:queues:again")
	close(refuse)
	r.Held.QueuedEvents = []string{r.receiver.await("Queued first").body, r.receiver.await("Queued second").body}
	r.rest()

	// A conversation has threads that its audience follows, and a subscription is degraded.
	r.receiver.alwaysAnswer(http.StatusServiceUnavailable)
	messages := r.eventParams("message.created", eventsInAcme.with("conversation_id", sandbox.GeneralChannel), "/")
	r.say(sandbox.Ben, inGeneral, "Sighted")
	degraded := r.subscribeWith(r.Held.AccessToken, messages).ID
	r.pass(40 * time.Second)
	must(r.t, r.store.MarkWatched(r.t.Context(), degraded, schedule.Status{Degraded: "The expected delay is up to 2m0s for channels.", Delay: 2 * time.Minute}))
	r.snapshotWith("*:degraded")

	// A paused watch leaves a trigger, and the note of Ada's own write, waiting.
	must(r.t, r.store.PauseReads(r.t.Context(), eventstore.WatchID(sandbox.AdaID, sandbox.AcmeID), r.now().Add(time.Minute)))
	r.useTool(r.Held.AccessToken, "update_task", onEngineering.with("task_id", sandbox.LoginBugTask, "priority", "low"))
	announce()
	r.rest()
}

func (r *formatRecorder) askApproval(task args) approvalAsked {
	return decode[struct {
		Result struct {
			Asked approvalAsked `json:"structuredContent"`
		} `json:"result"`
	}](r.t, r.useTool(r.Held.AccessToken, "create_task", task)).Result.Asked
}
