package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// boardsLeftCursor begins a cursor of fetch that holds the boards on which a task is still to be sought.
const boardsLeftCursor = "boards."

func (r *itemRef) openTask(ctx context.Context, call *toolkit.Call) (fetchedItem, error) {
	found, rest, err := placesIn(call, r.workspace).findByID(ctx, r.id, r.within, r.boardsLeft)
	switch {
	case errors.Is(err, errNoSuchTask):
		return fetchedItem{}, &toolkit.Failure{Message: "id: none of the boards that this person can see has that task. It may have been deleted; search again.", NotFound: true}
	case err != nil:
		return fetchedItem{}, err
	case rest != "":
		return fetchedItem{
			Type: string(taskItem), Title: "A task whose board is not known yet", Unopened: true, NextCursor: boardsLeftCursor + rest,
			Text: "The task is not on the boards that one call can read. Fetch it again with next_cursor, or by its key.", URL: r.hitLink(call),
		}, nil
	}
	r.within = found.board.ID
	return asFetchedTask(ctx, call, &found), nil
}

func asFetchedTask(ctx context.Context, call *toolkit.Call, found *foundTask) fetchedItem {
	t := found.inFull(ctx, call)
	assignees := t.AssigneeEmails
	if t.OtherAssignees > 0 {
		assignees = append(assignees, fmt.Sprintf("%d not named", t.OtherAssignees))
	}
	var text strings.Builder
	writeField(&text, "Status", t.Status)
	writeField(&text, "Priority", t.Priority)
	writeField(&text, "Due", t.DueDate)
	writeField(&text, "Assignees", assignees...)
	writeField(&text, "Labels", t.Labels...)
	if t.Description != "" {
		text.WriteString("\n" + t.Description)
	}
	return fetchedItem{
		Type: string(taskItem), Title: keyAndTitle(&found.Task), Text: text.String(), URL: t.URL,
		Note: formattingNote(found.IsFormatted(), taskItem), replaceable: []itemText{found.text()},
		Metadata: itemMetadata{BoardID: t.BoardID, TaskID: t.TaskID, ThreadID: t.ThreadID, UpdatedAt: t.UpdatedAt},
	}
}

func keyAndTitle(t *upstream.Task) string {
	return strings.TrimSpace(t.Identifier + " " + t.Title)
}

// writeField writes a line like "Labels: a, b", unless there is no value.
func writeField(text *strings.Builder, name string, values ...string) {
	if value := onOneLine(strings.Join(values, ", ")); value != "" {
		text.WriteString(name + ": " + value + "\n")
	}
}
