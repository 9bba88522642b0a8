package tools

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/policy/approval"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// maxExcerpt bounds what a summary quotes of text that is already in Coline.
const maxExcerpt = 500

const manyTasksArgument = "task_ids"

// lookup reads the items that a call names, through the resolvers that the tools themselves use.
type lookup struct {
	call      *toolkit.Call
	workspace string
	given     arguments
}

type foundItem struct {
	approval.Item
	argument string
	// short stands for Name in a headline.
	short string
	// current holds, by argument, the values that an update would replace.
	current map[string]string
}

func named(name, url string) foundItem {
	return foundItem{Item: approval.Item{Name: name, URL: url}}
}

func unread(typed string) foundItem {
	return foundItem{Item: approval.Item{Name: typed, Unread: true}}
}

func titled(title, url string) foundItem {
	item := named(cmp.Or(title, untitled), url)
	item.short = inQuotes(title)
	return item
}

// finder reads what one argument names. Its result counts only if there is no error.
type finder struct {
	argument, label string
	find            func(l lookup, ctx context.Context, typed string) (foundItem, error)
}

// finders are in the order of the page.
var finders = []finder{
	{"id", "Item", lookup.fetched},
	{"task_id", "Task", lookup.task},
	{"related_task_id", "Other task", lookup.otherTask},
	{"relation_id", "Other task", lookup.relation},
	{"board_id", "Board", lookup.board},
	{"event_id", "Event", lookup.event},
	{"doc_id", "Doc", lookup.doc},
	{"note_id", "Note", lookup.note},
	{"sheet_id", "Sheet", lookup.sheet},
	{"table_id", "Table", lookup.table},
	{"file_id", "File", lookup.file},
	{"parent_id", "In the folder", lookup.file},
	{"drive_id", "Drive", lookup.drive},
	{"conversation_id", "Conversation", lookup.conversation},
	{"thread_id", "Thread", lookup.thread},
	{"message_id", "Message", lookup.message},
	{"reply_to_message_id", "Quoting", lookup.message},
	{"account_id", "Mailbox", lookup.mailbox},
	{"from_address_id", "From", lookup.sender},
	{"send_id", "Mail", lookup.mailSend},
	{"session_id", "Session", lookup.codeSession},
	{"repository_id", "Repository", lookup.repository},
	{toolkit.WorkspaceArgument, "Workspace", lookup.workspaceName},
}

// read resolves an id or a link, and reads that item.
func read[T any](ctx context.Context, l lookup, typed string, get func(ctx context.Context, workspace, id string) (T, error), kinds ...itemKind) (item T, err error) {
	id, err := itemID(ctx, l.call, "", typed, l.workspace, kinds...)
	if err != nil {
		return item, err
	}
	return get(ctx, l.workspace, id)
}

func (l lookup) link(kind *upstream.LinkKind, ids ...string) string {
	return l.call.Coline.Link(kind, append([]string{l.workspace}, ids...)...)
}

func (l lookup) workspaceName(ctx context.Context, slug string) (foundItem, error) {
	workspace, _, _ := l.call.Coline.Workspaces().Find(ctx, func(w upstream.Workspace) bool { return w.Slug == slug }) // the slug will do
	return named(cmp.Or(workspace.Name, slug), ""), nil
}

// fetched is for the id that fetch takes, which says its own kind and workspace.
func (l lookup) fetched(ctx context.Context, typed string) (foundItem, error) {
	finds := map[itemKind]func(lookup, context.Context, string) (foundItem, error){
		fileItem: lookup.file, docItem: lookup.doc, noteItem: lookup.note, taskItem: lookup.task, eventItem: lookup.event,
		messageItem: lookup.message, mailItem: lookup.mail,
	}
	refs, _ := readReference(ctx, l.call, "", typed) // what cannot be read is listed as that
	for _, ref := range refs {
		if l.workspace = cmp.Or(ref.workspace, l.workspace); finds[ref.kind] != nil {
			if item, err := finds[ref.kind](l, ctx, typed); err == nil {
				return item, nil
			}
		}
	}
	return foundItem{}, errNoSuchItem
}

func (l lookup) task(ctx context.Context, typed string) (foundItem, error) {
	tasks, err := findTasks(ctx, l.call, l.workspace, "", l.given.text("board_id"), typed)
	if err != nil {
		return foundItem{}, err
	}
	return l.describeTask(ctx, tasks[0]), nil
}

// manyTasks reads each board once. Like update_tasks, it finds all or none.
func (l lookup) manyTasks(ctx context.Context) []foundItem {
	typed := l.given.texts(manyTasksArgument)
	if typed == nil {
		return nil
	}
	tasks, err := findTasks(ctx, l.call, l.workspace, "", "", typed...)
	found := convert(tasks, func(t foundTask) foundItem { return l.describeTask(ctx, t) })
	if err != nil {
		found = convert(typed, unread)
	}
	for i := range found {
		found[i].argument, found[i].Label, found[i].current = manyTasksArgument, "Task", nil
	}
	return found
}

