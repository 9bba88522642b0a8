package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/colineapp/coline-gateway/upstream"
)

// checkLinks adds a line to paste for each kind of item that the configuration does not yet link to as Coline's search does.
func (e *examination) checkLinks(ctx context.Context) Check {
	const id = "api.links"
	if !e.readsWorked() {
		return found(id, unchecked, "they need the reads")
	}
	links, err := e.survey.Links(ctx)
	var settled, irregular []string
	for _, link := range links {
		if link.Pattern == "" {
			irregular = append(irregular, link.Kind.Name)
			continue
		}
		if settled = append(settled, link.Kind.Name); e.Config.Links[link.Kind.Name] != link.Pattern {
			e.Lines = append(e.Lines, "link "+link.Kind.Name+" "+link.Pattern)
		}
	}
	detail := "search gave the pattern for " + strings.Join(settled, ", ")
	if settled == nil {
		detail = "search gave no pattern"
	}
	switch {
	case err != nil:
		return found(id, unchecked, detail+"; then it failed: "+upstream.Summary(err))
	case irregular != nil:
		return found(id, unchecked, fmt.Sprintf("%s; its links for %s hold more than ids, or differ", detail, strings.Join(irregular, ", "))).
			advising("Open such items in Coline, and write link lines from their addresses.")
	case settled == nil:
		return found(id, unchecked, detail).advising("Open items in Coline, and write link lines from their addresses.")
	}
	return found(id, passed, detail)
}
