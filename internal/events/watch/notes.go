package watch

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/upstream"
)

// Print holds a hash of each watched field of a task or an event.
type Print map[string]string

// hash ignores white space, which Coline may tidy when it stores a value.
func hash(values ...string) string {
	var joined []byte
	for _, value := range values {
		for word := range strings.FieldsSeq(value) {
			joined = append(append(joined, word...), ' ')
		}
		joined = append(joined, 0)
	}
	sum := sha256.Sum256(joined)
	return base64.RawURLEncoding.EncodeToString(sum[:9])
}

// Note records a write that the person made through the gateway.
type Note struct {
	Source Source    `json:"source"`
	Item   string    `json:"item"`
	Begun  time.Time `json:"begun"`
	// Before is nil for a creation. Edited is when the item had last been changed, if it ever had.
	Before Print     `json:"before,omitzero"`
	Edited time.Time `json:"edited,omitzero"`
	After  Print     `json:"after"`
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
		n.Item, n.After = after.Task.ID, taskPrint(after.Task, personID)
	case after.Event != nil:
		n.Item, n.After = after.Event.ID, eventPrint(&after.Event.EventBasics)
	}
	switch {
	case before.Task != nil:
		n.Before, n.Edited = taskPrint(before.Task, personID), editedAt(before.Task)
	case before.Event != nil:
		n.Before = eventPrint(&before.Event.EventBasics)
	}
}

// ownWrites are the notes on one item, oldest first.
type ownWrites []Note

func (v *Visit) ownWrites(ctx context.Context) (map[string]ownWrites, error) {
	notes, err := v.Notes(ctx)
	slices.SortFunc(notes, func(a, b Note) int { return a.Begun.Compare(b.Begun) })
	byItem := map[string]ownWrites{}
	for _, note := range notes {
		byItem[note.Item] = append(byItem[note.Item], note)
	}
	return byItem, err
}

// creation returns the item as the person made it, or nil.
func (w ownWrites) creation() Print {
	if len(w) > 0 && w[0].Before == nil {
		return w[0].After
	}
	return nil
}

// byOthers names the fields whose values are not what the person's own writes alone would have made of
// those last seen. A write explains only the very step that it took, so it hides no one else's.
func (w ownWrites) byOthers(seen, current Print) (fields []string) {
	for field, value := range current {
		last, watched := seen[field]
		if !watched {
			continue
		}
		possible := []string{last}
		for _, note := range w {
			if i := slices.Index(possible, note.Before[field]); i >= 0 {
				if note.Applied {
					possible = slices.Delete(possible, i, i+1)
				}
				if !slices.Contains(possible, note.After[field]) {
					possible = append(possible, note.After[field])
				}
			}
		}
		if !slices.Contains(possible, value) {
			fields = append(fields, field)
		}
	}
	slices.Sort(fields)
	return fields
}
