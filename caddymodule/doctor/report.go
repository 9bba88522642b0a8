package doctor

import (
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/caddymodule/doctor/survey"
	"github.com/colineapp/coline-gateway/upstream"
)

// reportVersion changes when a field of the JSON is removed or changes its meaning.
const reportVersion = 1

// Report is all that one run found. docs/doctor.md describes its JSON.
type Report struct {
	Version int `json:"version"`
	// Faults counts the checks and routes that are at fault.
	Faults        int       `json:"faults"`
	Checks        []Check   `json:"checks"`
	Tools         []Feature `json:"tools"`
	Events        []Feature `json:"events"`
	Routes        []Route   `json:"routes"`
	WaitingWrites []string  `json:"waiting_writes"`
	// Lines are the link and route settings that Coline's answers suggest.
	Lines []string `json:"lines"`
	// Attachment is nil unless it was asked for.
	Attachment *Attachment `json:"-"`
}

// Outcome is how a check came out.
type Outcome string

const (
	passed    Outcome = "ok"
	warning   Outcome = "warning"
	fault     Outcome = "fault"
	unchecked Outcome = "not_checked"
)

// Check is one fact about the deployment.
type Check struct {
	// ID is a section, a dot and a name.
	ID string `json:"id"`
	// Node is the address of the Valkey node that the check is about.
	Node   string  `json:"node,omitzero"`
	Status Outcome `json:"status"`
	Detail string  `json:"detail"`
	Remedy
}

// Remedy is what to do about something.
type Remedy struct {
	Advice string `json:"remedy,omitzero"`
	// Setting is a line for the coline block.
	Setting string `json:"setting,omitzero"`
}

// Feature is a tool or an event.
type Feature struct {
	Name   string         `json:"name"`
	Area   string         `json:"area,omitzero"`
	Status survey.Verdict `json:"status"`
	Basis  survey.Basis   `json:"basis,omitzero"`
	Fault  bool           `json:"fault"`
	Hidden bool           `json:"hidden,omitzero"`
	Detail string         `json:"detail,omitzero"`
	Routes []string       `json:"routes"`
	Remedy
}

// Route is one route of Coline's API.
type Route struct {
	Name     string            `json:"name"`
	Address  string            `json:"address"`
	Evidence upstream.Evidence `json:"evidence"`
	survey.Finding
	Fault bool `json:"fault"`
	Remedy

	definition *upstream.Route
	// expected means that Coline publishes the route, or that the operator has said where it is.
	expected bool
}

func (r *Report) add(checks ...Check) {
	for _, check := range checks {
		if r.Checks = append(r.Checks, check); check.Status == fault {
			r.Faults++
		}
	}
}

// sortChecks gathers each section's checks, and keeps their order otherwise.
func (r *Report) sortChecks() {
	slices.SortStableFunc(r.Checks, func(a, b Check) int { return a.place() - b.place() })
}

// section is the first part of checks' ids.
type section struct{ id, title string }

var sections = []section{
	{"config", "Configuration"}, {"valkey", "Valkey"}, {"oauth", "Sign-in at Coline"}, {"api", "Coline's API"}, {"events", "Event sources"}, {"write", "Writes"},
}

func (c Check) place() int {
	return slices.IndexFunc(sections, func(s section) bool { return strings.HasPrefix(c.ID, s.id+".") })
}

func found(id string, status Outcome, detail string) Check {
	return Check{ID: id, Status: status, Detail: detail}
}

func (c Check) advising(advice string) Check {
	c.Advice = advice
	return c
}

func (c Check) setting(line string) Check {
	c.Setting = line
	return c
}
