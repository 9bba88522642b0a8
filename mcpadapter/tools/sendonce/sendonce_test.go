package sendonce_test

import (
	"errors"
	"regexp"
	"testing"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/integration/valkeytest"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/mcpadapter/tools/sendonce"
)

var request = sendonce.Request{PersonID: "usr_1", ID: "order-17", Content: "Dear Morgan"}

func mustNotSend(t *testing.T) func() (string, error) {
	return func() (string, error) {
		t.Error("it was sent")
		return "snd_2", nil
	}
}

// The key and the digest are spelt out because later releases must find them.
func TestRecordHoldsDigestsAndOutlivesAHeldMessage(t *testing.T) {
	s := valkeytest.Open(t, valkeytest.URL(t))
	const key = "coline:v1:{Ru4N26RCDMCWYOMnBoVCGRmY0Qmw3bKIaXSTNokFzNs}:send"
	checkLife := func() {
		reply, _ := s.Do(t.Context(), func(b valkey.Builder) valkey.Completed { return b.Ttl().Key(key).Build() })
		if seconds, err := reply.AsInt64(); err != nil || time.Duration(seconds)*time.Second < 8*24*time.Hour {
			t.Errorf("the record lives %d seconds, %v", seconds, err)
		}
	}
	if _, err := sendonce.Do(t.Context(), s, request, func() (string, error) { checkLife(); return "snd_1", nil }); err != nil {
		t.Fatal(err)
	}
	checkLife()
	reply, _ := s.Do(t.Context(), func(b valkey.Builder) valkey.Completed { return b.Get().Key(key).Build() })
	stored, _ := reply.ToString()
	if !regexp.MustCompile(`^{"content":"W11Eg7-gWw_Oq89-3tIvDvonV0Lby2bCEehYYowielA","attempt":"\w+","result":"snd_1"}$`).MatchString(stored) {
		t.Errorf("stored: %s", stored)
	}
	if earlier, err := sendonce.Do(t.Context(), s, request, mustNotSend(t)); earlier != "snd_1" || err != nil {
		t.Errorf("a repeat gave %q, %v", earlier, err)
	}
}

func TestNothingIsSentWithoutValkey(t *testing.T) {
	server := valkeytest.Start(t)
	s := valkeytest.Open(t, server.URL())
	if _, err := sendonce.Do(t.Context(), s, request, func() (string, error) { server.Stop(); return "snd_1", nil }); err != nil {
		t.Errorf("a send that Coline took was reported as %v", err)
	}
	if _, err := sendonce.Do(t.Context(), s, request, mustNotSend(t)); !errors.Is(err, store.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}
