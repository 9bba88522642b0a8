package tools

import (
	"context"
	"errors"
	"net/mail"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// roster is a workspace's members. Tools name people by email, and Coline by user id.
type roster []upstream.Person

// rosterWithEmails returns the members, reread if a cached copy lacks one of the emails. With no
// emails it costs no call.
func rosterWithEmails(ctx context.Context, call *toolkit.Call, workspace string, emails ...[]string) (roster, error) {
	wanted := slices.Concat(emails...)
	if len(wanted) == 0 {
		return nil, nil
	}
	return call.Coline.Members(workspace).Consult(ctx, func(members []upstream.Person) bool {
		return !slices.ContainsFunc(wanted, func(email string) bool { return roster(members).withEmail(email) == nil })
	})
}

func (r roster) withEmail(typed string) *upstream.Person {
	email := bareEmail(typed)
	for i := range r {
		if strings.EqualFold(r[i].Email, email) || r[i].ID == email && email != "" {
			return &r[i]
		}
	}
	return nil
}

// didYouMean suggests one of some addresses, but never for a member's own: that is another person, and no slip.
func (r roster) didYouMean(typed string, among []string) string {
	if r.withEmail(typed) != nil {
		return ""
	}
	return suggest.DidYouMean(bareEmail(typed), among)
}

var errNotAMember = errors.New("no such member")

// ids turns the emails in an argument into user ids, each once.
func (r roster) ids(field string, emails []string) ([]string, error) {
	var ids []string
	for _, email := range emails {
		member := r.withEmail(email)
		if member == nil {
			return nil, errors.Join(toolkit.Refuse("%s: %s is not the email of a member of this workspace.%s find_people lists them.",
				field, suggest.Quote(email), r.didYouMean(email, r.emails())), errNotAMember)
		}
		if !slices.Contains(ids, member.ID) {
			ids = append(ids, member.ID)
		}
	}
	return ids, nil
}

func (r roster) emails() []string {
	return convert(r, func(member upstream.Person) string { return member.Email })
}

// bareEmail takes the address out of "Ada <ada@example.com>".
func bareEmail(typed string) string {
	if strings.Contains(typed, "<") {
		if address, err := mail.ParseAddress(typed); err == nil {
			return address.Address
		}
	}
	return typed
}

// isMe reports whether an address stands for the signed-in person.
func isMe(typed string) bool {
	return strings.EqualFold(strings.TrimPrefix(typed, "@"), "me")
}

// spellOutMe replaces each "me" in lists of addresses with the person's own. Without one it costs no call.
func spellOutMe(ctx context.Context, call *toolkit.Call, workspace string, lists ...[]string) error {
	self := call.Coline.PersonID()
	for _, list := range lists {
		for i, typed := range list {
			if !isMe(typed) {
				continue
			}
			people, err := call.Coline.People(ctx, workspace, []string{self})
			if err != nil {
				return err
			}
			if list[i] = people[self].Email; list[i] == "" {
				return toolkit.Refuse(`Coline does not list this person among the workspace's members, so "me" has no address here. Give the email.`)
			}
		}
	}
	return nil
}

// memberIDs turns the emails in an argument into user ids. With none but "me" it costs no call.
func memberIDs(ctx context.Context, call *toolkit.Call, workspace, field string, emails []string) ([]string, error) {
	others := slices.DeleteFunc(slices.Clone(emails), isMe)
	members, err := rosterWithEmails(ctx, call, workspace, others)
	if err != nil {
		return nil, err
	}
	ids, err := members.ids(field, others)
	if self := call.Coline.PersonID(); len(others) < len(emails) && !slices.Contains(ids, self) {
		ids = append([]string{self}, ids...)
	}
	return ids, err
}
