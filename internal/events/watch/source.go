// Package watch defines the events, and finds them by reading a list as the subscriber and comparing it
// with what was there before. What it remembers is ids, times and hashes.
package watch

import (
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/upstream"
)

// Source names one list at Coline: a kind, and for some kinds a colon and an id.
type Source string

// The sources that a workspace has one of. The first three list further sources.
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

// Progress is where a watch stands with one source.
type Progress struct {
	// From is a moment before which nothing in the source is news. A directory's is its last reading.
	From    time.Time `json:"from,omitzero"`
	Visited time.Time `json:"visited,omitzero"`
	// Active is when something last happened in it.
	Active time.Time `json:"active,omitzero"`
	// Covers is the serial of the newest subscription for which it has been read in full.
	Covers int64 `json:"covers,omitzero"`
	// Fault is why the last visit failed, and Cut means that it may have missed part of the list.
	Fault string `json:"fault,omitzero"`
	Cut   bool   `json:"cut,omitzero"`
	// SetAside holds the items that Coline has failed to show.
	SetAside map[string]Setback `json:"set_aside,omitempty"`
	// Hidden means that Coline would not show it, and Unlisted that its directory does not name it.
	Hidden   bool `json:"hidden,omitzero"`
	Unlisted bool `json:"unlisted,omitzero"`
}

// Trigger is Coline's word that an item has changed. Its source is a directory if Coline did not say
// where the item is.
type Trigger struct {
	Source Source `json:"source"`
	Item   string `json:"item"`
	// At is when Coline says that it happened. A stored trigger may lack it.
	At time.Time `json:"at,omitzero"`
}

// TriggerFor returns false for an app event that concerns no source.
func TriggerFor(event upstream.AppEvent) (Trigger, bool) {
	trigger := Trigger{Item: event.ItemID, At: event.At}
	switch {
	case event.Subject == upstream.AboutEvent:
		trigger.Source = Calendar
	case event.Subject == upstream.AboutTask && event.ContainerID == "":
		trigger.Source = Boards
	case event.Subject == upstream.AboutTask:
		trigger.Source = sourceOf(boardKind, event.ContainerID)
	case event.Subject != upstream.AboutMessage:
	case event.ContainerID == "" || event.ContainerKind == "":
		trigger.Source = Channels
	case event.ContainerKind == upstream.ChannelKind || event.ContainerKind == upstream.DMKind:
		trigger.Source = sourceOf(event.ContainerKind, event.ContainerID)
	}
	return trigger, trigger.Source != ""
}
