package tools

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/upstream"
)

const keySeparators = " _-‐‑–—"

// keyShape is what a key could be before the boards' prefixes are known. A long id fails it.
var keyShape = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]{0,15}[` + " _‐‑–—-" + `]+\d{1,9}$|^\pL{1,10}\d{1,9}$`)

// bareKey takes what surrounds it off a key like "[COL-42].".
func bareKey(typed string) string {
	return strings.TrimFunc(norm.NFKC.String(words.Query(typed)), unicode.IsPunct)
}

func mayBeKey(typed string) bool {
	return keyShape.MatchString(bareKey(typed))
}

// taskKey is a task's number on a board.
type taskKey struct {
	board  *upstream.Board
	number int
}

func (k taskKey) String() string {
	return k.board.Prefix + "-" + strconv.Itoa(k.number)
}

// readKey takes "COL-42", "col 42" or "#COL42". Boards may share a prefix, so there may be several keys.
func readKey(boards []upstream.Board, typed string) (keys []taskKey) {
	key := strings.ToUpper(bareKey(typed))
	for i := range boards {
		rest, ok := strings.CutPrefix(key, strings.ToUpper(boards[i].Prefix))
		if number, err := strconv.ParseUint(strings.TrimLeft(rest, keySeparators), 10, 31); boards[i].Prefix != "" && ok && err == nil && number > 0 {
			keys = append(keys, taskKey{&boards[i], int(number)})
		}
	}
	return keys
}

// splitKeys sets apart the keys in a text like "COL-40, COL-41 and the launch".
func splitKeys(boards []upstream.Board, text string) (keys []taskKey, rest []string) {
	tokens := strings.FieldsFunc(words.Query(text), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;/&+，、", r) })
	for i := 0; i < len(tokens); i++ {
		found := readKey(boards, tokens[i])
		if found == nil && i+1 < len(tokens) {
			if found = readKey(boards, tokens[i]+" "+tokens[i+1]); found != nil {
				i++
			}
		}
		if found == nil && !slices.Contains([]string{"and", "or", ""}, strings.ToLower(bareKey(tokens[i]))) {
			rest = append(rest, tokens[i])
		}
		keys = append(keys, found...)
	}
	return distinctBy(keys, taskKey.field), rest
}

// mayBeID keeps a title, or a key with an unknown prefix such as "XYZ-1", from being sought on every board.
func mayBeID(typed string) bool {
	return !strings.ContainsFunc(typed, unicode.IsSpace) && (!mayBeKey(typed) || typed != strings.ToUpper(typed))
}
