package watch

import (
	"cmp"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/upstream"
)

// Hint says that something may have changed. It makes a watch read, and none of it reaches a subscriber.
type Hint struct {
	// Source is a directory if it is not known where the item is.
	Source Source `json:"source"`
	// Item is empty if any item may have changed. Thread is the first message of a reply's thread.
	Item   string `json:"item"`
	Thread string `json:"thread,omitzero"`
	// Version tells one sighting of an item from another. A task's is a hash, which spares a read to those who
	// have seen the same.
	Version string `json:"version,omitzero"`
	Created bool   `json:"created,omitzero"`
	// At is when it happened, if that is known, and Queued when the hint was given.
	At     time.Time `json:"at,omitzero"`
	Queued time.Time `json:"queued,omitzero"`
	// Existed is when the source was known to exist. A directory that was read since need not be read again.
	Existed time.Time `json:"existed,omitzero"`

	// People are those whom the item mentions or is assigned to. It is nil if they are not known.
	People []string `json:"people,omitzero"`
	// Private means that nobody but People can see the item.
	Private bool `json:"private,omitzero"`
	// Actor made the change, and need not hear of it.
	Actor   string `json:"actor,omitzero"`
	Webhook bool   `json:"webhook,omitzero"`

	// found is the thread that was read in order to place the hint.
	found *upstream.Thread
}

// Target is what must be read to act on the hint, or "" for the source's list.
func (h Hint) Target() string {
	return cmp.Or(h.Item, h.Thread)
}

// IsStamp reports whether the hint is a move of a thread's updatedAt, which names no item.
func (h Hint) IsStamp() bool {
	return h.Item == "" && h.Version != ""
}

// Interest is how much of what changes in a source a watch wants.
type Interest int

// Each interest includes those before it.
const (
	NoInterest Interest = iota
	// OwnItems are those that mention the person or are assigned to them.
	OwnItems
	NewItems
	AllChanges
)

// Matches reports whether everyone with an interest must read what the hint names.
func (h Hint) Matches(interest Interest) bool {
	return !h.Private && (interest == AllChanges || interest == NewItems && h.Created)
}

// Names reports whether the item is known to concern a person.
func (h Hint) Names(personID string) bool {
	return slices.Contains(h.People, personID)
}

// HintOf returns false for a change that concerns no source.
func HintOf(change upstream.Change) (Hint, bool) {
	hint := Hint{Item: change.ItemID, Thread: change.ThreadID, Created: change.Created, At: change.At, People: change.People, Private: change.Private}
	switch {
	case change.Subject == upstream.AboutEvent:
		hint.Source = Calendar
	case change.Subject == upstream.AboutTask && change.ContainerID == "":
		hint.Source = Boards
	case change.Subject == upstream.AboutTask:
		hint.Source = sourceOf(boardKind, change.ContainerID)
	case change.Subject != upstream.AboutMessage:
	case change.ContainerID == "" || change.ContainerKind == "":
		hint.Source = Channels
	case change.ContainerKind == upstream.ChannelKind || change.ContainerKind == upstream.DMKind:
		hint.Source = sourceOf(change.ContainerKind, change.ContainerID)
	}
	return hint, hint.Source != ""
}

// ChangeKind is a kind of change that Coline's app webhooks may or may not bring.
type ChangeKind string

// The kinds of change.
const (
	PublicMessages  ChangeKind = "messages in public channels"
	PrivateMessages ChangeKind = "messages in private channels"
	DirectMessages  ChangeKind = "direct messages"
	NewTasks        ChangeKind = "new tasks"
	TaskChanges     ChangeKind = "task changes"
	NewEvents       ChangeKind = "new calendar events"
)

// ChangeKinds lists them all.
var ChangeKinds = []ChangeKind{PublicMessages, PrivateMessages, DirectMessages, NewTasks, TaskChanges, NewEvents}

// KindOfChange is that of a new item in a source, or else of a changed one. Mail has none.
func KindOfChange(source Source, listing Listing, created bool) ChangeKind {
	switch root := source.Root(); {
	case root == Channels && listing.Private:
		return PrivateMessages
	case root == Channels:
		return PublicMessages
	case root == DMs:
		return DirectMessages
	case root == Boards && created:
		return NewTasks
	case root == Boards:
		return TaskChanges
	case root == Calendar:
		return NewEvents
	}
	return ""
}
