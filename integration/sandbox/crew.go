package sandbox

import (
	"errors"
	"net/http"
)

const crewPath = "/{workspace}/kairo/crew"

type agentPage struct {
	*agent
	Workspace, API string
	CanChange      bool
	// NewToken and NewSecret are set only in the reply to the form that made them.
	NewToken, NewSecret string
}

// memberPage serves a page, or takes its form, for a signed-in member of the workspace in the path.
func (s *Server) memberPage(serve func(*call) (reply, error)) handler {
	return func(r *request) reply {
		c := &call{request: r, server: s, person: s.visitor(r), workspace: s.workspaceNamed(r.PathValue("workspace"))}
		switch {
		case c.person == nil:
			return redirect("/login")
		case c.workspace == nil || !c.workspace.has(c.person):
			return pageNotFound()
		case new(http.CrossOriginProtection).Check(r.Request) != nil:
			return errForeignOrigin.reply()
		}
		answer, err := serve(c)
		if refusal, ok := errors.AsType[*apiError](err); ok {
			return noticePage(refusal.status, "That did not work", refusal.Message)
		}
		return answer
	}
}

func (w *workspace) crewPath() string { return "/" + w.slug + "/kairo/crew" }

func (c *call) showCrew() (reply, error) {
	return page(http.StatusOK, "crew", struct {
		Workspace string
		Agents    []*agent
	}{c.workspace.slug, c.workspace.agents}), nil
}

func (c *call) connectAgentFromForm() (reply, error) {
	form := c.form()
	a, err := c.server.connectAgent(c.workspace, c.person, form.Get("name"), form.Get("description"), form.Get("webhook_url"))
	if err != nil {
		return reply{}, err
	}
	return c.agentPage(a, a.token, a.secret), nil
}

func (c *call) agentPage(a *agent, newToken, newSecret string) reply {
	api := c.server.opts.URL + apiPrefix + agentAPIPath
	return page(http.StatusOK, "agent", agentPage{a, c.workspace.slug, api, a.canChange(c.person), newToken, newSecret})
}

func (c *call) showAgent() (reply, error) {
	a := agentByID(c.workspace.agents, c.PathValue("agent"))
	if a == nil {
		return reply{}, missing("Agent")
	}
	return c.agentPage(a, "", ""), nil
}

func (c *call) changeAgent() (reply, error) {
	a, form := agentByID(c.workspace.agents, c.PathValue("agent")), c.form()
	if a == nil {
		return reply{}, missing("Agent")
	}
	if !a.canChange(c.person) {
		return reply{}, notAllowed("Only its owner and people who manage agents can change an agent.")
	}
	back := redirect(c.workspace.crewPath() + "/" + a.ID)
	switch action := form.Get("do"); action {
	case "save":
		return back, a.setWebhookURL(form.Get("webhook_url"))
	case "test":
		if a.Paused || a.WebhookURL == "" {
			return reply{}, badRequest("Nothing is sent to an agent that is paused or has no webhook URL.")
		}
		c.server.sendToAgent(a, agentEvent{Type: "ping"})
	case "token":
		c.server.newAgentToken(a)
		return c.agentPage(a, a.token, ""), nil
	case "secret":
		c.server.newAgentSecret(a)
		return c.agentPage(a, "", a.secret), nil
	case "pause", "resume":
		a.Paused = action == "pause"
	case "remove":
		a.remove()
		return redirect(c.workspace.crewPath()), nil
	default:
		return reply{}, invalid("do", "not a button of this page")
	}
	return back, nil
}
