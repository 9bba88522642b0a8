package tools

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/fit"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	mailPageMessages = 50
	// minMailBodyTokens keeps a cursor advancing, whatever the headers take.
	minMailBodyTokens = 1000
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

var _ = define(toolkit.Spec{
	Name:        "read_mail_thread",
	Description: "Every message in a mail thread, oldest first. A long thread goes on at next_cursor. Does not mark it as read.",
	Does:        toolkit.Does(upstream.Get, upstream.KindMail),
	Listed:      toolkit.AtMCP,
	Calls:       1,
	Examples: []string{
		"open that email", "read the whole email thread", "what does the email say", "show the body of a mail", "summarize this email chain",
		"get the full back and forth with the client", "what did they write in their last email",
		"view an email conversation and its attachments",
	},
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
	for room := fit.NewRoom(fit.RoomTokens); index < len(thread.Messages); index, offset = index+1, 0 {
		m := &thread.Messages[index]
		shown := mailMessage{
			Direction: m.Direction, From: writtenContact(m.From), To: convert(m.To, writtenContact), Cc: convert(m.Cc, writtenContact),
			SentAt: m.SentAt, Continued: offset > 0,
		}
		if m.Subject != thread.Subject {
			shown.Subject = m.Subject
		}
		body, headersFit := m.Body[offset:], room.Take(&shown)
		if len(messages) == 0 && room.Left() < minMailBodyTokens { // the call path divides a page with so many recipients
			room = fit.NewRoom(minMailBodyTokens)
		}
		shown.Body = room.Text(body)
		shown.Continues = len(shown.Body) < len(body)
		if len(messages) == mailPageMessages || len(messages) > 0 && (shown.Continues || !headersFit) {
			return messages, fmt.Sprintf(mailCursor, index, 0), nil
		}
		if messages = append(messages, shown); shown.Continues {
			return messages, fmt.Sprintf(mailCursor, index, offset+len(shown.Body)), nil
		}
	}
	return messages, "", nil
}
