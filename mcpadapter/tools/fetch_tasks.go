package tools

import (
	"context"
	"fmt"
	"strings"

	"github.com/colineapp/coline-gateway/internal/toolkit"
)

func (r *itemRef) openTask(ctx context.Context, call *toolkit.Call) (fetchedItem, error) {
	hunted, err := placesIn(call, r.workspace).hunt(ctx, r.id, r.within, "")
	if err != nil {
		return fetchedItem{}, err
	}
	r.within = hunted.boardID
	found := foundTask{onBoard{toolkit.InWorkspace{Workspace: r.workspace}, r.within}, hunted.task, true}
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
		Type: string(taskItem), Title: strings.TrimSpace(t.Identifier + " " + t.Title), Text: text.String(), URL: t.URL,
		Metadata: itemMetadata{BoardID: t.BoardID, TaskID: t.TaskID, UpdatedAt: t.UpdatedAt},
	}, nil
}

// writeField writes a line like "Labels: a, b", unless there is no value.
func writeField(text *strings.Builder, name string, values ...string) {
	if value := onOneLine(strings.Join(values, ", ")); value != "" {
		text.WriteString(name + ": " + value + "\n")
	}
}
