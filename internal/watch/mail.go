package watch

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/colineapp/coline-gateway/upstream"
)

func (v *Visit) readMail(ctx context.Context, f *feed) error {
	mailboxes := sync.OnceValues(func() (upstream.Mailboxes, error) { return v.Coline.Mailboxes(ctx, v.Workspace.ID) })
	err := f.catchUp(v, func(cursor string) (page, error) {
		// The inbox would lack what a teammate has archived since it came.
		listed, err := v.Coline.MailThreads(ctx, v.Workspace.ID, upstream.MailFilter{View: "all"}, upstream.Paging{Limit: pageSize, Cursor: cursor})
		threads := listed.Threads
		if err != nil || len(threads) == 0 {
			return page{}, err
		}
		for _, thread := range threads {
			latest, at := thread.AccountID+"/"+thread.LastReceivedID, moment(thread.LastMessageAt)
			if thread.LastReceivedID == "" || !f.isNews(latest, at) {
				continue
			}
			own, err := mailboxes()
			if err == nil {
				err = v.reportMail(ctx, f, thread, own)
			}
			if err != nil {
				return page{}, err
			}
			f.note(latest, at)
		}
		return page{moment(threads[len(threads)-1].LastMessageAt), moment(threads[0].LastMessageAt), listed.Page.Next()}, nil
	})
	if err == nil {
		f.raiseFloor(v.Now)
	}
	return err
}

func (v *Visit) reportMail(ctx context.Context, f *feed, thread upstream.MailThread, own upstream.Mailboxes) error {
	detail, err := v.Coline.MailThread(ctx, v.Workspace.ID, thread.AccountID, thread.ID)
	if Hidden(err) {
		return nil // it was deleted since it was listed
	}
	for _, m := range detail.Messages {
		key, at := thread.AccountID+"/"+m.ID, moment(m.SentAt)
		if m.Direction != "received" || !f.isNews(key, at) {
			continue
		}
		f.note(key, at)
		if !sendsAs(own, m.From.Email) {
			v.Changes = append(v.Changes, Change{Event: MailReceived, Key: key, Item: thread.AccountID + "/" + thread.ID, Filter: thread.AccountID, At: at, Data: Email{
				Workspace: v.Workspace.Slug, AccountID: thread.AccountID, ThreadID: thread.ID, MessageID: m.ID,
				FromName: short(m.From.Name), FromEmail: short(m.From.Email), Subject: short(m.Subject), Excerpt: excerpt(m.Body),
				URL: v.Coline.Link(upstream.MailThreadLink, v.Workspace.Slug, thread.AccountID, thread.ID),
			}})
		}
	}
	return err
}

// sendsAs reports whether an address is the person's alone. Mail from a shared one may be a teammate's.
func sendsAs(own upstream.Mailboxes, address string) bool {
	return slices.ContainsFunc(own.Accounts, func(account upstream.MailAccount) bool {
		return account.Kind != "shared" && (strings.EqualFold(account.Email, address) || slices.ContainsFunc(own.SendAs, func(alias upstream.SendAs) bool {
			return alias.AccountID == account.ID && strings.EqualFold(alias.Email, address)
		}))
	})
}
