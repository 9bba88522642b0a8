package upstream

import (
	"context"
	"strings"
)

// Profile is the signed-in person.
type Profile struct {
	ID            string `json:"sub"`
	Email         string `json:"email"`
	EmailVerified bool   `json:"email_verified"`
	Name          string `json:"name"`
	GivenName     string `json:"given_name"`
	FamilyName    string `json:"family_name"`
	Picture       string `json:"picture"`
	Handle        string `json:"preferred_username"`
}

// Profile asks Coline who the session's person is.
func (s *Session) Profile(ctx context.Context) (Profile, error) {
	var profile Profile
	err := s.call(ctx, routeUserInfo.at(), decodeInto(&profile, &profile))
	return profile, err
}

// Workspace is one that the person belongs to.
type Workspace struct {
	ID   string `json:"id"`
	Slug string `json:"slug"`
	Name string `json:"name"`
	Type string `json:"type"`
}

// Workspaces lists the person's workspaces.
func (s *Session) Workspaces() Directory[Workspace] {
	return directory(s, routeWorkspaces, "", func(ctx context.Context) ([]Workspace, error) {
		data, err := fetch[struct {
			Workspaces []Workspace `json:"workspaces"`
		}](ctx, s, routeWorkspaces.at())
		return data.Workspaces, err
	})
}

// Person is a member of a workspace. ID is their user id.
type Person struct {
	ID        string `json:"id"`
	Email     string `json:"email"`
	FirstName string `json:"firstName"`
	LastName  string `json:"lastName"`
}

// Name is the person's full name, which may be empty.
func (p Person) Name() string {
	return strings.TrimSpace(p.FirstName + " " + p.LastName)
}

// Members lists the people in a workspace.
func (s *Session) Members(workspace string) Directory[Person] {
	return directory(s, routeMembers, workspace, func(ctx context.Context) ([]Person, error) {
		data, err := fetch[struct {
			Members []Person `json:"members"`
		}](ctx, s, routeMembers.at(workspace))
		return data.Members, err
	})
}
