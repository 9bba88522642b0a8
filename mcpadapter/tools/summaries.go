package tools

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/policy/approval"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	// summaryTimeout leaves a person able to decide while Coline is slow.
	summaryTimeout  = 8 * time.Second
	maxHeadlineName = 80
)

// wording is what a person is told of a tool. In a headline, {name} stands for what an argument names,
// and {one|other} for the first that is given.
type wording struct {
	headline, effect string
}

const (
	isFinal        = "This cannot be undone from here."
	replacesText   = "New text replaces all of the old."
	leavesTheRest  = "The rest of it stays as it is."
	tellsAttendees = "Its attendees may be told."
	mailIsFinal    = "Coline may send it without asking you again, and mail cannot be recalled."
)

var wordings = map[string]wording{
	"send_mail":            {"Send mail to {to}", mailIsFinal},
	"reply_to_mail":        {"Reply to the mail {thread_id}", mailIsFinal + " It goes to the last sender, unless others are named below."},
	"organize_mail_thread": {"Organize the mail {thread_id}", ""},
	"create_task":          {"Create the task {title}", ""},
	"update_task":          {"Change the task {task_id}", leavesTheRest},
	"update_tasks":         {"Change several tasks", "Each task below gets the same changes."},
	"delete_task":          {"Delete the task {task_id}", isFinal},
	"add_task_relation":    {"Link the task {task_id} to another", ""},
	"remove_task_relation": {"Unlink the task {task_id} from another", "Both tasks stay."},
	"create_event":         {"Schedule the event {title}", "Anyone named below is invited."},
	"update_event":         {"Change the event {event_id}", tellsAttendees},
	"respond_to_event":     {"Answer the invitation to {event_id}", "The organizer will see your answer."},
	"delete_event":         {"Delete the event {event_id}", "It leaves everyone's calendar. " + isFinal},
	"create_doc":           {"Create the doc {title}", ""},
	"update_doc":           {"Rewrite the doc {doc_id}", replacesText},
	"edit_doc":             {"Edit the doc {doc_id}", leavesTheRest},
	"delete_doc":           {"Delete the doc {doc_id}", isFinal},
	"create_note":          {"Create the note {title}", ""},
	"update_note":          {"Rewrite the note {note_id}", replacesText},
	"edit_note":            {"Edit the note {note_id}", leavesTheRest},
	"delete_note":          {"Delete the note {note_id}", isFinal},
	"add_sheet_rows":       {"Add rows to the sheet {sheet_id}", ""},
	"send_message":         {"Post a message in {conversation_id|thread_id}", "It is posted at once, under your name."},
	"edit_message":         {"Edit a message in {message_id}", replacesText},
	"delete_message":       {"Delete a message in {message_id}", isFinal},
	"add_reaction":         {"React to a message in {message_id}", ""},
	"remove_reaction":      {"Take back a reaction in {message_id}", ""},
	"pin_message":          {"Pin a message in {message_id}", ""},
	"unpin_message":        {"Unpin a message in {message_id}", ""},
	"upload_file":          {"Upload the file {name}", "Everyone with access to its drive can open it."},
	"update_file":          {"Change the file {file_id}", ""},
	"trash_file":           {"Move {file_id} to the trash", ""},
	"start_code_session":   {"Start a coding session in {repository_id}", "An agent works on the repository until it finishes or is stopped."},
	"stop_code_session":    {"Stop a coding session", ""},
}

// wordingOf gives a tool that has no entry in wordings its title, and the first item that it must be given.
func wordingOf(tool *toolkit.Tool) wording {
	if said, worded := wordings[tool.Name]; worded {
		return said
	}
	if tool.Hints.ReadOnly {
		return wording{tool.Title, "The app gets to read this. Nothing is changed."}
	}
	for _, f := range finders {
		if f.argument != toolkit.WorkspaceArgument && slices.Contains(tool.Input.Required, f.argument) {
			return wording{headline: tool.Title + " {" + f.argument + "}"}
		}
	}
	return wording{headline: tool.Title}
}

var cancellation = wording{"Cancel the event {event_id}", "It is cancelled for everyone. " + tellsAttendees}

var placeholder = regexp.MustCompile(`\{[a-z_|]+\}`)

