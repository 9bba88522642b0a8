package sandbox

import (
	"cmp"
	"strings"
)

const itemPath = "/{workspace}/items/{id}"

// LinkSettings are the lines of a Caddyfile's coline block that make the gateway link to the sandbox's pages.
const LinkSettings = `link board /{workspace}/items/{board_id}
link task /{workspace}/items/{task_id}
link event /{workspace}/items/{event_id}
link doc /{workspace}/items/{doc_id}
link note /{workspace}/items/{note_id}
link file /{workspace}/items/{file_id}
link sheet /{workspace}/items/{sheet_id}
link message /{workspace}/items/{message_id}
link mail_thread /{workspace}/items/{thread_id}
link dm /{workspace}/dms/{conversation_id}`

const pageTime = "Mon 2 Jan 2006, 15:04 MST"

type itemPage struct {
	title           string
	Facts, Sections []labelled
}

type labelled struct{ Name, Value string }

func (c *call) showItem() (reply, error) {
	item := c.item(c.PathValue("id"))
	if item == nil {
		return reply{}, missing("Item")
	}
	return c.page("item", item.title, item), nil
}

// item describes whatever has the id, or is nil if the person can see no such thing.
func (c *call) item(id string) *itemPage {
	if b := find(c.visibleBoards(), func(b *board) bool { return b.ID == id }); b != nil {
		return &itemPage{title: b.Name, Facts: transform(b.tasks, func(t *task) labelled {
			return labelled{t.key() + " " + t.status.Name, t.title}
		})}
	}
	if t := taskByID(c.visibleTasks(), id); t != nil {
		return c.taskPage(t)
	}
	if e := find(c.visibleEvents(), func(e *event) bool { return e.ID == id }); e != nil {
		return e.page()
	}
	if f := c.fileByID(id); f != nil {
		return &itemPage{title: f.name, Sections: []labelled{{"Changed " + f.updated.UTC().Format(pageTime), cmp.Or(f.text, "No text.")}}}
	}
	if m := c.workspace.messages[id]; m != nil && m.in.has(c.person) {
		return &itemPage{title: "Thread", Sections: c.threadSections(m.threadRoot())}
	}
	if t := find(threadsOf(c.mailAccounts()), func(t *mailThread) bool { return t.ID == id }); t != nil {
		return &itemPage{title: t.Subject, Sections: transform(t.messages, func(m mailMessage) labelled {
			return labelled{m.From.Email + " · " + m.SentAt.UTC().Format(pageTime), m.Body}
		})}
	}
	return nil
}

func (c *call) taskPage(t *task) *itemPage {
	item := &itemPage{title: strings.TrimSpace(t.key() + " " + t.title), Sections: []labelled{{"Description", t.description}}, Facts: []labelled{
		{"Board and status", t.board.Name + " · " + t.status.Name},
		{"Priority", t.priority},
		{"Assigned to", strings.Join(transform(t.assignees, (*person).Name), ", ")},
		{"Labels", strings.Join(t.labels, ", ")},
	}}
	if t.due != nil {
		item.Facts = append(item.Facts, labelled{"Due", t.due.UTC().Format(pageTime)})
	}
	if root := c.workspace.messages[t.threadID()]; root != nil {
		item.Sections = append(item.Sections, c.threadSections(root)...)
	}
	return item
}

func (c *call) threadSections(root *message) []labelled {
	return transform(append([]*message{root}, root.in.repliesTo(root)...), func(m *message) labelled {
		return labelled{c.server.authorName(c.workspace, m.AuthorID) + " · " + m.CreatedAt.UTC().Format(pageTime), m.Plaintext}
	})
}

func (e *event) page() *itemPage {
	attendees := transform(e.attendees(), func(a *attendee) string {
		name := a.GuestEmail
		if a.User != nil {
			name = a.User.Name()
		}
		return name + " (" + strings.ReplaceAll(a.Response, "_", " ") + ")"
	})
	return &itemPage{title: e.Title, Sections: []labelled{{"Description", *cmp.Or(e.Description, new(""))}}, Facts: []labelled{
		{"From", e.StartsAt.In(e.zone).Format(pageTime)},
		{"To", e.EndsAt.In(e.zone).Format(pageTime)},
		{"Repeats", e.Recurrence.Frequency},
		{"Status", e.Status},
		{"Where", *cmp.Or(e.Location, new(""))},
		{"Who", strings.Join(attendees, ", ")},
	}}
}
