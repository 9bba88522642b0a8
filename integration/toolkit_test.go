package integration

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func TestAFailureAfterAWriteIsNotAuditedAsARefusal(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	answer := calendarEventArgs(sandbox.DesignReviewEvent).with("response", "declined")
	taken := answering(http.StatusOK, "application/json", `{"data":{"ok":true}}`)
	s.tap.on(http.MethodPatch, "/response", taken)
	ada.refused("respond_to_event", answer, "did not record")

	var written atomic.Bool
	s.tap.onEvery(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPatch {
			written.Store(true)
			taken(w, r)
		} else if written.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
		return written.Load()
	})
	ada.refused("respond_to_event", answer, "outcome is unknown")

	s.tap.on(http.MethodPatch, sandbox.MeetingNote, answering(http.StatusOK, "application/json", `{"data":{"file":{"id":"1","name":"New"}}}`))
	ada.refused("update_note", inAcme.with("note_id", sandbox.MeetingNote, "title", "New"), "kept its title")

	long := strings.Repeat("請", 64)
	ada.refused("list_boards", args{"workspace": long + "求"})
	equal(t, "the audit log", s.auditLines(), []auditLine{
		{sandbox.AdaID, "respond_to_event", "", "acme", "failed"},
		{sandbox.AdaID, "respond_to_event", "", "acme", "unknown"},
		{sandbox.AdaID, "update_note", "", "acme", "unknown"},
		{sandbox.AdaID, "list_boards", "", long, "refused"},
	})
	contains(t, s.log(), "tool call failed", "502")
}

func TestAWorkspaceIDThatLooksLikeASlugIsResolved(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	for _, id := range []string{"0b9c1f6e-52d7-4a38-9c41-7de2a6f08b15", "cm3xk2p9q0000ab", "42"} {
		s.tap.on(http.MethodGet, "/me/workspaces", answering(http.StatusOK, "application/json", `{"data":{"workspaces":[{"id":"`+id+`","slug":"acme"}]}}`))
		lacks(t, ada.call("update_note", args{"workspace": id, "note_id": "note:acme:" + sandbox.MeetingNote, "body": "New"}), "/"+id)
	}
}
