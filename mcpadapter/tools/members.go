package tools

import (
	"context"
	"net/mail"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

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
		if strings.EqualFold(r[i].Email, email) {
			return &r[i]
		}
	}
	return nil
}

// mistypedAs returns the member's email that is the fewest slips of the hand from an address, or "".
func (r roster) mistypedAs(address string) (nearest string) {
	const mostSlips = 2
	address, least := strings.ToLower(address), mostSlips+1
	for _, member := range r {
		if gap := utf8.RuneCountInString(member.Email) - utf8.RuneCountInString(address); max(gap, -gap) >= least {
			continue
		}
		if slips := levenshtein.ComputeDistance(address, strings.ToLower(member.Email)); slips < least {
			nearest, least = member.Email, slips
		}
	}
	return nearest
}

// ids turns the emails in an argument into user ids, each once.
func (r roster) ids(field string, emails []string) ([]string, error) {
	var ids []string
	for _, email := range emails {
		member := r.withEmail(email)
		if member == nil {
			return nil, toolkit.Refuse("%s: %s is not the email of a member of this workspace.%s find_people lists them.",
				field, suggest.Quote(email), suggest.DidYouMean(email, r.emails()))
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

// memberIDs turns the emails in an argument into user ids. With no emails it costs no call.
func memberIDs(ctx context.Context, call *toolkit.Call, workspace, field string, emails []string) ([]string, error) {
	members, err := rosterWithEmails(ctx, call, workspace, emails)
	if err != nil {
		return nil, err
	}
	return members.ids(field, emails)
}
