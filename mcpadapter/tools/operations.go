package tools

import (
	"context"
	"slices"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// does holds the operations of the tools that are not named after a route and do not state their own.
var does = map[string][]upstream.Operation{
	"get_profile":          toolkit.Does(upstream.Get, upstream.KindProfile),
	"find_people":          toolkit.Does(upstream.List, upstream.KindMember),
	"list_mailboxes":       toolkit.Does(upstream.List, upstream.KindMailbox),
	"search_mail":          toolkit.Does(upstream.List, upstream.KindMail),
	"read_mail_thread":     toolkit.Does(upstream.Get, upstream.KindMail),
	"get_mail_send_status": toolkit.Does(upstream.Get, upstream.KindMailSend),
	"find_task":            toolkit.Does(upstream.List, upstream.KindTask),
	"list_my_tasks":        toolkit.Does(upstream.List, upstream.KindTask),
	"update_tasks":         toolkit.Does(upstream.Update, upstream.KindTask),
	"find_time":            toolkit.Does(upstream.List, upstream.KindEvent),
	"read_doc":             toolkit.Does(upstream.Get, upstream.KindDoc),
	"edit_doc":             toolkit.Does(upstream.Update, upstream.KindDoc),
	"edit_note":            toolkit.Does(upstream.Update, upstream.KindNote),
	"read_sheet":           toolkit.Does(upstream.Get, upstream.KindSheet),
	"upload_file":          toolkit.Does(upstream.Create, upstream.KindFile),
	"list_conversations":   toolkit.Does(upstream.List, upstream.KindChannel, upstream.KindDM),
	"read_conversation":    toolkit.Does(upstream.Get, upstream.KindMessage),
	"send_message":         toolkit.Does(upstream.Send, upstream.KindMessage),
	"catch_up":             slices.Concat(toolkit.Does(upstream.Get, upstream.KindMessage), toolkit.Does(upstream.List, upstream.KindChannel, upstream.KindDM, upstream.KindTask, upstream.KindEvent)),
}

func init() {
	for _, area := range Areas() {
		for _, tool := range area.Tools {
			if tool.Does == nil {
				tool.Does, tool.Spans = does[tool.Name], tool.Name == "catch_up"
			}
		}
	}
}

// admitAs has nothing to add: the request that follows is judged.
func admitAs(context.Context, *toolkit.Call, *toolkit.Tool) error { return nil }
