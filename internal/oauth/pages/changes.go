package pages

import (
	"cmp"
	"strings"

	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/upstream"
)

var pastTenses = map[upstream.Verb]string{upstream.Create: "Created", upstream.Update: "Changed", upstream.Delete: "Deleted", upstream.Send: "Sent"}

// changeWords are for the changes that a past tense and the kind's name would not put well.
var changeWords = map[upstream.Operation]string{
	upstream.Send.On(upstream.KindMail):           "Wrote mail for sending",
	upstream.Update.On(upstream.KindMail):         "Organized mail",
	upstream.Update.On(upstream.KindResponse):     "Answered an invitation",
	upstream.Create.On(upstream.KindTaskRelation): "Linked two tasks",
	upstream.Delete.On(upstream.KindTaskRelation): "Unlinked two tasks",
	upstream.Create.On(upstream.KindReaction):     "Reacted to a message",
	upstream.Delete.On(upstream.KindReaction):     "Took back a reaction",
	upstream.Create.On(upstream.KindPin):          "Pinned a message",
	upstream.Delete.On(upstream.KindPin):          "Unpinned a message",
	upstream.Create.On(upstream.KindSheetRow):     "Added rows to a sheet",
	upstream.Delete.On(upstream.KindFile):         "Moved a file to the trash",
}

func changeInWords(change audit.Change) string {
	kind, verb := upstream.Kind(change.Kind), upstream.Verb(change.Verb)
	if kind == upstream.KindAppTool {
		return "Ran an installed app's action"
	}
	noun := cmp.Or(strings.ReplaceAll(change.Kind, "_", " "), "item")
	article := " a "
	if strings.ContainsAny(noun[:1], "aeiou") {
		article = " an "
	}
	return cmp.Or(changeWords[verb.On(kind)], cmp.Or(pastTenses[verb], "Changed")+article+noun)
}
