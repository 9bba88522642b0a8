package tools

import (
	"cmp"
	"context"
	"slices"

	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type profile struct {
	Name   string `json:"name"`
	Email  string `json:"email"`
	Handle string `json:"handle,omitzero"`
}

var _ = define(toolkit.Spec{
	Name:        "get_profile",
	Description: "Who is signed in: their name, email and handle.",
	Does:        toolkit.Does(upstream.Get, upstream.KindProfile),
	Listed:      toolkit.AtMCP,
	Calls:       1,
	Examples: []string{
		"who am I", "which account is this connected to", "show my profile", "what is my username", "get the current user", "whoami",
		"what email am I logged in with", "my own user details and identity", "tell me my name and login", "info about myself",
	},
}, func(ctx context.Context, call *toolkit.Call, _ struct{}) (profile, error) {
	me, err := call.Coline.Profile(ctx)
	if err == nil && me.ID == "" {
		err = toolkit.Refuse("Coline lists this person among the members of no workspace, so their name and email are unknown.")
	}
	return profile{Name: me.Name, Email: me.Email, Handle: me.Handle}, err
})

type workspaceList struct {
	Workspaces []workspace `json:"workspaces"`
}

type workspace struct {
	Slug string `json:"slug"`
	Name string `json:"name"`
	Type string `json:"type,omitzero"`
	URL  string `json:"url"`
}

var _ = define(toolkit.Spec{
	Name:        "list_workspaces",
	Description: "The workspaces that the person belongs to. Call this first, and pass a slug as workspace to other tools.",
	Listed:      toolkit.AtMCP | toolkit.AtCatalog,
	Calls:       1,
	Examples: []string{
		"which organizations am I a member of", "show my workspaces", "what teams or companies can I access", "get the workspace slug",
		"switch to another workspace", "which orgs have I joined",
	},
}, func(ctx context.Context, call *toolkit.Call, _ struct{}) (workspaceList, error) {
	workspaces, err := call.Coline.Workspaces().Read(ctx)
	return workspaceList{convert(workspaces, func(w upstream.Workspace) workspace {
		return workspace{Slug: w.Slug, Name: w.Name, Type: w.Type, URL: call.Coline.Link(upstream.WorkspaceLink, w.Slug)}
	})}, err
})

// slugsOrAll is for a tool whose workspace may be left out.
func slugsOrAll(ctx context.Context, call *toolkit.Call, slug string) ([]string, error) {
	if slug != "" {
		return []string{slug}, nil
	}
	all, err := call.Coline.Workspaces().Read(ctx) // a cached list could lack one that was just joined
	return convert(all, func(w upstream.Workspace) string { return w.Slug }), err
}

// manyMembers make a list so costly that a copy from the last minute answers, if it has a match.
const manyMembers = 200

type findPeopleInput struct {
	toolkit.InWorkspace
	Query  string `json:"query,omitzero" jsonschema:"Part of a name or email. Without it, everyone."`
	Limit  int    `json:"limit,omitzero" min:"1" max:"500" jsonschema:"Default 50."`
	Cursor string `json:"cursor,omitzero" jsonschema:"next_cursor of the previous page."`
}

type peopleList struct {
	People []person `json:"people"`
	listEnd
	URL string `json:"url"`
}

type person struct {
	Name  string `json:"name,omitzero"`
	Email string `json:"email"`
}

var _ = define(toolkit.Spec{
	Name:        "find_people",
	Description: "Teammates' names and emails, for assignees, invitations and mentions.",
	Does:        toolkit.Does(upstream.List, upstream.KindMember),
	Listed:      toolkit.AtMCP,
	Calls:       1,
	Examples: []string{
		"who works here", "look up a colleague by name", "what is a teammate's email address", "list the members of the workspace",
		"search the staff directory", "do we have anyone named Sam", "find a user", "contact details of a person in the company",
		"who is on our team", "get an employee's address", "what's her email", "who is the new hire", "team roster",
	},
}, func(ctx context.Context, call *toolkit.Call, in findPeopleInput) (peopleList, error) {
	page, err := toolkit.PageAt(in.Cursor, cmp.Or(in.Limit, 50))
	if err != nil {
		return peopleList{}, err
	}
	terms := words.TermsOf(bareEmail(in.Query))
	matches := func(member upstream.Person) bool { return terms.In(member.FirstName, member.LastName, member.Email) }
	if isMe(in.Query) {
		matches = func(member upstream.Person) bool { return member.ID == call.Coline.PersonID() }
	}
	members, err := call.Coline.Members(in.Workspace).Consult(ctx, func(known []upstream.Person) bool {
		return len(known) >= manyMembers && slices.ContainsFunc(known, matches)
	})
	if err != nil {
		return peopleList{}, err
	}
	found := convert(where(members, matches), func(member upstream.Person) person { return person{Name: member.Name(), Email: member.Email} })
	// Coline's order is unknown, and pages need a steady one.
	slices.SortFunc(found, func(a, b person) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Email, b.Email)) })
	people, next, err := toolkit.CutChecked(found, page, func(p *person) string { return p.Email })
	return peopleList{people, endAt(next), call.Coline.Link(upstream.WorkspaceLink, in.Workspace)}, err
})
