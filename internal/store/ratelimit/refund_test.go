package ratelimit_test

import (
	"testing"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/integration/valkeytest"
	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
)

func TestARefundGoesOnlyToTheWindowThatWasCharged(t *testing.T) {
	s := valkeytest.Open(t, valkeytest.URL(t))
	key, one := s.Key("principal", "rate"), []ratelimit.Charge{{Budget: "calls", Count: 1, Limit: 1}}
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

	ratelimit.Refund(t.Context(), s, key, spend(), one)
	if !spend().Allowed {
		t.Fatal("a charge in the same window was not refunded")
	}
	leaveInWindow(900)
	late, err := ratelimit.Spend(t.Context(), s, key, []ratelimit.Charge{{Budget: "calls", Count: 1, Limit: 2}})
	must(err)
	leaveInWindow(0)
	spend()
	ratelimit.Refund(t.Context(), s, key, late, one)
	if spend().Allowed {
		t.Error("a refund freed a call in the next window")
	}
}
