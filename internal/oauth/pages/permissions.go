package pages

import "github.com/colineapp/coline-gateway/internal/scope"

// permission is one area of Coline, with what its scopes allow there in plain words.
type permission struct {
	Area, Words string
}

// areas holds, for each area, the widest wording first.
var areas = []struct {
	name   string
	levels []level
}{
	{"Profile", []level{{scope.None, "See your name and email address"}}},
	{"Workspaces", []level{{scope.WorkspaceRead, "See and search workspaces and teammates"}}},
	{"Mail", []level{
		{scope.MailWrite, "Read and organize your mail, and write mail that waits for your approval"},
		{scope.MailRead, "Read your mail"},
	}},
	{"Messages", []level{
		{scope.MessagesWrite, "Read your channels and direct messages, and post as you"},
		{scope.MessagesRead, "Read your channels and direct messages"},
	}},
	{"Tasks", []level{
		{scope.TaskboardsWrite, "Read, create, change and delete tasks"},
		{scope.TaskboardsRead, "Read tasks"},
	}},
	{"Calendar", []level{
		{scope.CalendarWrite, "See your calendar; schedule, change and answer events"},
		{scope.CalendarRead, "See your calendar"},
	}},
	{"Docs", []level{
		{scope.FilesWrite, "Read, create and edit docs and notes"},
		{scope.FilesRead, "Read docs and notes"},
	}},
	{"All tools", []level{
		{scope.ToolsWrite, "Read and change anything that you can, including mail, messages, files, code and installed apps"},
		{scope.ToolsRead, "Read anything that you can, including mail, messages, files, code and installed apps"},
	}},
}

type level struct {
	needs scope.Set
	words string
}

func permissions(granted scope.Set) []permission {
	var held []permission
	for _, area := range areas {
		for _, level := range area.levels {
			if granted.Has(level.needs) {
				held = append(held, permission{Area: area.name, Words: level.words})
				break
			}
		}
	}
	return held
}
