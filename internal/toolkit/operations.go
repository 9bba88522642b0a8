package toolkit

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/upstream"
)

// Does is short for a list of operations in a [Spec].
func Does(verb upstream.Verb, kinds ...upstream.Kind) (ops []upstream.Operation) {
	for _, kind := range kinds {
		ops = append(ops, verb.On(kind))
	}
	return ops
}

// completed fills in what follows from the rest of a spec.
func (s Spec) completed() Spec {
	if op, ok := upstream.OperationOfRoute(s.Name); ok && s.Does == nil {
		s.Does = []upstream.Operation{op}
	}
	s.Title = cmp.Or(s.Title, words.Phrase(s.Name))
	if s.Hints == (Hints{}) && s.Action() == upstream.ActionRead {
		s.Hints = Reads
	}
	s.Assumed = s.Assumed || !s.Spans && slices.ContainsFunc(s.Does, upstream.Operation.IsAssumed)
	switch {
	case s.Scope != scope.None:
	case s.Spans:
		s.Scope = scope.WorkspaceRead
	case s.Does != nil:
		s.Scope = ScopeOf(s.Does[0])
	}
	return s
}

// Area is where the tool works. It is empty for the catalog's own tools, an app's, and some imported ones.
func (s *Spec) Area() upstream.Area {
	switch {
	case s.Spans:
		return upstream.AreaWorkspace
	case s.Does != nil:
		return s.Does[0].Area
	}
	return ""
}

// Action is what the tool does. Without an operation, it goes by the hints.
func (s *Spec) Action() upstream.Action {
	switch {
	case s.Does != nil:
		return s.Does[0].Action()
	case s.Hints.ReadOnly:
		return upstream.ActionRead
	case s.Hints.OpenWorld:
		return upstream.ActionSend
	case s.Hints.Destructive:
		return upstream.ActionDelete
	}
	return upstream.ActionWrite
}

var scopesOfArea = map[upstream.Area]struct{ read, write scope.Set }{
	upstream.AreaWorkspace: {scope.WorkspaceRead, scope.ToolsWrite},
	upstream.AreaMail:      {scope.MailRead, scope.MailWrite},
	upstream.AreaTasks:     {scope.TaskboardsRead, scope.TaskboardsWrite},
	upstream.AreaCalendar:  {scope.CalendarRead, scope.CalendarWrite},
	upstream.AreaMessages:  {scope.MessagesRead, scope.MessagesWrite},
	upstream.AreaDocs:      {scope.FilesRead, scope.FilesWrite},
	upstream.AreaNotes:     {scope.FilesRead, scope.FilesWrite},
	upstream.AreaSheets:    {scope.FilesRead, scope.FilesWrite},
	upstream.AreaDrive:     {scope.FilesRead, scope.FilesWrite},
	upstream.AreaCode:      {scope.ToolsRead, scope.ToolsWrite},
	upstream.AreaUpstream:  {scope.ToolsRead, scope.ToolsWrite},
}

// ScopeOf is the scope that an operation needs.
func ScopeOf(op upstream.Operation) scope.Set {
	switch {
	case op.Kind == upstream.KindProfile:
		return scope.None
	case op.Action() == upstream.ActionRead:
		return scopesOfArea[op.Area].read
	}
	return scopesOfArea[op.Area].write
}

// itemArguments holds the kinds whose id is not in an argument named after them, as task_id is.
var itemArguments = map[upstream.Kind]string{upstream.KindMail: "thread", upstream.KindCodeSession: "session", upstream.KindMailSend: "send"}

// ItemsNamed returns the items that a call is about, as its arguments name them.
func (s *Spec) ItemsNamed(arguments jsontext.Value) (items []string) {
	var members map[string]jsontext.Value
	if s.Does == nil || json.Unmarshal(arguments, &members) != nil {
		return nil
	}
	kind := s.Does[0].Kind.Whole()
	name, special := itemArguments[kind]
	if !special {
		name = string(kind)
	}
	var one string
	if json.Unmarshal(members[name+"_id"], &one) == nil && one != "" {
		return []string{one}
	}
	_ = json.Unmarshal(members[name+"_ids"], &items) // most tools have no such argument
	return items
}
