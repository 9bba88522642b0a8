package tools

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/text/when"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/fit"
	"github.com/colineapp/coline-gateway/upstream"
)

const cutMessagesNote = "Texts marked truncated are cut; fetch gives all of one, with the id message:%s:MESSAGE_ID."

type readConversationInput struct {
	inConversation
	Since  string `json:"since,omitzero" jsonschema:"ISO 8601, or an age like 3h."`
	Limit  int    `json:"limit,omitzero" min:"1" max:"100" jsonschema:"Default 30."`
	Cursor string `json:"cursor,omitzero" jsonschema:"next_cursor of the previous page."`
}

type conversationPage struct {
	ConversationID string          `json:"conversation_id"`
	Type           string          `json:"type"`
	Title          string          `json:"title,omitzero"`
	ThreadID       string          `json:"thread_id,omitzero"`
	Messages       []listedMessage `json:"messages"`
	NextCursor     string          `json:"next_cursor,omitzero"`
	Note           toolkit.Note    `json:"note,omitzero"`
	URL            string          `json:"url"`
}

type chatMessage struct {
	MessageID        string `json:"message_id"`
	AuthorName       string `json:"author_name,omitzero"`
	AuthorEmail      string `json:"author_email,omitzero"`
	AuthorID         string `json:"author_id,omitzero" jsonschema:"Only for an author whose email is not known, such as a bot or a guest."`
	CreatedAt        string `json:"created_at,omitzero"`
	Text             string `json:"text"`
	Truncated        bool   `json:"truncated,omitzero"`
	Edited           bool   `json:"edited,omitzero"`
	ReplyToMessageID string `json:"reply_to_message_id,omitzero" jsonschema:"The message that it quotes."`
}

type listedMessage struct {
	chatMessage
	ReplyCount *int          `json:"reply_count,omitzero" jsonschema:"Left out where the thread was not looked at."`
	Replies    []chatMessage `json:"replies,omitempty" jsonschema:"The latest few. Pass message_id as thread_id for all."`
}

var _ = define(toolkit.Spec{
	Name: "read_conversation",
	Description: "The latest messages in a channel or DM, oldest first, with the newest threads' replies; next_cursor leads to older ones. " +
		"With thread_id, that thread from its start; next_cursor leads to later replies.",
	Does:   toolkit.Does(upstream.Get, upstream.KindMessage),
	Listed: toolkit.AtMCP,
	Calls:  1,
	MoreCalls: "One for each thread looked at: up to 12 where Coline's list shows which messages have one, and otherwise the newest 6. " +
		"One more if a message of the last minute is by someone who is not a known member.",
	Examples: []string{
		"read the messages in a channel", "what are people saying in general", "show the chat history", "open my DM with a colleague",
		"read the replies in a thread", "summarize the discussion in the engineering channel", "what did she say in our chat",
		"latest posts in a channel", "scroll back through a conversation", "read the comments under a task", "what is going on in #design",
		"last messages from a teammate", "recent chat in the group",
	},
}, func(ctx context.Context, call *toolkit.Call, in readConversationInput) (conversationPage, error) {
	since, err := parseSince(in.Since, time.Now())
	if err != nil {
		return conversationPage{}, err
	}
	place, err := in.locate(ctx, call)
	if err != nil {
		return conversationPage{}, err
	}
	page := conversationPage{
		ConversationID: place.conversation.ID, Type: place.conversation.Kind, Title: conversationTitle(call, place.conversation),
		ThreadID: place.threadID(), URL: place.link(call, place.threadID()),
	}
	paging := upstream.Paging{Limit: cmp.Or(in.Limit, 30), Cursor: in.Cursor}
	if place.thread != nil {
		err = page.fillFromThread(ctx, call, place, paging, since)
	} else {
		err = page.fillFromList(ctx, call, place, paging, since)
	}
	return page, err
})

// parseSince gives the zero time for no text. A date is read in UTC.
func parseSince(text string, now time.Time) (time.Time, error) {
	if age, ok := when.Age(text); ok {
		return now.Add(-age), nil
	}
	switch since, err := parseTime("since", text); {
	case err != nil:
		return time.Time{}, err
	case since.Precision == when.WallClock:
		return time.Time{}, toolkit.Refuse("since: has no offset, so it could be any of many moments. Add one, as in %s+01:00, or give an age like 3h.", since.Time.Format("2006-01-02T15:04"))
	case since.Time.After(now.Add(time.Hour)):
		return time.Time{}, toolkit.Refuse("since: is in the future. It is now %s.", now.UTC().Format(time.RFC3339))
	default:
		return since.Time, nil
	}
}

// fillFromThread cuts no text, since this is where a long message is read whole.
func (p *conversationPage) fillFromThread(ctx context.Context, call *toolkit.Call, place messagePlace, paging upstream.Paging, since time.Time) error {
	part, err := toolkit.PageAt(paging.Cursor, paging.Limit)
	if err != nil {
		return err
	}
	recent := upstream.Thread{Root: place.thread.Root, Replies: postedSince(place.thread.Replies, since)}
	var messages []upstream.Message
	if messages, p.NextCursor, err = toolkit.CutChecked(recent.Messages(), part, func(m *upstream.Message) string { return m.ID }); err != nil {
		return err
	}
	authors := place.authors(ctx, call, messages)
	p.Messages = convert(messages, func(m upstream.Message) listedMessage {
		return listedMessage{chatMessage: chatMessageBy(authors[m.AuthorID], m)}
	})
	markRead(ctx, call, ownTexts(call, messages)...)
	return nil
}

