package sandbox

import (
	"cmp"
	"time"
)

// A Code session does no work. Its state follows [Options.Now], counted from its start.
const (
	CodeSessionRunsAfter      = 5 * time.Second  // from queued to running
	CodeSessionCompletesAfter = 30 * time.Second // from running to completed, unless it was stopped
)

type codeSession struct {
	ID               string    `json:"id"`
	RepositoryID     string    `json:"repositoryId"`
	Task             string    `json:"task"`
	State            string    `json:"state"`
	StatusLine       string    `json:"statusLine"`
	ChangeRequestURL *string   `json:"changeRequestUrl"`
	CreatedAt        time.Time `json:"createdAt"`

	owner   *person
	started time.Time // the clock's own reading, which a stamp can be ahead of
}

func (s *codeSession) rank() string { return newestFirst(s.CreatedAt, s.ID) }

// advance brings a session's state up to the present.
func (c *call) advance(s *codeSession) *codeSession {
	switch age := c.server.opts.Now().Sub(s.started); {
	case s.State == "stopped":
	case age >= CodeSessionCompletesAfter:
		s.State, s.StatusLine = "completed", "A sample change is ready for review."
		s.ChangeRequestURL = new(c.server.opts.URL + "/" + c.workspace.slug + "?change=" + s.ID)
	case age >= CodeSessionRunsAfter:
		s.State, s.StatusLine = "running", "Working on the task."
	}
	return s
}

func (c *call) ownCodeSessions() []*codeSession {
	return filter(c.workspace.codeSessions, func(s *codeSession) bool { return s.owner == c.person })
}

func (c *call) codeSession() (*codeSession, error) {
	s := find(c.ownCodeSessions(), func(s *codeSession) bool { return s.ID == c.PathValue("session") })
	if s == nil {
		return nil, missing("Code session")
	}
	return c.advance(s), nil
}

func (c *call) listCodeSessions() (any, error) {
	return listPage(c, "sessions", c.ownCodeSessions(), c.advance)
}

func (c *call) startCodeSession() (any, error) {
	var in struct {
		RepositoryID string `json:"repositoryId"`
		Task         string `json:"task"`
	}
	if err := cmp.Or(c.decode(&in), required("repositoryId", in.RepositoryID), required("task", in.Task)); err != nil {
		return nil, err
	}
	r, err := c.repository(in.RepositoryID)
	if err != nil {
		return nil, err
	}
	s := &codeSession{
		ID: c.server.newID("ses"), RepositoryID: r.ID, Task: in.Task, State: "queued", StatusLine: "Waiting to start.",
		CreatedAt: c.server.stamp(), owner: c.person, started: c.server.opts.Now(),
	}
	c.workspace.codeSessions = append(c.workspace.codeSessions, s)
	return created{named[*codeSession]{"session": s}}, nil
}

func (c *call) getCodeSession() (any, error) {
	s, err := c.codeSession()
	return named[*codeSession]{"session": s}, err
}

func (c *call) stopCodeSession() (any, error) {
	s, err := c.codeSession()
	if err == nil && s.State != "completed" {
		s.State, s.StatusLine = "stopped", "Stopped before it finished."
	}
	return named[*codeSession]{"session": s}, err
}
