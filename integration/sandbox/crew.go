package sandbox

const crewPath = "/{workspace}/kairo/crew"

type agentPage struct {
	*agent
	Workspace, API string
	CanChange      bool
	New            newCredentials
}

// newCredentials wait for the page after the form that made them, so that a reload makes no others.
type newCredentials struct {
	Token, Secret string
	madeBy        *person
}

func (w *workspace) crewPath() string { return "/" + w.slug + "/kairo/crew" }

func (c *call) showCrew() (reply, error) {
	return c.page("crew", "Crew", struct {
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
	a.unshown = newCredentials{a.token, a.secret, c.person}
	return redirect(c.workspace.crewPath() + "/" + a.ID), nil
}

func (c *call) showAgent() (reply, error) {
	a := agentByID(c.workspace.agents, c.PathValue("agent"))
	if a == nil {
		return reply{}, missing("Agent")
	}
	view := agentPage{agent: a, Workspace: c.workspace.slug, API: c.server.opts.URL + apiPrefix + agentAPIPath, CanChange: a.canChange(c.person)}
	if a.unshown.madeBy == c.person {
		view.New, a.unshown = a.unshown, newCredentials{}
	}
	return c.page("agent", a.Name, view), nil
}

func (c *call) changeAgent() (reply, error) {
	a, form := agentByID(c.workspace.agents, c.PathValue("agent")), c.form()
	if a == nil {
		return reply{}, missing("Agent")
	}
	if !a.canChange(c.person) {
		return reply{}, notAllowed("Only its owner and people who manage agents can change an agent.")
	}
	if form.Has("webhook_url") { // every button keeps what was typed
		if err := a.setWebhookURL(form.Get("webhook_url")); err != nil {
			return reply{}, err
		}
	}
	switch action := form.Get("do"); action {
	case "save":
	case "test":
		if a.Paused || a.WebhookURL == "" {
			return reply{}, badRequest("Nothing is sent to an agent that is paused or has no webhook URL.")
		}
		c.server.sendToAgent(a, agentEvent{Type: "ping"})
	case "token":
		c.server.newAgentToken(a)
		a.unshown = newCredentials{Token: a.token, madeBy: c.person}
	case "secret":
		c.server.newAgentSecret(a)
		a.unshown = newCredentials{Secret: a.secret, madeBy: c.person}
	case "pause", "resume":
		a.Paused = action == "pause"
	case "remove":
		a.remove()
		return redirect(c.workspace.crewPath()), nil
	default:
		return reply{}, invalid("do", "not a button of this page")
	}
	return redirect(c.workspace.crewPath() + "/" + a.ID), nil
}
