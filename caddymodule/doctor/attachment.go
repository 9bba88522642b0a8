package doctor

import (
	"slices"

	"github.com/colineapp/coline-gateway/caddymodule/doctor/survey"
	"github.com/colineapp/coline-gateway/internal/release"
	"github.com/colineapp/coline-gateway/upstream"
)

// Attachment is what Coline's replies looked like, for a bug report. It has no place for a value from a reply,
// an address of the deployment, or the text of an error.
type Attachment struct {
	Version int    `json:"version"`
	Release string `json:"release"`
	// Checks gives the worst outcome of each check, by id.
	Checks map[string]Outcome `json:"checks"`
	Routes []RouteOutline     `json:"routes"`
}

// RouteOutline is one route in an [Attachment].
type RouteOutline struct {
	Name        string         `json:"name"`
	Address     string         `json:"address"`
	Status      survey.Verdict `json:"status"`
	Basis       survey.Basis   `json:"basis,omitzero"`
	Differences []string       `json:"differences,omitempty"`
	survey.Outline
}

var outcomesWorstLast = []Outcome{passed, unchecked, warning, fault}

// attachment takes its sentences from the report, which must have been cleaned.
func (e *examination) attachment(outlines map[*upstream.Route]survey.Outline) *Attachment {
	a := &Attachment{Version: reportVersion, Release: release.Version, Checks: map[string]Outcome{}}
	for _, check := range e.Checks {
		if slices.Index(outcomesWorstLast, check.Status) > slices.Index(outcomesWorstLast, a.Checks[check.ID]) {
			a.Checks[check.ID] = check.Status
		}
	}
	for _, route := range e.Routes {
		a.Routes = append(a.Routes, RouteOutline{route.Name, route.Address, route.Verdict, route.Basis, route.Differences, outlines[route.definition]})
	}
	return a
}
