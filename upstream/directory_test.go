package upstream

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"testing"

	"github.com/colineapp/coline-gateway/internal/cache"
)

// membersFor is one person's directory, which Coline answers with shown.
func membersFor(shared directoryCache, person int, reads *int, shown []Person, refusal error) Directory[Person] {
	return Directory[Person]{
		cache: shared, session: &Session{}, key: directoryKey{route: routeMembers.Route, personID: strconv.Itoa(person), ids: "acme"},
		load: func(context.Context) ([]Person, error) { *reads++; return slices.Clone(shown), refusal },
	}
}

func TestAHundredPeopleShareOneCopyOnlyAfterReadingItThemselves(t *testing.T) {
	shared := cache.New[directoryKey, any](maxCachedEntries)
	defer shared.Close()
	members := make([]Person, 5000)
	for i := range members {
		members[i].ID = strconv.Itoa(i)
	}
	reads := 0
	for call := range 500 {
		if got, err := membersFor(shared, call%100, &reads, members, nil).Recent(t.Context()); err != nil || len(got) != len(members) {
			t.Fatalf("got %d members, %v", len(got), err)
		}
	}
	if reads != 100 {
		t.Errorf("%d reads, want one for each person", reads)
	}

	for range 2 {
		if got, _ := membersFor(shared, 100, &reads, members[:40], nil).Recent(t.Context()); len(got) != 40 {
			t.Errorf("a guest whom Coline shows 40 members got %d", len(got))
		}
	}
	refusal := errors.New("not a member")
	if got, err := membersFor(shared, 101, &reads, nil, refusal).Recent(t.Context()); got != nil || !errors.Is(err, refusal) {
		t.Errorf("a stranger got %d members, %v", len(got), err)
	}
}

func TestSomeoneWhoHasLeftCausesOneRead(t *testing.T) {
	shared := cache.New[directoryKey, any](maxCachedEntries)
	defer shared.Close()
	reads := 0
	directory := membersFor(shared, 1, &reads, []Person{{ID: "ada"}}, nil)
	for _, gone := range []string{"a", "b", "a", "b", "a"} {
		if _, err := directory.ConsultFor(t.Context(), func([]Person) []string { return []string{gone} }); err != nil {
			t.Fatal(err)
		}
	}
	if reads != 2 {
		t.Errorf("%d reads, want one for each who is missing", reads)
	}
}
