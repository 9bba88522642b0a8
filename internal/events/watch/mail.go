package watch

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/colineapp/coline-gateway/upstream"
)

var mail = family{
	holds: upstream.KindMail, check: checkMailbox, read: remembering((*visit).readMail),
	recheck: func(ctx context.Context, coline *upstream.Session, workspace, _, item string) error {
		account, thread, _ := strings.Cut(item, "/")
		_, err := coline.MailThread(ctx, workspace, account, thread)
		return err
	},
}

func checkMailbox(ctx context.Context, coline *upstream.Session, workspace, id string) (Source, error) {
	mailboxes, err := coline.Mailboxes(ctx, workspace)
	if err != nil || id == "" {
		return "", err
	}
	return "", among(mailboxes.Accounts, func(a upstream.MailAccount) bool { return a.ID == id })
}

func (v *visit) readMail(ctx context.Context, f *feed) error {
	mailboxes := sync.OnceValues(func() (upstream.Mailboxes, error) { return v.Coline.Mailboxes(ctx, v.Workspace.ID) })
	readThread := func(item string) (done bool, err error) {
		own, err := mailboxes()
		if err != nil {
			return false, err
		}
		return v.readItem(item, func(item string) error { return v.reportMail(ctx, f, item, own) })
	}
	err := f.catchUp(v, func(cursor string) (page, error) {
		// The inbox would lack what a teammate has archived since it came.
		listed, err := v.Coline.MailThreads(ctx, v.Workspace.ID, upstream.MailFilter{View: upstream.AllMail}, upstream.Paging{Limit: PageSize, Cursor: cursor})
		threads := listed.Items
		if err != nil || len(threads) == 0 {
			return page{}, err
		}
		for _, thread := range threads {
			latest, at := thread.AccountID+"/"+thread.LastReceivedID, moment(thread.LastMessageAt)
			if thread.LastReceivedID == "" || !f.isNews(latest, at) {
				continue
			}
			done, err := readThread(thread.AccountID + "/" + thread.ID)
			if err != nil {
				return page{}, err
			}
			if done {
				f.note(latest, at)
			}
		}
		return page{moment(threads[len(threads)-1].LastMessageAt), moment(threads[0].LastMessageAt), listed.NextCursor}, nil
	})
	if err != nil {
		return err
	}
	for item := range v.Failing { // the pages that were read may no longer hold it
		if !v.wanted[item] {
			if _, err := readThread(item); err != nil {
				return err
			}
		}
	}
	f.raiseFloor(v)
	f.forgetUpTo(f.Floor)
	return nil
}

func (v *visit) reportMail(ctx context.Context, f *feed, item string, own upstream.Mailboxes) error {
	account, thread, _ := strings.Cut(item, "/")
	detail, err := v.Coline.MailThread(ctx, v.Workspace.ID, account, thread)
	for _, m := range detail.Messages {
		key, at := account+"/"+m.ID, moment(m.SentAt)
		if !m.WasReceived() || !f.isNews(key, at) {
			continue
		}
		f.note(key, at)
		if !sendsAs(own, m.From.Email) {
			v.Changes = append(v.Changes, Change{Event: MailReceived, Key: key, Item: item, Filter: account, At: at, Data: mailPayload{
				Workspace: v.Workspace.Slug, AccountID: account, ThreadID: thread, MessageID: m.ID,
				FromName: short(m.From.Name), FromEmail: short(m.From.Email), Subject: short(m.Subject), Excerpt: excerpt(m.Body),
				URL: v.Coline.Link(upstream.MailThreadLink, v.Workspace.Slug, account, thread),
			}})
		}
	}
	return err
}

// sendsAs reports whether an address is the person's alone. Mail from a shared one may be a teammate's.
func sendsAs(own upstream.Mailboxes, address string) bool {
	return slices.ContainsFunc(own.Accounts, func(account upstream.MailAccount) bool {
		return !account.IsShared() && (strings.EqualFold(account.Email, address) || slices.ContainsFunc(own.SendAs, func(alias upstream.SendAs) bool {
			return alias.AccountID == account.ID && strings.EqualFold(alias.Email, address)
		}))
	})
}