func (l lookup) describeTask(ctx context.Context, task foundTask) foundItem {
	row := task.row(ctx, l.call)
	item := named(strings.TrimSpace(row.Identifier+" "+inQuotes(row.Title)), row.URL)
	item.current = map[string]string{
		"title": row.Title, "status_id": row.Status, "priority": words.Phrase(row.Priority), "due_date": timeInWords(row.DueDate),
		"labels": strings.Join(row.Labels, "\n"), "assignee_emails": strings.Join(row.AssigneeEmails, "\n"),
		"description": words.Shorten(task.Description, maxExcerpt),
	}
	return item
}

// otherTask may be on another board than the one that the call names.
func (l lookup) otherTask(ctx context.Context, typed string) (foundItem, error) {
	l.given = nil
	return l.task(ctx, typed)
}

func (l lookup) relation(ctx context.Context, id string) (foundItem, error) {
	tasks, err := findTasks(ctx, l.call, l.workspace, "", l.given.text("board_id"), l.given.text("task_id"))
	if err != nil {
		return foundItem{}, err
	}
	relations, err := l.call.Coline.TaskRelations(ctx, l.workspace, tasks[0].board.ID, tasks[0].ID)
	linked := slices.Concat(relations.Blockers, relations.Blocking, relations.Related, relations.DuplicateOf, relations.DuplicatedBy)
	found, err := pick(linked, err, func(r upstream.RelatedTask) bool { return r.RelationID == id })
	return named(found.Identifier+" "+inQuotes(found.Title), l.link(upstream.TaskLink, found.BoardID, found.ID)), err
}

func (l lookup) board(ctx context.Context, typed string) (foundItem, error) {
	found, err := findBoard(ctx, l.call, l.workspace, typed)
	if err != nil {
		return foundItem{}, err
	}
	return named(found.Name, l.link(upstream.BoardLink, found.ID)), nil
}

// statusName leaves a status that was given by name as it is.
func (l lookup) statusName(ctx context.Context, typed string) string {
	var name string
	_, _, _ = l.call.Coline.Boards(l.workspace).Find(ctx, func(b upstream.Board) bool {
		status, err := pick(b.Statuses, nil, func(s upstream.Status) bool { return s.ID == typed })
		name = status.Name
		return err == nil
	})
	return cmp.Or(name, typed)
}

func (l lookup) event(ctx context.Context, typed string) (foundItem, error) {
	event, err := read(ctx, l, typed, l.call.Coline.Event, eventItem)
	if err != nil {
		return foundItem{}, err
	}
	full := eventInFull(ctx, l.call, l.workspace, event)
	item, repeats := titled(full.Title, full.URL), ruleInWords(full.RecurrenceRule)
	item.Name += ", " + timeInWords(full.Start)
	if repeats != "" {
		item.Name += ". Repeats: " + repeats
	}
	item.current = map[string]string{
		"title": full.Title, "start": timeInWords(full.Start), "end": timeInWords(full.End), "time_zone": full.TimeZone,
		"location": full.Location, "visibility": words.Phrase(full.Visibility), "recurrence_rule": repeats,
		"description": words.Shorten(full.Description, maxExcerpt),
		"attendees":   strings.Join(convert(full.Attendees, func(a eventAttendee) string { return cmp.Or(a.Email, a.Name) }), "\n"),
	}
	return item, nil
}

func (l lookup) doc(ctx context.Context, typed string) (foundItem, error) {
	doc, err := read(ctx, l, typed, l.call.Coline.Doc, docItem, fileItem)
	item := titled(doc.Title, l.link(upstream.DocLink, doc.ID))
	item.current = map[string]string{"title": doc.Title, "content": words.Shorten(doc.Text, maxExcerpt)}
	return item, err
}

func (l lookup) note(ctx context.Context, typed string) (foundItem, error) {
	note, err := read(ctx, l, typed, l.call.Coline.Note, noteItem, fileItem)
	item := titled(note.Title, l.link(upstream.NoteLink, note.ID))
	item.current = map[string]string{"title": note.Title, "body": words.Shorten(note.Body, maxExcerpt)}
	return item, err
}

func (l lookup) sheet(ctx context.Context, typed string) (foundItem, error) {
	sheet, err := read(ctx, l, typed, l.call.Coline.Sheet, fileItem)
	return titled(sheet.Title, l.link(upstream.SheetLink, sheet.ID)), err
}

func (l lookup) table(ctx context.Context, typed string) (foundItem, error) {
	_, table, err := onSheet{toolkit.InWorkspace{Workspace: l.workspace}, l.given.text("sheet_id"), strings.TrimSpace(typed)}.open(ctx, l.call)
	return named(table.Name, ""), err
}

func (l lookup) file(ctx context.Context, typed string) (foundItem, error) {
	file, err := read(ctx, l, typed, l.call.Coline.File, fileItem, docItem, noteItem)
	item := titled(file.Name, l.link(upstream.FileLink, file.ID))
	item.current = map[string]string{"name": file.Name, "color": words.Phrase(file.Color)}
	return item, err
}

