package sandbox

import (
	"cmp"
	"slices"
	"time"
)

// View reads all that one person may see in one workspace, for a test to check answers against.
// Each method returns a copy of the data as it is then, uncapped, and spends no rate limit.
type View struct{ c *call }

// Member is a person in a workspace.
type Member struct{ ID, Email, Name string }

// Board is a taskboard.
type Board struct {
	ID, Name, Prefix string
	Tasks            int
}

// Task is a task. Key is like ENG-1, Status is a name, and Due is zero if there is none.
type Task struct {
	ID, Key, BoardID, Title, Description, Status, Priority string

	Labels           []string
	Assignees        []string // emails
	Completed        bool
	Due              time.Time
	Created, Updated time.Time
	ThreadID         string // the root message of its comments
	Rich             bool   // its description holds more than its text shows
}

// Conversation is a channel or DM that the person has joined.
type Conversation struct {
	ID, Kind, Name string
	Members        []string  // emails
	Messages       []Message // oldest first, thread replies included
}

// Message is a message. RootID is set on a reply in a thread.
type Message struct {
	ID, ConversationID, RootID, AuthorID, Text string

	Mentions []string // user ids
	Created  time.Time
}

// Event is one occurrence of an event. Response is the person's own, or empty.
type Event struct {
	ID, Title, OrganizerID, Visibility, Response string

	Start, End       time.Time
	AllDay, Canceled bool
	Responses        map[string]string // by email
}

// File is a doc, note, sheet or upload outside the trash.
type File struct {
	ID, Name, Type, Text string

	Content []byte // a doc's tree, as JSON
	Rich    bool   // a note holds more than its text shows
}

// View returns a person's view of a workspace, named by slug or id. It panics if they are not a member.
func (s *Server) View(workspace, email string) View {
	s.mu.Lock()
	defer s.mu.Unlock()
	w, p := s.mustMember(workspace, email)
	return View{&call{server: s, workspace: w, person: p}}
}

func (v View) lock() (unlock func()) {
	v.c.server.mu.Lock()
	return v.c.server.mu.Unlock
}

func emails(people []*person) []string {
	return transform(people, func(p *person) string { return p.Email })
}

// Members lists the workspace's members: the named sample people, and then the generated ones.
func (v View) Members() []Member {
	defer v.lock()()
	return transform(v.c.workspace.members, func(p *person) Member { return Member{p.ID, p.Email, p.Name()} })
}

// Boards lists the boards, in the order of the REST API.
func (v View) Boards() []Board {
	defer v.lock()()
	return transform(v.c.visibleBoards(), func(b *board) Board {
		return Board{b.ID, b.Name, *cmp.Or(b.Prefix, new("")), len(b.tasks)}
	})
}

// Tasks lists the tasks board by board, oldest first.
func (v View) Tasks() []Task {
	defer v.lock()()
	return transform(v.c.visibleTasks(), func(t *task) Task {
		return Task{
			ID: t.id, Key: t.key(), BoardID: t.board.ID, Title: t.title, Description: t.description,
			Status: t.status.Name, Priority: t.priority, Labels: slices.Clone(t.labels), Assignees: emails(t.assignees),
			Completed: t.status.IsCompleted, Due: *cmp.Or(t.due, &time.Time{}), Created: t.created, Updated: t.updated,
			ThreadID: t.threadID(), Rich: len(t.embeds) > 0,
		}
	})
}

// Conversations lists the channels and DMs that the person has joined.
func (v View) Conversations() []Conversation {
	defer v.lock()()
	joined := filter(v.c.workspace.conversations, func(in *conversation) bool { return in.has(v.c.person) })
	return transform(joined, func(in *conversation) Conversation {
		return Conversation{in.id, in.kind, in.name, emails(in.members), transform(in.messages, (*message).view)}
	})
}

// Thread lists the replies to a message, such as a task's comments, oldest first.
func (v View) Thread(rootID string) []Message {
	defer v.lock()()
	root := v.c.workspace.messages[rootID]
	if root == nil || !root.in.has(v.c.person) {
		return nil
	}
	return transform(root.in.repliesTo(root), (*message).view)
}

func (m *message) view() Message {
	view := Message{ID: m.ID, ConversationID: m.in.id, AuthorID: m.AuthorID, Text: m.Plaintext, Created: m.CreatedAt}
	if m.root != nil {
		view.RootID = m.root.ID
	}
	for _, part := range m.Content {
		if part.Type == "mention" {
			view.Mentions = append(view.Mentions, part.UserID)
		}
	}
	return view
}

// Events lists the occurrences that overlap a range, soonest first.
func (v View) Events(start, end time.Time) []Event {
	defer v.lock()()
	var all []Event
	for _, e := range v.c.visibleEvents() {
		for _, at := range e.occurrences(span{start, end}) {
			responses := map[string]string{}
			for _, a := range e.teammates {
				responses[a.User.Email] = a.Response
			}
			all = append(all, Event{
				ID: e.ID, Title: e.Title, OrganizerID: e.OrganizerID, Visibility: e.Visibility, Response: responses[v.c.person.Email],
				Start: at.Start, End: at.End, AllDay: e.IsAllDay, Canceled: e.Status == "canceled", Responses: responses,
			})
		}
	}
	slices.SortStableFunc(all, func(a, b Event) int { return a.Start.Compare(b.Start) })
	return all
}

// Files lists the docs, notes, sheets and uploads.
func (v View) Files() []File {
	defer v.lock()()
	return transform(v.c.visibleFiles(), func(f *file) File {
		view := File{ID: f.id, Name: f.name, Type: f.fileType, Text: f.text, Rich: len(f.embeds) > 0}
		if f.fileType == docType {
			view.Content = jsonReply(0, f.content).body
		}
		return view
	})
}
