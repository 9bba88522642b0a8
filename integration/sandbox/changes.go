package sandbox

import (
	"slices"
	"time"
)

// Change is one write that the sandbox carried out. Seeded data has none.
type Change struct {
	At time.Time
	// Type is "task", "message", "event" or "file", a dot, and "created", "updated" or "deleted".
	// An RSVP is "event.answered".
	Type string
	// Workspace is a slug. Actor is an email, and is empty for an outside agent.
	Workspace, Actor string
	// ID is the item's, and ContainerID that of a task's board or a message's conversation.
	ID, ContainerID string
}

// Usage counts a person's REST requests. Refused ones got a 429, and are among the others too.
type Usage struct{ Reads, Writes, Refused int }

// Changes returns every write so far, oldest first.
func (s *Server) Changes() []Change {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.changes)
}

// Usage returns what a person has spent of their rate limits since the start, in all workspaces.
func (s *Server) Usage(email string) Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.usage[s.mustPerson(email)]
}

func (c *call) record(changeType, id, containerID string) {
	change := Change{At: c.server.opts.Now(), Type: changeType, Workspace: c.workspace.slug, ID: id, ContainerID: containerID}
	if c.person != nil {
		change.Actor = c.person.Email
	}
	c.server.changes = append(c.server.changes, change)
}

func (s *Server) count(p *person, write, allowed bool) {
	usage := s.usage[p]
	if write {
		usage.Writes++
	} else {
		usage.Reads++
	}
	if !allowed {
		usage.Refused++
	}
	s.usage[p] = usage
}
