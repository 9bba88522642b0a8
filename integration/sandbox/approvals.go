package sandbox

import (
	"maps"
	"time"
)

const approvalLife = 5 * time.Minute

// approval is a person's leave for one run of an app's tool.
type approval struct {
	Owner *person
	Tool  *appTool
	Input named[string]
	State string // pending, approved, denied, used or expired
	Path  string

	id      string
	expires time.Time
}

type approvalRequest struct {
	Status    string    `json:"status"`
	ID        string    `json:"approvalId"`
	URL       string    `json:"approvalUrl"`
	ExpiresAt time.Time `json:"expiresAt"`
}

func (s *Server) requestFor(a *approval) *approvalRequest {
	return &approvalRequest{"requires_approval", a.id, s.opts.URL + a.Path, a.expires}
}

// approvalByID returns an approval in its present state, or nil.
func (s *Server) approvalByID(id string) *approval {
	a := s.approvals[id]
	if a != nil && (a.State == "pending" || a.State == "approved") && !s.opts.Now().Before(a.expires) {
		a.State = "expired"
	}
	return a
}

func (c *call) askApproval(tool *appTool, input named[string]) *approvalRequest {
	id := c.server.newID("apr")
	a := &approval{
		Owner: c.person, Tool: tool, Input: input, State: "pending", Path: "/approvals/" + id,
		id: id, expires: c.server.opts.Now().Add(approvalLife),
	}
	c.server.approvals[id] = a
	return c.server.requestFor(a)
}

// spendApproval uses an approval up, or repeats its request if the person has not yet decided.
func (c *call) spendApproval(id string, tool *appTool, input named[string]) (*approvalRequest, error) {
	a := c.server.approvalByID(id)
	switch {
	case a == nil || a.Owner != c.person:
		return nil, notFound("APPROVAL_NOT_FOUND", "Approval")
	case a.Tool != tool || !maps.Equal(a.Input, input):
		return nil, conflict("APPROVAL_MISMATCH", "The approval is for a different tool or input.")
	case a.State == "denied":
		return nil, forbidden("APPROVAL_DENIED", "The person denied this action.")
	case a.State == "used":
		return nil, conflict("APPROVAL_USED", "The approval has already been used.")
	case a.State == "expired":
		return nil, conflict("APPROVAL_EXPIRED", "The approval has expired.")
	case a.State == "pending":
		return c.server.requestFor(a), nil
	}
	a.State = "used"
	return nil, nil
}

func (c *call) ownApproval() (*approval, error) {
	a := c.server.approvalByID(c.PathValue("approval"))
	if a == nil || a.Owner != c.person {
		return nil, errNotYours
	}
	return a, nil
}

func (c *call) showApproval() (reply, error) {
	a, err := c.ownApproval()
	if err != nil {
		return reply{}, err
	}
	return c.page("approval", "Approve an app action", a), nil
}

func (c *call) decideApproval() (reply, error) {
	a, err := c.ownApproval()
	if err != nil {
		return reply{}, err
	}
	if a.State == "pending" {
		switch c.form().Get("decision") {
		case "approve":
			a.State = "approved"
		case "deny":
			a.State = "denied"
		}
	}
	return redirect(a.Path), nil
}
