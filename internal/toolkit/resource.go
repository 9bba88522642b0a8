package toolkit

import (
	"net/url"
	"strings"
)

// Resource is a fixed Markdown text, or a tool's result under a URI.
type Resource struct {
	// URI is a template if some of its segments are {variables}.
	URI                      string
	Name, Title, Description string

	Text string
	Tool *Tool
	// Arguments names the tool's argument for each variable, in order.
	Arguments []string
}

// Match returns the arguments that a URI gives the resource's tool.
func (r Resource) Match(uri string) (arguments map[string]string, ok bool) {
	wanted := strings.Split(r.URI, "/")
	given := strings.SplitN(strings.TrimSuffix(uri, "/"), "/", len(wanted)+1)
	if len(given) != len(wanted) {
		return nil, false
	}
	arguments = map[string]string{}
	for i, segment := range wanted {
		value, err := url.PathUnescape(given[i])
		switch {
		case err == nil && value != "" && strings.HasPrefix(segment, "{"):
			arguments[r.Arguments[len(arguments)]] = value
		case !strings.EqualFold(given[i], segment):
			return nil, false
		}
	}
	return arguments, true
}
