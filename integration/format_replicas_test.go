package integration

import (
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

func TestAStoredReplicaMakesADescriptionDoubtfulForAWeek(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Valkey: valkeytest.Node(t)})
	client, err := valkeytest.Open(t, s.setup.Valkey).Client(t.Context())
	must(t, err)
	ada, ben := s.connect(sandbox.Ada), s.connect(sandbox.Ben)
	ada.call("get_event", inAcme.with("event_id", sandbox.DentistEvent))
	keys, err := client.Do(t.Context(), client.B().Keys().Pattern("*:read-at").Build()).AsStrSlice()
	must(t, err)
	equal(t, "keys", len(keys), 1)

	// Her client is new in each run, so the stored record moves to its key.
	storedAgo := func(age time.Duration) args {
		fixture := readFormatFixture(t, "testdata/format/v1-read-at.json")
		for _, record := range fixture.Records {
			for replica := range record.SortedSet {
				record.SortedSet[replica] += int64((time.Since(fixture.TakenAt) - age) / time.Second)
			}
			formatFixture{Records: map[string]formatRecord{keys[0]: record}}.load(t, client)
		}
		created := result[taskResult](ben, "create_task", onEngineering.with("title", "Unread", "description", "Ben's words"))
		return inAcme.with("task_id", created.Task.Identifier, "description", "Mine")
	}
	ada.refused("update_task", storedAgo(6*24*time.Hour), "Ben's words")
	contains(t, ada.call("update_task", storedAgo(8*24*time.Hour)), "Mine")
}
