package doctor

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/inflight"
	"github.com/colineapp/coline-gateway/upstream"
)

const scratchTitle = "Coline Gateway doctor scratch"

// WritePlan says what [Options.Write] does, so that a person can agree to it.
func WritePlan(site, workspace string) string {
	return fmt.Sprintf(`In the workspace %q at %s, as the person who is signed in, doctor will create, change and delete:
  - a task without assignees, on the first board
  - a private event without attendees, tomorrow
  - a note and a doc
Their titles begin with %q. Members may see them for a moment, and Coline may keep them in its trash.
It touches no other item, and sends no mail, message or invitation.
`, workspace, site, scratchTitle)
}

type arguments map[string]string

// scratchItem is one item that the write tools are tried on. Its tools are named after its kind.
type scratchItem struct {
	kind upstream.Kind
	// textArgument takes the item's whole text, and editable means that an edit tool adds to it.
	textArgument string
	editable     bool
	// place is given to every tool, and initial to the first.
	place, initial arguments
	read           func(ctx context.Context, id string) (title, text string, err error)
	remove         func(ctx context.Context, id string) error
}

// checkWrites runs the tools that agents get, but without the operator's policy and limits.
func (e *examination) checkWrites(ctx context.Context, valkeyWorks bool) (checks []Check) {
	if !e.readsWorked() || !valkeyWorks {
		return []Check{found("write.tools", unchecked, "nothing was written").advising("The writes need Valkey and the reads; see to those first.")}
	}
	coline, workspace := e.survey.Session, e.survey.Workspace()
	var items []scratchItem
	if boards, err := coline.Boards(workspace).Read(ctx); err != nil || len(boards) == 0 {
		checks = append(checks, found("write.create_task", unchecked, "found no board to put a task on").advising("Add a board in Coline."))
	} else {
		items = append(items, scratchTask(coline, workspace, boards[0].ID))
	}
	runner := &toolkit.Runner{Store: e.valkey, Log: zap.NewNop(), Audit: audit.New(zap.NewNop()), Gate: inflight.NewGate(1)}
	for _, item := range append(items, scratchEvent(coline, workspace), scratchNote(coline, workspace), scratchDoc(coline, workspace)) {
		t := &trial{scratchItem: item, runner: runner, workspace: workspace, outcomes: map[*upstream.Route]error{}}
		t.title = fmt.Sprintf("%s %s %s", scratchTitle, item.kind, rand.Text()[:6])
		t.coline = coline.With(upstream.Hook{Allow: t.allow, Begin: t.follow})
		checks = append(checks, t.run(ctx)...)
		for route, err := range t.outcomes {
			e.survey.Tried(route, err)
		}
	}
	return checks
}

func scratchTask(coline *upstream.Session, workspace, board string) scratchItem {
	return scratchItem{
		kind: upstream.KindTask, textArgument: "description", place: arguments{"board_id": board},
		read: func(ctx context.Context, id string) (string, string, error) {
			task, err := coline.Task(ctx, workspace, board, id)
			return task.Title, task.Description, err
		},
		remove: func(ctx context.Context, id string) error { return coline.DeleteTask(ctx, workspace, board, id) },
	}
}

func scratchEvent(coline *upstream.Session, workspace string) scratchItem {
	start := time.Now().UTC().AddDate(0, 0, 1).Truncate(time.Hour)
	return scratchItem{
		kind: upstream.KindEvent, textArgument: "description",
		initial: arguments{"start": start.Format(time.RFC3339), "end": start.Add(15 * time.Minute).Format(time.RFC3339), "time_zone": "UTC", "visibility": "private"},
		read: func(ctx context.Context, id string) (string, string, error) {
			event, err := coline.Event(ctx, workspace, id)
			return event.Title, event.Description, err
		},
		remove: func(ctx context.Context, id string) error { return coline.DeleteEvent(ctx, workspace, id) },
	}
}

func scratchNote(coline *upstream.Session, workspace string) scratchItem {
	return scratchItem{
		kind: upstream.KindNote, textArgument: "body", editable: true,
		read: func(ctx context.Context, id string) (string, string, error) {
			note, err := coline.Note(ctx, workspace, id)
			return note.Title, note.Body, err
		},
		remove: func(ctx context.Context, id string) error { return coline.DeleteNote(ctx, workspace, id) },
	}
}

func scratchDoc(coline *upstream.Session, workspace string) scratchItem {
	return scratchItem{
		kind: upstream.KindDoc, textArgument: "content", editable: true,
		read: func(ctx context.Context, id string) (string, string, error) {
			doc, err := coline.Doc(ctx, workspace, id)
			return doc.Title, doc.Text, err
		},
		remove: func(ctx context.Context, id string) error { return coline.DeleteDoc(ctx, workspace, id) },
	}
}
