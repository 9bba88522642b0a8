package schema

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// isPlaceholder reports whether a value holds nothing but null, false, zero and empty strings: what clients
// and proxies put in for "unset".
func isPlaceholder(value jsontext.Value) bool {
	in := jsontext.NewDecoder(bytes.NewBuffer(value))
	for {
		token, err := in.ReadToken()
		if err != nil {
			return true // the end
		}
		switch within, read := in.StackIndex(in.StackDepth()); token.Kind() {
		case 't':
			return false
		case '0':
			if strings.Trim(token.String(), "-0.") != "" {
				return false
			}
		case '"':
			if isName := within == '{' && read%2 == 1; !isName && strings.TrimSpace(token.String()) != "" {
				return false
			}
		}
	}
}

// spellsUnset reports whether a text is how some language prints a value that is not set.
func spellsUnset(text string) bool {
	return text == "null" || text == "undefined" || text == "None"
}

// isFreeText reports whether a word that [spellsUnset] may be meant in an argument, as in a title or as the
// name of a status.
func isFreeText(argument, word string) bool {
	return argument == "status_id" && word == "None" || !slices.ContainsFunc([]string{
		"_id", "_ids", "Id", "_email", "_emails", "_attendees", "_guests", "cc", "_cursor", "_version", "_workspace",
		"_date", "_time_zone", "_start", "_end", "_since", "_until", "_before",
	}, func(ending string) bool { return strings.HasSuffix("_"+argument, ending) })
}
