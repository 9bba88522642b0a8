package webhook_test

import (
	"encoding/base64"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/internal/events/webhook"
)

const vectorSecret = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYX"

func secretOf(size int) string {
	return "whsec_" + base64.StdEncoding.EncodeToString(make([]byte, size))
}

func send(t *testing.T, client webhook.Client, url string, secrets ...string) webhook.Result {
	t.Helper()
	result, err := webhook.Send(t.Context(), client, webhook.Message{
		URL: url, ID: "msg_verification_1", Body: []byte(`{"type":"verification","challenge":"c1"}`), Secrets: secrets,
	}, time.Unix(1800000000, 0))
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestEachSecretSigns(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Header.Get("webhook-signature"))
	}))
	defer server.Close()
	got := strings.Fields(string(send(t, server.Client(), server.URL, vectorSecret, secretOf(32)).Reply))
	if len(got) != 2 || got[0] != "v1,YDRAba2TF7D1VeZRHhb58raRteS2lSxz+zamvCVYzsc=" || got[1] == got[0] {
		t.Errorf("signatures: %q", got)
	}
}

func TestStatusesAreClassed(t *testing.T) {
	for status, want := range map[int]webhook.Result{
		204: {Outcome: webhook.Delivered},
		304: {Reason: webhook.HTTP4xx},
		429: {Reason: webhook.HTTP4xx},
		410: {Outcome: webhook.Gone, Reason: webhook.HTTP4xx},
		413: {Outcome: webhook.TooLarge, Reason: webhook.HTTP4xx},
		503: {Reason: webhook.HTTP5xx},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		if got := send(t, server.Client(), server.URL, vectorSecret); got.Outcome != want.Outcome || got.Reason != want.Reason {
			t.Errorf("%d: got %+v, want %+v", status, got, want)
		}
		server.Close()
	}
}

func TestConnectionFailuresAreClassed(t *testing.T) {
	release := make(chan struct{})
	hanging := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	defer hanging.Close()
	defer close(release)
	dropping := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer dropping.Close()
	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()

	for url, want := range map[string]webhook.Reason{
		dropping.URL:  webhook.ConnectionRefused,
		untrusted.URL: webhook.TLSError,
		strings.Replace(hanging.URL, "http", "https", 1): webhook.TLSError,
	} {
		if got := send(t, &http.Client{}, url, vectorSecret); got.Outcome != webhook.Failed || got.Reason != want {
			t.Errorf("%s: got %+v, want %s", url, got, want)
		}
	}
	if got := send(t, &http.Client{Timeout: 20 * time.Millisecond}, hanging.URL, vectorSecret); got.Reason != webhook.Timeout {
		t.Errorf("a hanging receiver: got %+v", got)
	}
}

func TestSecretsHold24To64Bytes(t *testing.T) {
	for secret, valid := range map[string]bool{
		secretOf(24): true, secretOf(64): true, strings.TrimRight(secretOf(32), "="): true,
		secretOf(23): false, secretOf(65): false, secretOf(32)[len("whsec_"):]: false, secretOf(30) + "!!!!": false, "": false,
	} {
		if err := webhook.CheckSecret(secret); (err == nil) != valid {
			t.Errorf("%q: %v", secret, err)
		}
	}
}

func TestRetriesTakeAboutADayAndVary(t *testing.T) {
	totals := map[time.Duration]bool{}
	for range 100 {
		var total time.Duration
		for failures := 1; ; failures++ {
			pause, again := webhook.AboutADay.Pause(failures)
			if !again {
				break
			}
			total += pause
		}
		if total < 21*time.Hour || total > 27*time.Hour {
			t.Fatalf("the retries take %s", total)
		}
		totals[total] = true
	}
	if len(totals) == 1 {
		t.Error("every schedule is the same")
	}
}