func (p *conversationPage) fillFromList(ctx context.Context, call *toolkit.Call, place messagePlace, paging upstream.Paging, since time.Time) error {
	found, err := call.Coline.Messages(ctx, place.workspace, place.conversation, paging)
	if err != nil {
		return err
	}
	threads := readThreads(ctx, call, place.workspace, found.Items, since)
	p.noteGaps(found, threads, since)
	// An earlier message is shown for the sake of its new replies.
	roots := slices.DeleteFunc(found.Items, func(m upstream.Message) bool {
		return m.CreatedAt.Before(since) && len(postedSince(threads[m.ID], since)) == 0
	})
	latestReplies := func(m upstream.Message) []upstream.Message {
		replies := postedSince(threads[m.ID], since)
		return replies[max(0, len(replies)-maxRepliesShown):]
	}
	shown := slices.Clone(roots)
	for _, m := range roots {
		shown = append(shown, latestReplies(m)...)
	}
	authors := place.authors(ctx, call, shown)
	row := func(m upstream.Message) chatMessage { return chatMessageBy(authors[m.AuthorID], m) }
	p.Messages = convert(roots, func(m upstream.Message) listedMessage {
		listed := listedMessage{chatMessage: row(m), Replies: convert(latestReplies(m), row)}
		if replies, known := threads[m.ID]; known {
			listed.ReplyCount = new(len(replies))
		}
		return listed
	})
	whole := ownTexts(call, shown)
	if p.shortenToFit() {
		p.Note.Add(cutMessagesNote, place.workspace)
		whole = slices.DeleteFunc(whole, itemText.isRecordedInValkey) // the others are never cut
	}
	markRead(ctx, call, whole...)
	return nil
}

func (p *conversationPage) noteGaps(found upstream.MessagePage, threads threadsByRoot, since time.Time) {
	p.NextCursor = found.NextCursor
	switch more := found.NextCursor != "" || found.MayBeCut; {
	case found.FromStart && more:
		p.Note.Add("Do not take these for the latest messages: Coline lists this conversation from its start. Any next_cursor leads to later ones.")
	case more && len(found.Items) > 0 && found.Items[0].CreatedAt.Before(since):
		p.NextCursor = ""
		p.Note.Add("Threads begun before %s were not looked at for new replies.", found.Items[0].CreatedAt.UTC().Format(time.RFC3339))
	case found.MayBeCut:
		p.Note.Add("There may be older messages, but Coline gave no cursor to them.")
	}
	switch unseen := len(found.Items) - len(threads); {
	case unseen > 0 && since.IsZero():
		p.Note.Add("The threads of messages without reply_count (%d) were not looked at, and may have replies. Pass one's message_id as thread_id.", unseen)
	case unseen > 0:
		p.Note.Add("The threads of %d messages were not looked at, and may have new replies: those without reply_count, and any from before since. "+
			"Pass a message_id as thread_id, or use catch_up.", unseen)
	}
}

// shortenToFit cuts long texts ever shorter, so that one result has every message of the page.
func (p *conversationPage) shortenToFit() (cut bool) {
	for length := 16_000; length >= 500 && !fit.NewRoom(fit.RoomTokens).Take(p.Messages); length /= 2 {
		for i := range p.Messages {
			cut = p.Messages[i].shorten(length) || cut
			for j := range p.Messages[i].Replies {
				cut = p.Messages[i].Replies[j].shorten(length) || cut
			}
		}
	}
	return cut
}

// shorten leaves alone a text so short that an edit may replace it without a record of its being read.
func (m *chatMessage) shorten(length int) (cut bool) {
	if m.Truncated || (itemText{text: m.Text}).isLongerThan(max(length, shortFieldLength)) {
		m.Text, m.Truncated = words.Shorten(m.Text, length), true
	}
	return m.Truncated
}

// authors gives what it can: messages are worth having without the names, and author_id shows the gap.
func (p messagePlace) authors(ctx context.Context, call *toolkit.Call, messages []upstream.Message) map[string]upstream.Person {
	authors, _ := call.Coline.Authors(ctx, p.workspace, p.conversation, messages)
	return authors
}

func textOfMessage(m upstream.Message) itemText {
	return itemText{messageItem, m.ID, m.Text()}
}

// ownTexts are those that the person may edit.
func ownTexts(call *toolkit.Call, messages []upstream.Message) (own []itemText) {
	for _, m := range messages {
		if m.AuthorID == call.Coline.PersonID() {
			own = append(own, textOfMessage(m))
		}
	}
	return own
}

func chatMessageBy(author upstream.Person, m upstream.Message) chatMessage {
	shown := chatMessage{
		MessageID: m.ID, AuthorName: author.Name(), AuthorEmail: author.Email,
		Text: m.Text(), Edited: !m.EditedAt.IsZero(), ReplyToMessageID: m.QuotedID,
	}
	if author.Email == "" {
		shown.AuthorID = m.AuthorID
	}
	if !m.CreatedAt.IsZero() {
		shown.CreatedAt = m.CreatedAt.UTC().Format(time.RFC3339)
	}
	return shown
}
