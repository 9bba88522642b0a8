package admin

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/colineapp/coline-gateway/internal/grant"
)

// The number of rows in a listing.
const (
	DefaultLimit = 100
	MaxLimit     = 10_000
)

const maxQuerySize = 16 << 10

var subscriptionID = regexp.MustCompile(`^sub_[0-9a-f]{32}$`)

type query struct {
	grant.Filter
	all, failing bool
	// email is the person as the operator named them, if not by id.
	email, workspace, subscription string
	limit                          int
}

// parseQuery skips nothing, since a filter that was dropped would select more than was meant.
func parseQuery(raw string, allowed []string) (query, error) {
	if len(raw) > maxQuerySize {
		return query{}, fmt.Errorf("the query is longer than %d bytes", maxQuerySize)
	}
	values, err := url.ParseQuery(raw)
	if err != nil {
		return query{}, fmt.Errorf("reading the query: %w", err)
	}
	q := query{limit: DefaultLimit}
	for name, given := range values {
		if !slices.Contains(allowed, name) {
			return query{}, fmt.Errorf("unknown parameter %.40q; this route takes %s", name, strings.Join(allowed, ", "))
		}
		if len(given) > 1 {
			return query{}, fmt.Errorf("%s: given more than once", name)
		}
		if err := q.set(name, strings.TrimSpace(given[0])); err != nil {
			return query{}, fmt.Errorf("%s: %w", name, err)
		}
	}
	return q, nil
}

func (q *query) set(name, value string) (err error) {
	if value == "" {
		return errors.New("is empty")
	}
	switch name {
	case "person":
		if strings.Contains(value, "@") {
			q.email = value
		} else {
			q.PersonID = value
		}
	case "workspace":
		q.workspace = value
	case "client":
		q.ClientID = value
	case "subscription":
		if q.subscription = strings.ToLower(value); !subscriptionID.MatchString(q.subscription) {
			return errors.New("must be sub_ and 32 hexadecimal digits")
		}
	case "limit":
		if q.limit, err = strconv.Atoi(value); err != nil || q.limit < 1 || q.limit > MaxLimit {
			return fmt.Errorf("must be a whole number from 1 to %d", MaxLimit)
		}
	case "all":
		q.all, err = parseSwitch(value)
	case "failing":
		q.failing, err = parseSwitch(value)
	}
	return err
}

func parseSwitch(value string) (bool, error) {
	on, err := strconv.ParseBool(value)
	if err != nil {
		return false, errors.New("must be true or false")
	}
	return on, nil
}
