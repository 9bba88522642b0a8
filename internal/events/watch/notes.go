package watch

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/upstream"
)

// FieldHashes holds a hash of each watched field of a task or an event.
type FieldHashes map[string]string

// hash ignores white space, which Coline may tidy when it stores a value.
func hash(values ...string) string {
	joined := make([]byte, 0, 512)
	for _, value := range values {
		for word := range strings.FieldsSeq(value) {
			joined = append(append(joined, word...), ' ')
		}
		joined = append(joined, 0)
	}
	sum := sha256.Sum256(joined)
	return base64.RawURLEncoding.EncodeToString(sum[:9])
}

// anyValue stands in a note for the hash of a field whose new value is not known.
const anyValue = "*"

// Note records a write that the person made through the gateway or past it.
type Note struct {
	Source Source    `json:"source"`
	Item   string    `json:"item"`
	Begun  time.Time `json:"begun"`
	// Before is nil for a creation. Edited is when the item had last been changed, if it ever had.
	Before FieldHashes `json:"before,omitzero"`
	Edited time.Time   `json:"edited,omitzero"`
	After  FieldHashes `json:"after"`
	// Blind means that the item was not read before the write. After then holds only the fields that it sets.
	Blind bool `json:"blind,omitzero"`
	// Applied is set once Coline has confirmed the write.
	Applied bool `json:"applied,omitzero"`
}

// SourceOfWrite is the source in which a write will show.
func SourceOfWrite(write upstream.Write) Source {
	if write.BoardID == "" {
		return Calendar
	}
	return sourceOf(boardKind, write.BoardID)
}

// Describe fills in what a note says of its item. before is zero for a creation.
func (n *Note) Describe(personID string, before, after upstream.Item) {
	switch {
	case after.Task != nil:
		n.Item, n.After = after.Task.ID, taskHashes(after.Task, personID)
	case after.Event != nil:
		n.Item, n.After = after.Event.ID, eventHashes(&after.Event.EventBasics)
	}
	switch {
	case before.Task != nil:
		n.Before, n.Edited = taskHashes(before.Task, personID), editedAt(before.Task)
	case before.Event != nil:
		n.Before = eventHashes(&before.Event.EventBasics)
	}
}

// DescribeBlind fills in a note from a write's request alone.
func (n *Note) DescribeBlind(personID string, write upstream.Write) error {
	after, fields, err := write.Requested()
	n.Describe(personID, upstream.Item{}, after)
	if slices.Contains(fields, "assignees") {
		fields = append(fields, fieldMine)
	}
	maps.DeleteFunc(n.After, func(field, _ string) bool { return !slices.Contains(fields, field) })
	if n.After["time"] != "" {
		n.After["time"] = anyValue // it depends on fields that a request may leave out
	}
	n.Item, n.Blind = write.ItemID, true
	return err
}

// ownWrites are the notes on one item, oldest first.
type ownWrites []Note

func (v *visit) ownWrites(ctx context.Context) (map[string]ownWrites, error) {
	notes, err := v.Notes(ctx)
	slices.SortFunc(notes, func(a, b Note) int { return a.Begun.Compare(b.Begun) })
	byItem := map[string]ownWrites{}
	for _, note := range notes {
		byItem[note.Item] = append(byItem[note.Item], note)
	}
	return byItem, err
}

// creation returns the item as the person made it, or nil.
func (w ownWrites) creation() FieldHashes {
	if len(w) > 0 && w[0].Before == nil && !w[0].Blind {
		return w[0].After
	}
	return nil
}

// byOthers names the fields whose values are not what the person's own writes alone would have made of
// those last seen. A write explains only the very step that it took, so it hides no one else's.
func (w ownWrites) byOthers(seen, current FieldHashes) (fields []string) {
	for field, value := range current {
		last, watched := seen[field]
		if !watched {
			continue
		}
		possible := []string{last}
		for _, note := range w {
			explains := func(before string) bool { return note.Blind || before == note.Before[field] || before == anyValue }
			if after, sets := note.After[field]; sets && slices.ContainsFunc(possible, explains) {
				if note.Applied {
					possible = slices.DeleteFunc(possible, explains)
				}
				possible = append(possible, after)
			}
		}
		if !slices.Contains(possible, value) && !slices.Contains(possible, anyValue) {
			fields = append(fields, field)
		}
	}
	slices.Sort(fields)
	return fields
}
