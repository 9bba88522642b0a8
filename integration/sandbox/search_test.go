package sandbox_test

import (
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

const search = acme + "/search"

func TestSearchPagesThroughEveryKind(t *testing.T) {
	ada := newSite(t, sandbox.Options{}).as(sandbox.Ada)
	first := ada.post(search, `{"query":"LOGIN","limit":2}`).wantHeader("X-RateLimit-Limit", "40").
		want("data.results.*.sourceKind", "[task container_message]").want("data.results.0.url", "<nil>")
	ada.post(search, `{"query":"LOGIN","cursor":"`+first.at("data.nextCursor")+`"}`).
		want("data.results.*.sourceKind", "[mail_thread file]").want("data.nextCursor", "<nil>")
	ada.post(search, `{"query":"login","sourceKinds":["file"]}`).want("data.results.*.sourceId", "["+sandbox.MeetingNote+"]")
	ada.post(search, `{"query":"login","sourceKinds":["doc"]}`).wantInvalid("sourceKinds")
}

func TestSearchFindsOnlyWhatThePersonMaySee(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	for _, words := range []string{"salary", "staff offer", "board meeting", "renewal"} {
		s.as(sandbox.Ada).post(search, `{"query":"`+words+`"}`).want("data.results.#", "1")
		s.as(sandbox.Dev).post(search, `{"query":"`+words+`"}`).want("data.results.#", "0")
	}
	newSite(t, sandbox.Options{PublishedOnly: true}).as(sandbox.Ada).post(search, `{"query":"renewal"}`).want("data.results.#", "0")
}
