package sandbox

import (
	"fmt"
	"net/http"
	"time"
)

const (
	statusPath   = "/api/status"
	sampleNotice = "Sample data from the sandbox. It says nothing about the real Coline."
)

type helpPage struct{ name, title, summary, text string }

var helpPages = []helpPage{
	{
		"getting-started", "Getting started", "Sign in, and move between workspaces",
		"## Signing in\n\nChoose a sample person on the sign-in page. There are no passwords.\n\n" +
			"## Workspaces\n\nA workspace holds one team's tasks, calendar, files and messages.",
	},
	{
		"tasks", "Tasks", "Boards, statuses, assignees and due dates",
		"## Boards\n\nEach task is on one board, and moves from Backlog through Todo and In progress to Done.\n\n" +
			"## Assignees\n\nAny member of the workspace can be assigned a task.",
	},
	{
		"mail", "Mail", "Shared inboxes, and approving what an assistant wrote",
		"## Shared inboxes\n\nSeveral people can answer from one address.\n\n" +
			"## The Outbox\n\nMail that an assistant writes waits in the Outbox for seven days, until you approve or discard it.",
	},
}

// helpIndex is in the format of https://llmstxt.org.
func (s *Server) helpIndex(*request) reply {
	index := fmt.Appendf(nil, "# Coline sandbox\n\n> %s\n\n## Docs\n\n", sampleNotice)
	for _, p := range helpPages {
		index = fmt.Appendf(index, "- [%s](%s/docs/%s.md): %s\n", p.title, s.opts.URL, p.name, p.summary)
	}
	return newReply(http.StatusOK, "text/plain; charset=utf-8", index)
}

func showHelp(r *request) reply {
	for _, p := range helpPages {
		if p.name+".md" == r.PathValue("page") {
			return newReply(http.StatusOK, "text/markdown; charset=utf-8",
				fmt.Appendf(nil, "# %s\n\n> %s\n\n%s\n", p.title, sampleNotice, p.text))
		}
	}
	return pageNotFound()
}

func showPricing(*request) reply { return page(http.StatusOK, "pricing", frame{Title: "Pricing"}, nil) }

// apiCatalog is the linkset of RFC 9727.
func (s *Server) apiCatalog(*request) reply {
	type target struct {
		Href string `json:"href"`
		Type string `json:"type"`
	}
	type links struct {
		Anchor      string   `json:"anchor"`
		Description []target `json:"service-desc"`
		Docs        []target `json:"service-doc"`
		Status      []target `json:"status"`
	}
	site := s.opts.URL
	return jsonReply(http.StatusOK, named[[]links]{"linkset": {{
		Anchor:      site + apiPrefix,
		Description: []target{{site + DescriptionPath, "application/json"}},
		Docs:        []target{{site + "/llms.txt", "text/plain"}},
		Status:      []target{{site + statusPath, "application/json"}},
	}}}).with("Content-Type", `application/linkset+json; profile="https://www.rfc-editor.org/info/rfc9727"`)
}

func (s *Server) serviceStatus(*request) reply {
	return jsonReply(http.StatusOK, struct {
		Status    string    `json:"status"`
		Message   string    `json:"message"`
		CheckedAt time.Time `json:"checkedAt"`
	}{"ok", sampleNotice, s.opts.Now()})
}
