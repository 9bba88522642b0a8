package watch

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/text/when"
	"github.com/colineapp/coline-gateway/upstream"
)

// Where a reply moves the updatedAt of its thread's first message, a conversation's list shows which threads
// to read. Polls see its first page, and a scan sees those behind it.
const maxScanPages, scanPageSize = 10, 100

// scan is a reading of a long conversation's pages, which its audience shares.
type scan struct {
	// Changed is the conversation's last known change, and Covered the last that was known when a scan began.
	Changed time.Time `json:"changed,omitzero"`
	Covered time.Time `json:"covered,omitzero"`
	// Pages have been read of a scan that goes on at Cursor. No other begins before Next.
	Pages  int       `json:"pages,omitzero"`
	Cursor string    `json:"cursor,omitzero"`
	Next   time.Time `json:"next,omitzero"`
}

func (s *scan) noteChange(v *visit, at time.Time) {
	if at.After(when.Latest(s.Changed, v.From)) {
		s.Changed = at
	}
}

// due is zero unless a scan could find something.
func (s *scan) due(v *visit) time.Time {
	if !v.Coline.ListsShowThreads() || s.Cursor == "" && !s.Changed.After(s.Covered) {
		return time.Time{}
	}
	return when.Latest(s.Next, v.Now)
}

// scanOlder rests after each scan, so that a busy conversation costs one page in two intervals.
func (v *visit) scanOlder(ctx context.Context, s *scan) error {
	for ; v.Threads > 0 && s.due(v).Equal(v.Now); v.Threads-- {
		listed, err := v.Coline.Messages(ctx, v.Workspace.ID, v.Source.conversation(), upstream.Paging{Limit: scanPageSize, Cursor: s.Cursor})
		if s.Cursor != "" && upstream.HasStatus(err, http.StatusBadRequest) { // the cursor has expired
			*s = scan{Changed: s.Changed, Next: v.Now.Add(v.Interval)}
			return nil
		}
		if err != nil {
			return err
		}
		v.sightStamps(listed.Items)
		if s.Cursor == "" {
			s.Covered = s.Changed
		}
		if s.Pages, s.Cursor = s.Pages+1, listed.NextCursor; s.Cursor == "" || s.Pages == maxScanPages {
			s.Pages, s.Cursor, s.Next = 0, "", v.Now.Add(2*time.Duration(s.Pages)*v.Interval)
		}
	}
	return nil
}

// sightStamps names the threads that may have unread replies. Whoever sights one first reads it. The sighting
// is confirmed only then, so that another reads it if they cannot.
func (v *visit) sightStamps(messages []upstream.Message) {
	// Others in the audience may have been watching for longer.
	since := when.Latest(v.From.Add(-overlap), v.Now.Add(-SightingLife))
	for _, m := range messages {
		if m.TouchedSince(since) && !slices.Contains(v.Unread, m.ID) {
			v.Sightings = append(v.Sightings, v.stampOf(m))
		}
	}
}

func (v *visit) stampOf(root upstream.Message) Hint {
	return Hint{Source: v.Source, Thread: root.ID, Version: "moved", At: root.UpdatedAt}
}
