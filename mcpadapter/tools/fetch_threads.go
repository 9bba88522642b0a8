package tools

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

func (r *itemRef) openThread(ctx context.Context, call *toolkit.Call) (fetchedItem, error) {
	thread, alone, err := threadOrMessage(ctx, call, r.workspace, r.id)
	if err != nil {
		return fetchedItem{}, err
	}
	root, messages := thread.Root, thread.Messages()
	item := fetchedItem{Type: string(messageItem), Title: titleFrom(root.Text()), replaceable: ownTexts(call, messages)}
	if alone {
		item.Note = "Coline gave this message alone. If it is a reply, the rest of its thread is not shown."
	} else {
		item.Metadata.ThreadID = root.ID
	}
	place := messagePlace{workspace: r.workspace, conversation: containerOf(ctx, call, r.workspace, root)}
	item.URL = place.link(call, root.ID)
	if place.conversation.IsChannelOrDM() {
		item.Metadata.ConversationID = root.ContainerID
	}
	item.Text = place.transcript(ctx, call, messages)
	return item, nil
}

func (p messagePlace) transcript(ctx context.Context, call *toolkit.Call, messages []upstream.Message) string {
	authors := p.authors(ctx, call, messages)
	return strings.Join(convert(messages, func(m upstream.Message) string {
		author := writtenContact(upstream.MailContact{Name: authors[m.AuthorID].Name(), Email: authors[m.AuthorID].Email})
		return cmp.Or(author, "Unknown author") + ", " + m.CreatedAt.UTC().Format(time.RFC3339) + "\n" + quoted(m.Text())
	}), "\n\n")
}

func (r *itemRef) openMail(ctx context.Context, call *toolkit.Call) (fetchedItem, error) {
	thread, err := call.Coline.MailThread(ctx, r.workspace, r.within, r.id)
	return fetchedItem{
		Type: string(mailItem), Title: thread.Subject, URL: call.Coline.Link(upstream.MailThreadLink, r.workspace, r.within, r.id),
		Metadata: itemMetadata{AccountID: r.within, ThreadID: r.id, UpdatedAt: thread.LastMessageAt},
		Text: strings.Join(convert(thread.Messages, func(m upstream.MailMessage) string {
			var text strings.Builder
			writeField(&text, "From", writtenContact(m.From))
			writeField(&text, "To", convert(m.To, writtenContact)...)
			writeField(&text, "Cc", convert(m.Cc, writtenContact)...)
			writeField(&text, "Date", m.SentAt)
			writeField(&text, "Subject", m.Subject)
			return text.String() + quoted(m.Body)
		}), "\n\n"),
	}, err
}

var lineQuoter = strings.NewReplacer("\r\n", "\n> ", "\r", "\n> ", "\n", "\n> ")

// quoted marks each line of a message, so that its text cannot pass for someone else's message.
func quoted(body string) string {
	return "> " + lineQuoter.Replace(body)
}
