package tools

import (
	"cmp"
	"context"
	"strings"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// These open what search does not find, but a link can name.

const messagesFetched = 50

func (r *itemRef) openEvent(ctx context.Context, call *toolkit.Call) (fetchedItem, error) {
	stored, err := call.Coline.Event(ctx, r.workspace, r.id)
	if err != nil {
		return fetchedItem{}, err
	}
	event := eventInFull(ctx, call, r.workspace, stored)
	var text strings.Builder
	writeField(&text, "Status", event.Status)
	writeField(&text, "Start", event.Start)
	writeField(&text, "End", event.End)
	writeField(&text, "Time zone", event.TimeZone)
	writeField(&text, "Location", event.Location)
	writeField(&text, "Organizer", event.Organizer)
	writeField(&text, "Attendees", convert(event.Attendees, func(a eventAttendee) string { return cmp.Or(a.Email, a.Name) + " (" + a.Response + ")" })...)
	if stored.Description != "" {
		text.WriteString("\n" + stored.Description)
	}
	item := fetchedItem{
		Type: string(eventItem), Title: event.Title, Text: text.String(), URL: event.URL,
		Metadata: itemMetadata{EventID: r.id}, replaceable: []itemText{descriptionOfEvent(stored)},
	}
	if event.Recurring {
		item.Note = "This is the first of a series. get_event gives its rule."
	}
	return item, nil
}

func (r *itemRef) openBoard(ctx context.Context, call *toolkit.Call) (fetchedItem, error) {
	board, err := findBoard(ctx, call, r.workspace, r.id)
	if err != nil {
		return fetchedItem{}, err
	}
	list, err := call.Coline.Tasks(ctx, r.workspace, board.ID, upstream.TaskFilter{})
	if err == nil {
		err = list.Extend(ctx, upstream.TaskSearch[upstream.Task]{})
	}
	item := fetchedItem{
		Type: string(boardItem), Title: board.Name, URL: call.Coline.Link(upstream.BoardLink, r.workspace, board.ID), Metadata: itemMetadata{BoardID: board.ID},
		Text: strings.Join(convert(list.Items, func(t upstream.Task) string { return onOneLine(keyAndTitle(&t) + " (" + t.Status.Name + ")") }), "\n"),
	}
	if list.MayBeCut {
		item.Note = "Coline lists only a part of this board. list_tasks looks further."
	}
	return item, err
}

func (r *itemRef) openConversation(ctx context.Context, call *toolkit.Call) (fetchedItem, error) {
	conversation, err := findConversation(ctx, call, r.workspace, r.id)
	if err != nil {
		return fetchedItem{}, err
	}
	page, err := call.Coline.Messages(ctx, r.workspace, conversation, upstream.Paging{Limit: messagesFetched})
	place := messagePlace{workspace: r.workspace, conversation: conversation}
	return fetchedItem{
		Type: string(conversationItem), Title: conversationTitle(call, conversation), Text: place.transcript(ctx, call, page.Items), URL: place.link(call, ""),
		Note:     "This is one page of messages, without their threads. read_conversation gives the rest.",
		Metadata: itemMetadata{ConversationID: conversation.ID},
	}, err
}

// readersInCatalog are the tools for the linked kinds that have no text, and the argument that takes the link.
var readersInCatalog = map[itemKind]string{
	driveItem: "list_files, as drive_id", codeSessionItem: "get_code_session, as session_id", repositoryItem: "search_code, as repository_id",
}

// unopened describes an item that fetch cannot read.
func (r *itemRef) unopened(call *toolkit.Call) fetchedItem {
	kind, text := r.within, "Coline's API has no way to open this item. Its title and snippet in search are all that can be read here; the person can open it in Coline."
	if reader, ok := readersInCatalog[r.kind]; ok {
		kind, text = string(r.kind), "This item has no text of its own. Pass its id to the catalog's "+reader+"."
	}
	return fetchedItem{Type: kind, Title: "An item of the kind " + kind, Text: text, Unopened: true, URL: call.Coline.Link(upstream.WorkspaceLink, r.workspace)}
}
