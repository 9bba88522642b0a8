package tools

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// A page of a thread ends at whichever of these it reaches first.
const (
	mailPageMessages = 50
	mailPageBytes    = 40_000
)

type readMailThreadInput struct {
	onMailThread
	Cursor string `json:"cursor,omitzero" jsonschema:"next_cursor of the previous page."`
}

type mailThreadPage struct {
	AccountID    string        `json:"account_id"`
	ThreadID     string        `json:"thread_id"`
	Subject      string        `json:"subject"`
	MessageCount int           `json:"message_count" jsonschema:"In the whole thread."`
	Messages     []mailMessage `json:"messages"`
	NextCursor   string        `json:"next_cursor,omitzero"`
	URL          string        `json:"url"`
}

type mailMessage struct {
	Direction string   `json:"direction,omitzero"`
	From      string   `json:"from"`
	To        []string `json:"to,omitempty"`
	Cc        []string `json:"cc,omitempty"`
	Subject   string   `json:"subject,omitzero" jsonschema:"Left out if it is the thread's."`
	SentAt    string   `json:"sent_at,omitzero"`
	Body      string   `json:"body"`
	Continued bool     `json:"continued,omitzero" jsonschema:"The body began on the previous page."`
	Continues bool     `json:"continues,omitzero" jsonschema:"The body goes on at next_cursor."`
}

var readMailThread = toolkit.Define(toolkit.Spec{
	Name:        "read_mail_thread",
	Title:       "Read mail thread",
	Description: "Every message in a mail thread, oldest first. A long thread goes on at next_cursor. Does not mark it as read.",
	Scope:       scope.MailRead,
	Hints:       toolkit.Reads,
	Listed:      toolkit.AtMCP,
	Calls:       1,
	Assumed:     true,
}, func(ctx context.Context, call *toolkit.Call, in readMailThreadInput) (mailThreadPage, error) {
	thread, err := call.Coline.MailThread(ctx, in.Workspace, in.AccountID, in.ThreadID)
	if err != nil {
		return mailThreadPage{}, err
	}
	messages, next, err := pageOfMail(thread, in.Cursor)
	return mailThreadPage{
		AccountID: in.AccountID, ThreadID: in.ThreadID, Subject: thread.Subject, MessageCount: len(thread.Messages),
		Messages: messages, NextCursor: next, URL: in.link(call),
	}, err
})

// mailCursor is a message's index and a byte offset in its body.
const mailCursor = "%d.%d"

func mailPlace(all []upstream.MailMessage, cursor string) (index, offset int, err error) {
	if cursor == "" {
		return 0, 0, nil
	}
	_, err = fmt.Sscanf(cursor, mailCursor, &index, &offset)
	if err != nil || index < 0 || index >= len(all) || offset < 0 ||
		offset > 0 && (offset >= len(all[index].Body) || !utf8.RuneStart(all[index].Body[offset])) {
		return 0, 0, toolkit.BadCursor(cursor)
	}
	return index, offset, nil
}

// pageOfMail splits a body only if it is longer than a whole page.
func pageOfMail(thread upstream.MailThreadDetail, cursor string) (messages []mailMessage, nextCursor string, err error) {
	index, offset, err := mailPlace(thread.Messages, cursor)
	if err != nil {
		return nil, "", err
	}
	for room := mailPageBytes; index < len(thread.Messages); index, offset = index+1, 0 {
		m := &thread.Messages[index]
		body := m.Body[offset:]
		if len(messages) == mailPageMessages || len(messages) > 0 && len(body) > room {
			return messages, fmt.Sprintf(mailCursor, index, 0), nil
		}
		end := words.Boundary(body, room)
		shown := mailMessage{
			Direction: m.Direction, From: writtenContact(m.From), To: convert(m.To, writtenContact), Cc: convert(m.Cc, writtenContact),
			SentAt: m.SentAt, Body: body[:end], Continued: offset > 0, Continues: end < len(body),
		}
		if m.Subject != thread.Subject {
			shown.Subject = m.Subject
		}
		messages = append(messages, shown)
		if shown.Continues {
			return messages, fmt.Sprintf(mailCursor, index, offset+end), nil
		}
		room -= end
	}
	return messages, "", nil
}
