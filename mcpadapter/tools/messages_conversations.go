package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type listConversationsInput struct {
	toolkit.InWorkspace
	Limit  int    `json:"limit,omitzero" min:"1" max:"500" jsonschema:"Default 200."`
	Cursor string `json:"cursor,omitzero" jsonschema:"next_cursor of the previous page."`
}

type conversationList struct {
	Conversations []conversationRow `json:"conversations"`
	listEnd
}

type conversationRow struct {
	ConversationID string   `json:"conversation_id"`
	Type           string   `json:"type"`
	Title          string   `json:"title"`
	Topic          string   `json:"topic,omitzero"`
	Private        bool     `json:"private,omitzero" jsonschema:"Set on a private channel."`
	MemberEmails   []string `json:"member_emails,omitempty" jsonschema:"The others in a DM."`
	UnreadCount    *int     `json:"unread_count,omitzero" jsonschema:"Left out where Coline gives none."`
	URL            string   `json:"url"`
}

var _ = define(toolkit.Spec{
	Name:        "list_conversations",
	Description: "The channels and DMs that the person is in, with unread counts where Coline gives them.",
	Does:        toolkit.Does(upstream.List, upstream.KindChannel, upstream.KindDM),
	Listed:      toolkit.AtMCP,
	Calls:       2,
	Examples: []string{
		"list the channels", "show my DMs", "which chats am I in", "where do I have unread messages", "find a channel's id",
		"what group chats and rooms are there", "who do I have direct messages with", "is there a channel for design",
		"which channels have new activity",
	},
}, func(ctx context.Context, call *toolkit.Call, in listConversationsInput) (conversationList, error) {
	page, err := toolkit.PageAt(in.Cursor, cmp.Or(in.Limit, 200))
	if err != nil {
		return conversationList{}, err
	}
	all, _, err := conversations(ctx, call, in.Workspace, false)
	if err != nil {
		return conversationList{}, err
	}
	joined := slices.DeleteFunc(all, upstream.Conversation.NotJoined)
	// Coline's order is unknown, and pages need a steady one.
	slices.SortFunc(joined, func(a, b upstream.Conversation) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
	shown, next, err := toolkit.CutChecked(joined, page, func(c *upstream.Conversation) string { return c.ID })
	if err != nil {
		return conversationList{}, err
	}
	list := conversationList{
		Conversations: convert(shown, func(c upstream.Conversation) conversationRow {
			return conversationRow{
				ConversationID: c.ID, Type: c.Kind, Title: conversationTitle(call, c), Topic: c.Topic, Private: c.Visibility == upstream.PrivateChannel,
				MemberEmails: othersInDM(call, c).emails(), UnreadCount: c.Unread, URL: call.Coline.LinkToConversation(in.Workspace, c),
			}
		}),
		listEnd: endAt(next),
	}
	list.Note = conversationGaps(shown)
	return list, nil
})

func conversationGaps(shown []upstream.Conversation) (gaps toolkit.Note) {
	if slices.ContainsFunc(shown, func(c upstream.Conversation) bool { return c.Unread == nil }) {
		gaps.Add("Where unread_count is missing, Coline gave none: it does not mean zero.")
	}
	if slices.ContainsFunc(shown, func(c upstream.Conversation) bool { return c.Visibility == upstream.PublicChannel && c.IsMember == nil }) {
		gaps.Add("Coline does not say which public channels the person has joined, so all are listed. Only joined ones can be read.")
	}
	return gaps
}

// conversations returns the channels and the DMs, and whether any came from the cache.
func conversations(ctx context.Context, call *toolkit.Call, workspace string, allowCached bool) ([]upstream.Conversation, bool, error) {
	var channels, dms []upstream.Conversation
	var cached atomic.Bool
	accept := func([]upstream.Conversation) bool {
		cached.Store(allowCached)
		return allowCached
	}
	err := fanout.All(
		func() (err error) { channels, err = call.Coline.Channels(workspace).Consult(ctx, accept); return err },
		func() (err error) { dms, err = call.Coline.DMs(workspace).Consult(ctx, accept); return err },
	)
	return slices.Concat(channels, dms), cached.Load(), err
}

// findConversation takes an id, a channel's name, or the email of the other person in a DM.
func findConversation(ctx context.Context, call *toolkit.Call, workspace, typed string) (upstream.Conversation, error) {
	all, cached, err := conversations(ctx, call, workspace, true)
	matching := conversationsMatching(call, all, typed)
	if err == nil && cached && len(matching) != 1 {
		all, _, err = conversations(ctx, call, workspace, false)
		matching = conversationsMatching(call, all, typed)
	}
	switch {
	case err != nil:
		return upstream.Conversation{}, err
	case len(matching) == 1:
		return matching[0], nil
	case len(matching) > 1:
		return upstream.Conversation{}, toolkit.Refuse("conversation_id: %s fits several conversations. Pass one id of: %s.",
			suggest.Quote(typed), strings.Join(convert(matching, func(c upstream.Conversation) string { return c.ID }), ", "))
	}
	return upstream.Conversation{}, refuseUnknownConversation(ctx, call, workspace, typed, all)
}

// refuseUnknownConversation never offers one person's DM for another person.
func refuseUnknownConversation(ctx context.Context, call *toolkit.Call, workspace, typed string, all []upstream.Conversation) error {
	name, ruledOut := bareEmail(strings.TrimLeft(typed, "#@")), kindRuledOutBy(typed)
	var names []string
	for _, c := range all {
		if c.Kind == upstream.ChannelKind && ruledOut != upstream.ChannelKind && !strings.Contains(name, "@") {
			names = append(names, c.Name)
		}
	}
	if ruledOut != upstream.DMKind {
		members, _ := call.Coline.Members(workspace).Recent(ctx) // without them, no one is suggested
		named := roster(slices.DeleteFunc(slices.Clone(members), func(p upstream.Person) bool {
			return !slices.ContainsFunc([]string{p.Email, p.Name(), p.FirstName}, func(known string) bool { return words.Searchable(known) == words.Searchable(name) })
		}))
		switch {
		case name == "":
		case isMe(typed) || len(named) == 1 && named[0].ID == call.Coline.PersonID():
			return toolkit.Refuse("conversation_id: %s is the person themselves. If they have a DM of their own, pass its id from list_conversations.", suggest.Quote(typed))
		case len(named) == 1 && conversationsMatching(call, all, named[0].Email) == nil:
			return toolkit.Refuse("conversation_id: %s is a teammate, but the person has no DM with them yet, and Coline's API cannot start one. Nothing was sent. "+
				"The person can start it in Coline, or you can mention @%[1]s in a channel that list_conversations lists.", named[0].Email)
		case len(named) > 0:
			return toolkit.Refuse("conversation_id: %s is a name. For a DM, pass the person's email: %s.",
				suggest.Quote(typed), strings.Join(named[:min(len(named), maxNamesShown)].emails(), " or "))
		case strings.Contains(name, "@"):
			names = roster(members).emails()
		}
	}
	return &toolkit.Failure{NotFound: true, Message: "conversation_id: " + suggest.Quote(typed) + " is not a channel or DM that this person can see." +
		suggest.DidYouMean(name, names) + " list_conversations lists them."}
}

// conversationsMatching returns the matches of the strictest reading that has any.
func conversationsMatching(call *toolkit.Call, all []upstream.Conversation, typed string) (matching []upstream.Conversation) {
	name := bareEmail(strings.TrimLeft(typed, "#@"))
	ruledOut := kindRuledOutBy(typed)
	for _, fits := range []func(upstream.Conversation) bool{
		func(c upstream.Conversation) bool { return c.ID == typed },
		func(c upstream.Conversation) bool {
			return strings.EqualFold(conversationAlias(call, c), name) || strings.EqualFold(c.Slug, name)
		},
		func(c upstream.Conversation) bool {
			return c.Kind == upstream.ChannelKind && suggest.SameWords(words.Searchable(c.Name), words.Searchable(name))
		},
	} {
		for _, c := range all {
			if c.Kind != ruledOut && fits(c) {
				matching = append(matching, c)
			}
		}
		if matching != nil || name == "" {
			break
		}
	}
	return matching
}

// kindRuledOutBy keeps a message for @dev, a person, out of the channel #dev.
func kindRuledOutBy(typed string) string {
	switch {
	case strings.HasPrefix(typed, "@"):
		return upstream.ChannelKind
	case strings.HasPrefix(typed, "#"):
		return upstream.DMKind
	}
	return ""
}

// conversationAlias is what may stand for a conversation's id. A group DM has none.
func conversationAlias(call *toolkit.Call, c upstream.Conversation) string {
	if c.Kind == upstream.ChannelKind {
		return c.Name
	}
	if others := othersInDM(call, c); len(others) == 1 && !c.IsGroup {
		return others[0].Email
	}
	return ""
}

func othersInDM(call *toolkit.Call, c upstream.Conversation) roster {
	return slices.DeleteFunc(convert(c.Members, upstream.DMMember.Person), func(p upstream.Person) bool { return p.ID == call.Coline.PersonID() })
}

func conversationTitle(call *toolkit.Call, c upstream.Conversation) string {
	switch {
	case c.Name == "":
		return strings.Join(convert(othersInDM(call, c), nameOrEmail), ", ")
	case c.Kind == upstream.ChannelKind:
		return "#" + c.Name
	}
	return c.Name
}

func nameOrEmail(p upstream.Person) string {
	return cmp.Or(p.Name(), p.Email)
}
