package watch

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/upstream"
)

// ErrHidden means that a filter names nothing that the person can see.
var ErrHidden = errors.New("nothing that the person can see has this id")

// Hidden reports whether an error means that the person cannot see one item or list.
func Hidden(err error) bool {
	return errors.Is(err, ErrHidden) || upstream.ItemHidden(err)
}

// LeftWorkspace reports whether an error is Coline's word that the person is not a member.
func LeftWorkspace(err error) bool {
	return upstream.LeftWorkspace(err)
}

// Check asks Coline whether the person can read what a subscription would watch. It returns the one
// source that the filter names, if it names one.
func (d *Definition) Check(ctx context.Context, coline *upstream.Session, workspace, filter string) (Source, error) {
	switch d.Roots[0] {
	case Channels:
		return checkConversation(ctx, coline, workspace, filter)
	case Boards:
		boards, err := coline.Boards(workspace).Read(ctx)
		if err != nil || filter == "" {
			return "", err
		}
		return sourceOf(boardKind, filter), among(boards, func(b upstream.Board) bool { return b.ID == filter })
	case Mail:
		mailboxes, err := coline.Mailboxes(ctx, workspace)
		if err != nil || filter == "" {
			return "", err
		}
		return "", among(mailboxes.Accounts, func(a upstream.MailAccount) bool { return a.ID == filter })
	}
	now := time.Now()
	_, err := coline.Occurrences(ctx, workspace, now, now.Add(time.Minute))
	return "", err
}

func among[Item any](items []Item, matches func(Item) bool) error {
	if !slices.ContainsFunc(items, matches) {
		return ErrHidden
	}
	return nil
}

func checkConversation(ctx context.Context, coline *upstream.Session, workspace, id string) (Source, error) {
	for _, directory := range []upstream.Directory[upstream.Conversation]{coline.Channels(workspace), coline.DMs(workspace)} {
		conversations, err := directory.Read(ctx)
		if err != nil || id == "" {
			return "", err
		}
		if i := slices.IndexFunc(conversations, func(c upstream.Conversation) bool { return c.ID == id }); i >= 0 {
			// A public channel is listed also for those who have not joined it and cannot read it.
			_, err := coline.Messages(ctx, workspace, conversations[i], upstream.Paging{Limit: 1})
			return sourceOf(conversations[i].Kind, id), err
		}
	}
	return "", ErrHidden
}

// Recheck reads the item of a [Change] again, to learn whether the person can still see it.
func Recheck(ctx context.Context, coline *upstream.Session, workspace string, source Source, item string) (err error) {
	switch _, id := source.split(); source.Root() {
	case Boards:
		_, err = coline.Task(ctx, workspace, id, item)
	case Calendar:
		_, err = coline.Event(ctx, workspace, item)
	case Mail:
		account, thread, _ := strings.Cut(item, "/")
		_, err = coline.MailThread(ctx, workspace, account, thread)
	default:
		_, err = coline.Message(ctx, workspace, item)
	}
	return err
}

// Place finds the conversation of a message that a trigger names without one.
func Place(ctx context.Context, coline *upstream.Session, workspace, messageID string) (Source, error) {
	m, err := coline.Message(ctx, workspace, messageID)
	return sourceOf(m.ContainerKind, m.ContainerID), err
}
