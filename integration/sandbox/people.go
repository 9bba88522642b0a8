package sandbox

import (
	"slices"
	"strings"
	"time"
)

// person is a Coline user, in the form that replies give an assignee.
type person struct {
	ID        string  `json:"id"`
	Email     string  `json:"email"`
	FirstName string  `json:"firstName"`
	LastName  string  `json:"lastName"`
	AvatarURL *string `json:"avatarUrl"`
}

// Name is the person's full name.
func (p *person) Name() string { return p.FirstName + " " + p.LastName }

func (p *person) userID() string { return p.ID }

// audience is who may see something. Nil means everyone in the workspace.
type audience []*person

func (a audience) includes(p *person) bool { return a == nil || slices.Contains(a, p) }

type workspace struct {
	id, slug, name string
	driveID        string
	created        time.Time
	members        []*person           // the owner first
	memberIndex    map[string]*person  // by user id
	messages       map[string]*message // by id
	boards         []*board
	events         []*event
	files          []*file
	uploads        []*upload
	conversations  []*conversation
	agents         []*agent
	formerAgents   []*agent
	mailAccounts   []*mailAccount
	sends          []*send
	repositories   []*repository
	codeSessions   []*codeSession
	appTools       []*appTool
}

func (w *workspace) has(p *person) bool { return p != nil && w.memberIndex[p.ID] != nil }

// membershipID differs from the user id, to catch a client that sends one for the other.
func (w *workspace) membershipID(p *person) string {
	return "wm_" + w.id[len(w.id)-6:] + p.ID[len(p.ID)-6:]
}

// membersByID resolves the user ids given in a field, dropping repeats.
func (w *workspace) membersByID(field string, ids []string) ([]*person, error) {
	var members []*person
	for _, id := range ids {
		p := w.memberIndex[id]
		if p == nil {
			return nil, invalid(field, id+" is not a member of this workspace")
		}
		if !slices.Contains(members, p) {
			members = append(members, p)
		}
	}
	return members, nil
}

func (s *Server) personByEmail(email string) *person {
	return s.byEmail[strings.ToLower(strings.TrimSpace(email))]
}

func (s *Server) mustPerson(email string) *person {
	p := s.personByEmail(email)
	if p == nil {
		panic("sandbox: no sample person has the email " + email)
	}
	return p
}

func (s *Server) mustMember(workspace, email string) (*workspace, *person) {
	w, p := s.workspaceNamed(workspace), s.mustPerson(email)
	if w == nil || !w.has(p) {
		panic("sandbox: " + email + " is not a member of the workspace " + workspace)
	}
	return w, p
}

func (s *Server) workspaceNamed(slugOrID string) *workspace {
	return find(s.workspaces, func(w *workspace) bool { return w.slug == slugOrID || w.id == slugOrID })
}

func (s *Server) workspacesOf(p *person) []*workspace {
	return filter(s.workspaces, func(w *workspace) bool { return w.has(p) })
}

func (c *call) listWorkspaces() (any, error) {
	type row struct {
		ID           string `json:"id"`
		Slug         string `json:"slug"`
		Name         string `json:"name"`
		Type         string `json:"type"`
		OwnerUserID  string `json:"ownerUserId"`
		MembershipID string `json:"workspaceMemberId"`
	}
	return named[[]row]{"workspaces": transform(c.server.workspacesOf(c.person), func(w *workspace) row {
		return row{w.id, w.slug, w.name, "team", w.members[0].ID, w.membershipID(c.person)}
	})}, nil
}

func (c *call) listMembers() (any, error) {
	type row struct {
		person
		MembershipID string    `json:"workspaceMemberId"`
		JoinedAt     time.Time `json:"joinedAt"`
		Roles        []string  `json:"roles"`
	}
	w := c.workspace
	rows := transform(w.members, func(p *person) row { return row{*p, w.membershipID(p), w.created, []string{"member"}} })
	rows[0].Roles = []string{"owner"}
	return named[[]row]{"members": rows}, nil
}