// arguments are a call's input, by name.
type arguments map[string]jsontext.Value

// text is "" for an argument that is missing or is no string.
func (a arguments) text(name string) (text string) {
	_ = json.Unmarshal(a[name], &text)
	return text
}

// texts takes one string or a list of them.
func (a arguments) texts(name string) (list []string) {
	if one := a.text(name); one != "" {
		return []string{one}
	}
	_ = json.Unmarshal(a[name], &list) // anything else holds none
	return list
}

// Summarizer words actions for the person who is asked to approve them.
type Summarizer struct {
	Store *store.Store
}

// Summarize reads what an action names through the person's session. It runs no tool, since a tool
// would record that the assistant has read the item.
func (s Summarizer) Summarize(ctx context.Context, coline *upstream.Session, action approval.Action) (approval.Summary, error) {
	call := &toolkit.Call{Caller: toolkit.Caller{Coline: coline, ClientID: action.ClientID}, Store: s.Store}
	summary, err := approval.Summarize(action)
	tool, given := Named(action.Tool), arguments{}
	if err == nil {
		err = json.Unmarshal(action.Input, &given)
	}
	if err != nil || strings.Contains(action.Tool, ".") { // an app's ids are its own
		return summary, err
	}
	if tool == nil {
		given = withBuiltInNames(given)
	}
	ctx, cancel := context.WithTimeout(ctx, summaryTimeout)
	defer cancel()
	items := lookup{call: call, workspace: cmp.Or(action.Workspace, given.text(toolkit.WorkspaceArgument)), given: given}
	found := items.all(ctx)
	summary.Items = convert(found, func(item foundItem) approval.Item { return item.Item })
	if tool == nil {
		return summary, nil
	}

	if status := given.text("status_id"); status != "" {
		given["status_id"], _ = jsontext.AppendQuote(nil, items.statusName(ctx, status)) // it was decoded from JSON
	}
	said := wordingOf(tool)
	if action.Tool == "update_event" && given["cancel"].Kind() == 't' {
		said = cancellation
	}
	summary.Description, summary.Effect, summary.Fields = "", said.effect, fieldsInWords(tool, given, found)
	summary.Headline = placeholder.ReplaceAllStringFunc(said.headline, func(names string) string {
		return words.Shorten(nameInHeadline(strings.Split(strings.Trim(names, "{}"), "|"), given, found), maxHeadlineName)
	})
	return summary, nil
}

// withBuiltInNames picks from an imported operation's arguments those that name an item, as taskId does.
func withBuiltInNames(given arguments) arguments {
	renamed := arguments{}
	for name, value := range given {
		folded := strings.NewReplacer("taskboard", "board", "channel", "conversation", "dmid", "conversationid").Replace(words.Fold(name))
		if i := slices.IndexFunc(finders, func(f finder) bool { return words.Fold(f.argument) == folded }); i >= 0 {
			renamed[finders[i].argument] = value
		}
	}
	return renamed
}

func nameInHeadline(names []string, given arguments, found []foundItem) string {
	for _, name := range names {
		if i := slices.IndexFunc(found, func(item foundItem) bool { return item.argument == name }); i >= 0 {
			return cmp.Or(found[i].short, found[i].Name)
		}
		if text := given.text(name); text != "" {
			return inQuotes(text)
		}
	}
	return "Coline"
}

func inQuotes(title string) string {
	return "“" + cmp.Or(title, untitled) + "”"
}

// all reads every item that the arguments name. One that cannot be read is listed as that.
func (l lookup) all(ctx context.Context) []foundItem {
	type reference struct {
		finder
		typed string
	}
	var references []reference
	for _, f := range finders {
		for _, typed := range l.given.texts(f.argument) {
			references = append(references, reference{f, typed})
		}
	}
	results := fanout.Each(references, func(r reference) (foundItem, error) { return r.find(l, ctx, r.typed) })
	found := make([]foundItem, len(references))
	for i, r := range references {
		if found[i] = results[i].Result; results[i].Err != nil {
			found[i] = unread(r.typed)
		}
		found[i].argument, found[i].Label = r.argument, r.label
	}
	return append(l.manyTasks(ctx), found...)
}