func (l lookup) drive(ctx context.Context, typed string) (foundItem, error) {
	drive, err := read(ctx, l, typed, func(ctx context.Context, workspace, id string) (upstream.Drive, error) {
		drives, err := l.call.Coline.Drives(workspace).Read(ctx)
		return pick(drives, err, func(d upstream.Drive) bool { return d.ID == id || suggest.SameWords(d.Name, id) })
	}, driveItem)
	return named(drive.Name, l.link(upstream.DriveLink, drive.ID)), err
}

func (l lookup) conversation(ctx context.Context, typed string) (foundItem, error) {
	place, err := inConversation{InWorkspace: toolkit.InWorkspace{Workspace: l.workspace}, ConversationID: typed}.locate(ctx, l.call)
	return named(l.conversationName(place.conversation), l.call.Coline.LinkToConversation(l.workspace, place.conversation)), err
}

func (l lookup) conversationName(c upstream.Conversation) string {
	switch title := conversationTitle(l.call, c); {
	case c.Kind == upstream.DMKind:
		return "your DM with " + title
	case c.IsChannelOrDM():
		return "#" + strings.TrimPrefix(title, "#")
	default:
		return cmp.Or(title, "a comment thread")
	}
}

// thread is of mail if the call names a mailbox or is a link to mail, and otherwise of messages.
func (l lookup) thread(ctx context.Context, typed string) (foundItem, error) {
	if refs, _ := readReference(ctx, l.call, "", typed); len(refs) == 1 && refs[0].kind == mailItem || l.given.text("account_id") != "" {
		return l.mail(ctx, typed)
	}
	return l.message(ctx, typed)
}

func (l lookup) message(ctx context.Context, typed string) (foundItem, error) {
	message, err := read(ctx, l, typed, func(ctx context.Context, workspace, id string) (placedMessage, error) {
		return onMessage{toolkit.InWorkspace{Workspace: workspace}, id}.find(ctx, l.call)
	}, messageItem)
	if err != nil {
		return foundItem{}, err
	}
	place := l.conversationName(message.place.conversation)
	item := named(inQuotes(words.Shorten(message.Plaintext, maxExcerpt))+" in "+place, message.link(l.call).URL)
	item.short = place
	return item, nil
}

func (l lookup) mail(ctx context.Context, typed string) (foundItem, error) {
	ref, err := namedItem(ctx, l.call, "", typed, l.workspace, mailItem)
	if err != nil {
		return foundItem{}, err
	}
	accountID := cmp.Or(ref.within, l.given.text("account_id"))
	thread, err := l.call.Coline.MailThread(ctx, l.workspace, accountID, ref.id)
	item := titled(thread.Subject, l.link(upstream.MailThreadLink, accountID, ref.id))
	if len(thread.Messages) > 0 {
		item.Name += ", last written by " + thread.Messages[len(thread.Messages)-1].From.Email
	}
	return item, err
}

func (l lookup) mailbox(ctx context.Context, typed string) (foundItem, error) {
	boxes, err := l.call.Coline.Mailboxes(ctx, l.workspace)
	account, err := pick(boxes.Accounts, err, func(a upstream.MailAccount) bool { return a.ID == typed || strings.EqualFold(a.Email, typed) })
	return named(account.Email, ""), err
}

func (l lookup) sender(ctx context.Context, typed string) (foundItem, error) {
	boxes, err := l.call.Coline.Mailboxes(ctx, l.workspace)
	address, err := pick(boxes.SendAs, err, func(a upstream.SendAs) bool { return a.ID == typed || strings.EqualFold(a.Email, typed) })
	return named(address.Email, ""), err
}

func (l lookup) mailSend(ctx context.Context, id string) (foundItem, error) {
	send, err := l.call.Coline.MailSend(ctx, l.workspace, id)
	return titled(send.Subject, ""), err
}

func (l lookup) codeSession(ctx context.Context, typed string) (foundItem, error) {
	session, err := read(ctx, l, typed, l.call.Coline.CodeSession, codeSessionItem)
	return titled(words.Shorten(session.Task, maxExcerpt), l.link(upstream.CodeSessionLink, session.ID)), err
}

func (l lookup) repository(ctx context.Context, typed string) (foundItem, error) {
	repository, err := read(ctx, l, typed, func(ctx context.Context, workspace, id string) (upstream.Repository, error) {
		for paging := (upstream.Paging{}); ; {
			page, err := l.call.Coline.Repositories(ctx, workspace, "", paging)
			found, err := pick(page.Items, err, func(r upstream.Repository) bool { return r.ID == id || r.Name == id })
			if !errors.Is(err, errNoSuchItem) || page.NextCursor == "" || page.NextCursor == paging.Cursor {
				return found, err
			}
			paging.Cursor = page.NextCursor
		}
	}, repositoryItem)
	return named(repository.Name, l.link(upstream.RepositoryLink, repository.ID, repository.Name)), err
}
