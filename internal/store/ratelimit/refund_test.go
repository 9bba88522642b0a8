package ratelimit_test

import (
	"testing"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/integration/valkeytest"
	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
)

func TestARefundGoesOnlyToTheWindowThatWasCharged(t *testing.T) {
	s := valkeytest.Open(t, valkeytest.URL(t))
	key, one := s.Key("agent", "rate"), []ratelimit.Charge{{Budget: "calls", Count: 1, Limit: 1}}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	spend := func() ratelimit.Verdict {
		verdict, err := ratelimit.Spend(t.Context(), s, key, one)
		must(err)
		return verdict
	}
	leaveInWindow := func(milliseconds int64) {
		_, err := s.Do(t.Context(), func(b valkey.Builder) valkey.Completed {
			return b.Pexpire().Key(key).Milliseconds(milliseconds).Build()
		})
		must(err)
	}

	must(ratelimit.Refund(t.Context(), s, key, one, spend()))
	leaveInWindow(20_000)
	late := spend()
	if !late.Allowed {
		t.Fatal("a charge in the same window was not refunded")
	}
	leaveInWindow(0)
	spend()
	must(ratelimit.Refund(t.Context(), s, key, one, late))
	if spend().Allowed {
		t.Error("a refund freed a call in the next window")
	}
}
