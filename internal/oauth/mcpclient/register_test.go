package mcpclient_test

import (
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/integration/valkeytest"
	"github.com/colineapp/coline-gateway/internal/oauth/mcpclient"
)

func TestAFloodOfRegistrationsDisplacesOnlyUnusedOnes(t *testing.T) {
	now := time.Now()
	directory, err := mcpclient.NewDirectory(mcpclient.Options{
		Store: valkeytest.Open(t, valkeytest.Start(t).URL()), Log: zap.NewNop(), Now: func() time.Time { return now },
	})
	if err != nil {
		t.Fatal(err)
	}
	var ids []string
	for range 10_002 {
		now = now.Add(time.Second)
		registration, err := directory.Register(t.Context(), []byte(`{"redirect_uris":["https://app.example/callback"]}`))
		if err == nil && len(ids) == 0 {
			err = directory.Keep(t.Context(), mcpclient.Client{ID: registration.ID, Metadata: registration.Metadata})
		}
		if err != nil {
			t.Fatal(err)
		}
		ids = append(ids, registration.ID)
	}
	for i, want := range []bool{true, false, true} {
		if _, err := directory.Find(t.Context(), ids[i]); (err == nil) != want {
			t.Errorf("registration %d: got %v, want found to be %v", i, err, want)
		}
	}
}
