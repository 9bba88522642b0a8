// Package watch defines the events, and finds them by reading a source as the subscriber and comparing it
// with what was there before. What it remembers is ids, times and hashes.
package watch

import (
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/upstream"
)

// Source names one list at Coline: a kind, and for some kinds a colon and an id.
type Source string

// The sources that a workspace has one of. The first three are directories, which list further sources.
const (
	Channels Source = "channels"
	DMs      Source = "dms"
	Boards   Source = "boards"
	Calendar Source = "calendar"
	Mail     Source = "mail"
)

const boardKind = "board"

func sourceOf(kind, id string) Source {
	return Source(kind + ":" + id)
}

func (s Source) split() (kind, id string) {
	kind, id, _ = strings.Cut(string(s), ":")
	return kind, id
}

// ID is that of the channel, DM or board. It is empty for other sources.
func (s Source) ID() string {
	_, id := s.split()
	return id
}

// Root is the directory that lists the source, or else the source itself.
func (s Source) Root() Source {
	switch kind, _ := s.split(); kind {
	case upstream.ChannelKind:
		return Channels
	case upstream.DMKind:
		return DMs
	case boardKind:
		return Boards
	}
	return s
}

// IsDirectory reports whether the source lists other sources.
func (s Source) IsDirectory() bool {
	return s == Channels || s == DMs || s == Boards
}

// IsShared reports whether all who can read the source see the same in it, and so can take turns to poll it.
func (s Source) IsShared() bool {
	return s != s.Root()
}

// HoldsMessages reports whether the source is a conversation or a directory of them.
func (s Source) HoldsMessages() bool {
	return s.Root() == Channels || s.Root() == DMs
}

// Progress is where a watch stands with one source.
type Progress struct {
	// From is a moment before which nothing in the source is news. A directory's is its last reading.
	From time.Time `json:"from,omitzero"`
	// Visited is when its list was last read to the end or refused, and Tried when a visit last stopped short.
	Visited time.Time `json:"visited,omitzero"`
	Tried   time.Time `json:"tried,omitzero"`
	// OwnRead is when a board was last asked for the person's own tasks.
	OwnRead time.Time `json:"own_read,omitzero"`
	// Moved is when its directory showed a change, unless the watch has read it since.
	Moved time.Time `json:"moved,omitzero"`
	// Lost is when an item last left it for a reason that Coline does not give.
	Lost time.Time `json:"lost,omitzero"`
	// Active is when something last happened in it, and Latest the time of the newest item in its list.
	Active time.Time `json:"active,omitzero"`
	Latest time.Time `json:"latest,omitzero"`
	Extent
	// Covers is the serial of the newest subscription for which it has been read in full.
	Covers int64 `json:"covers,omitzero"`
	// ReadSoon means that the watch must read it whoever else does.
	ReadSoon bool `json:"read_soon,omitzero"`
	// Joined is the interest under which the watch is in the source's audience.
	Joined Interest `json:"joined,omitzero"`

	// Fault is why the last visit failed.
	Fault string `json:"fault,omitzero"`
	// OwnCut means that Coline may leave out even some of the person's own tasks.
	OwnCut bool `json:"own_cut,omitzero"`
	// Failing holds the items that Coline has failed to show.
	Failing map[string]RetryState `json:"set_aside,omitempty"`
	// Hidden means that Coline would not show it, and Unlisted that its directory does not name it.
	Hidden   bool `json:"hidden,omitzero"`
	Unlisted bool `json:"unlisted,omitzero"`

	Listing
	// StampFollowed means that its Stamp has at some time been that of its newest message.
	StampFollowed bool `json:"stamp_followed,omitzero"`
}

// StampEvidence judges a conversation's Stamp by its newest message.
func (p *Progress) StampEvidence() upstream.StampEvidence {
	if p.Latest.IsZero() {
		return upstream.StampsUnknown
	}
	return upstream.StampOf(p.Created, p.Stamp, upstream.Message{CreatedAt: p.Latest})
}

// KeepEvidence comes before Stamp or Latest changes, since the two differ until both have been read again.
func (p *Progress) KeepEvidence() {
	p.StampFollowed = p.StampFollowed || p.StampEvidence() == upstream.StampsFollow
}

// Extent is how large a source was when its list was last read to the end.
type Extent struct {
	// Cost is how many reads its list takes, where that is more than one.
	Cost int `json:"cost,omitzero"`
	// Cut means that Coline may have left out part of it, and Long that it has messages behind its first page.
	Cut  bool `json:"cut,omitzero"`
	Long bool `json:"long,omitzero"`
}

// Reads is how many one visit is expected to take.
func (e Extent) Reads(parts Parts) int {
	if !parts.List {
		return 1
	}
	return min(max(e.Cost, 1), maxStatuses+1)
}

// Partial reports whether a poll can leave a change in the source unseen.
func (e Extent) Partial() bool {
	return e.Cut || e.Long
}

// Listing is what a directory says of a source.
type Listing struct {
	// Stamp is the source's updatedAt.
	Stamp   time.Time `json:"stamp,omitzero"`
	Created time.Time `json:"created,omitzero"`
	Private bool      `json:"private,omitzero"`
}
