// Package scope names what a token may do at the gateway.
package scope

import (
	"slices"
	"strings"
)

// Set is a set of scopes. Store it by [Set.String]: the bits may change between releases.
type Set uint32

// The gateway's scopes, in the order of names.
const (
	OpenID Set = 1 << iota
	Profile
	Email
	WorkspaceRead
	MailRead
	MailWrite
	MessagesRead
	MessagesWrite
	TaskboardsRead
	TaskboardsWrite
	CalendarRead
	CalendarWrite
	FilesRead
	FilesWrite
	ToolsRead
	ToolsWrite
)

const (
	// None is needed by a tool that any signed-in person may call.
	None Set = 0
	// Identity holds the OpenID Connect scopes.
	Identity = OpenID | Profile | Email
	// Workspace is what every token for /mcp has.
	Workspace = WorkspaceRead | MailRead | MailWrite | MessagesRead | MessagesWrite | TaskboardsRead |
		TaskboardsWrite | CalendarRead | CalendarWrite | FilesRead | FilesWrite
)

var names = []string{
	"openid", "profile", "email", "workspace.read", "mail.read", "mail.write", "messages.read", "messages.write",
	"taskboards.read", "taskboards.write", "calendar.read", "calendar.write", "files.read", "files.write",
	"tools.read", "tools.write",
}

// Parse reads a space-separated list and drops the names it does not know.
func Parse(list string) Set {
	var set Set
	for name := range strings.FieldsSeq(list) {
		if i := slices.Index(names, name); i >= 0 {
			set |= 1 << i
		}
	}
	return set
}

// Has reports whether s holds all of needed.
func (s Set) Has(needed Set) bool {
	return s&needed == needed
}

// Names lists the scopes in a fixed order.
func (s Set) Names() []string {
	var held []string
	for i, name := range names {
		if s.Has(1 << i) {
			held = append(held, name)
		}
	}
	return held
}

// String returns the space-separated form that OAuth uses.
func (s Set) String() string {
	return strings.Join(s.Names(), " ")
}
