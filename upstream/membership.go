package upstream

import (
	"context"
	"net/http"
)

// maxMemberLists bounds the search for a workspace whose members the person may list.
const maxMemberLists = 3

// Membership is a workspace, with the id of the person's place in it.
type Membership struct {
	Workspace
	MemberID string `json:"workspaceMemberId"`
}

// Memberships asks Coline for the person's workspaces. Without a sign-in it gives [ErrSignedOut].
func (s *Session) Memberships(ctx context.Context) ([]Membership, error) {
	data, err := fetch[struct {
		Workspaces []Membership `json:"workspaces"`
	}](ctx, s, routeWorkspaces.at())
	return data.Workspaces, err
}

// Member finds the person among the members of their workspaces, since user info is not known to take
// cookies. The result is empty if Coline shows them in none.
func (s *Session) Member(ctx context.Context, memberships []Membership) (Person, error) {
	type member struct {
		Person
		MemberID string `json:"workspaceMemberId"`
	}
	for _, membership := range memberships[:min(len(memberships), maxMemberLists)] {
		data, err := fetch[struct {
			Members []member `json:"members"`
		}](ctx, s, routeMembers.at(membership.Slug))
		if err != nil && !HasStatus(err, http.StatusForbidden) && !HasStatus(err, http.StatusNotFound) {
			return Person{}, err
		}
		for _, listed := range data.Members {
			if listed.MemberID != "" && listed.MemberID == membership.MemberID {
				return listed.Person, nil
			}
		}
	}
	return Person{}, nil
}

// Self is [Session.Member] for the memberships that the person has now.
func (s *Session) Self(ctx context.Context) (Person, error) {
	memberships, err := s.Memberships(ctx)
	if err != nil {
		return Person{}, err
	}
	return s.Member(ctx, memberships)
}
