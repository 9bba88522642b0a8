package upstream

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Profile is the signed-in person.
type Profile struct {
	ID            string `json:"sub"`
	Email         string `json:"email"`
	EmailVerified bool   `json:"email_verified"`
	Name          string `json:"name"`
	GivenName     string `json:"given_name" coline:"optional"`
	FamilyName    string `json:"family_name" coline:"optional"`
	Picture       string `json:"picture" coline:"optional"`
	Handle        string `json:"preferred_username" coline:"optional"`
}

// Profile asks Coline who the session's person is.
func (s *Session) Profile(ctx context.Context) (Profile, error) {
	me, err := fetch(ctx, s, routeUserInfo.at())
	if s.otherProfile != nil && (errors.Is(err, ErrSignedOut) || HasStatus(err, http.StatusForbidden)) {
		return s.otherProfile(s, ctx)
	}
	return me, err
}

// profileAsMember is empty if [Session.FindSelf] is.
func (s *Session) profileAsMember(ctx context.Context) (Profile, error) {
	workspaces, err := s.Workspaces().Read(ctx)
	if err != nil {
		return Profile{}, err
	}
	me, err := s.FindSelf(ctx, workspaces)
	return Profile{ID: me.ID, Email: me.Email, Name: me.Name()}, err
}

// Workspace is one that the person belongs to.
type Workspace struct {
	ID   string `json:"id"`
	Slug string `json:"slug"`
	Name string `json:"name"`
	Type string `json:"type"`
	// MemberID is that of the person's place in the workspace. It may be empty.
	MemberID string `json:"workspaceMemberId" coline:"optional"`
}

// Workspaces lists the person's workspaces.
func (s *Session) Workspaces() Directory[Workspace] {
	return directory(s, routeWorkspaces.at())
}

// Person is a member of a workspace. ID is their user id.
type Person struct {
	ID        string `json:"id"`
	Email     string `json:"email"`
	FirstName string `json:"firstName"`
	LastName  string `json:"lastName"`
	// MemberID is as in [Workspace].
	MemberID string `json:"workspaceMemberId" coline:"optional"`
	// TimeZone is given only for an event's attendee.
	TimeZone string `json:"timezone" coline:"optional"`
}

// Name is the person's full name, which may be empty.
func (p Person) Name() string {
	return strings.TrimSpace(p.FirstName + " " + p.LastName)
}

// Members lists the people in a workspace.
func (s *Session) Members(workspace string) Directory[Person] {
	return directory(s, routeMembers.at(workspace))
}

// People returns members by user id, reread if a cached copy lacks one of them. With no ids it costs no call.
func (s *Session) People(ctx context.Context, workspace string, ids []string) (map[string]Person, error) {
	return s.people(ctx, workspace, ids, ids)
}

// people looks up ids, and rereads a cached copy only if it lacks one of those that may be new.
func (s *Session) people(ctx context.Context, workspace string, ids, mayBeNew []string) (map[string]Person, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	found := make(map[string]Person)
	for _, id := range ids {
		found[id] = Person{}
	}
	members := s.Members(workspace)
	defer members.takeTurn(ctx, time.Time{})()
	_, err := members.ConsultFor(ctx, func(members []Person) []string {
		for _, member := range members {
			if _, wanted := found[member.ID]; wanted {
				found[member.ID] = member
			}
		}
		return slices.DeleteFunc(slices.Clone(mayBeNew), func(id string) bool { return found[id].ID == id })
	})
	if _, fromColine := errors.AsType[*Error](err); err != nil && !fromColine { // a hook's refusal covers the cached copy too
		return nil, err
	}
	return found, err
}

// maxMemberLists bounds the search for a workspace whose members the person may list.
const maxMemberLists = 3

// FindSelf finds the person among the members of their workspaces, since user info is not known to take
// cookies. The result is empty if Coline shows them in none.
func (s *Session) FindSelf(ctx context.Context, workspaces []Workspace) (Person, error) {
	for _, workspace := range workspaces[:min(len(workspaces), maxMemberLists)] {
		members, err := s.Members(workspace.Slug).Read(ctx)
		if err != nil && !HasStatus(err, http.StatusForbidden) && !HasStatus(err, http.StatusNotFound) {
			return Person{}, err
		}
		for _, member := range members {
			if member.MemberID != "" && member.MemberID == workspace.MemberID {
				return member, nil
			}
		}
	}
	return Person{}, nil
}
