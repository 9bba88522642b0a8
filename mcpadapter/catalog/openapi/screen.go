package openapi

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/words"
)

const (
	maxPathSize = 500
	isSignIn    = "it is an OAuth or sign-in route"
)

var (
	literalSegment   = regexp.MustCompile(`^[A-Za-z0-9_-][A-Za-z0-9_.:-]*$`)
	parameterSegment = regexp.MustCompile(`^\{[A-Za-z0-9_-]+\}$`)
	usableID         = regexp.MustCompile(`^[A-Za-z][ -~]*$`)
)

// forbidden holds the words that mark an operation, in its path or its id, as no business of a model's.
var forbidden = []struct {
	words  words.Set
	reason string
}{
	{words.NewSet("oauth oauth2 auth login logout sso saml oidc scim mfa passkey"), isSignIn},
	{words.NewSet("secret token key apikey credential password webhook"), "it deals in secrets"},
	{words.NewSet("app"), "it manages apps, or is for an app's own use"},
	{words.NewSet("approval approve outbox"), "it could approve, in the person's place, what waits for them"},
	{words.NewSet("admin agent"), "it administers Coline or its outside agents"},
}

var (
	// changingWords begin the id of a GET that is not a plain read.
	changingWords = words.NewSet("create add update set delete remove send start stop run execute cancel mark accept revoke rotate reset trigger")
	// A signed address for an upload is a permission to write.
	uploadWords = words.NewSet("upload")
)

// screen refuses an operation that must not be a tool, and settles whether it writes.
func screen(op *Operation, prefix string) error {
	withinAPI, under := strings.CutPrefix(op.Path, prefix+"/")
	switch {
	case !under:
		return fmt.Errorf("its path is not under api_prefix, %s/", prefix)
	case slices.Contains([]string{http.MethodHead, http.MethodOptions, http.MethodTrace}, op.Method):
		return errors.New("its method gives no data")
	case len(op.ID) > maxName || !usableID.MatchString(op.ID):
		return fmt.Errorf("its operationId does not begin with a letter, or is not ASCII of up to %d characters", maxName)
	case len(op.Path) > maxPathSize:
		return fmt.Errorf("its path is longer than %d characters", maxPathSize)
	}
	literals, err := literalsOf(withinAPI)
	if err != nil {
		return err
	}
	// Not by its stem, which "author" shares.
	if strings.Contains(strings.ToLower(op.ID+" "+withinAPI), "authoriz") {
		return errors.New(isSignIn)
	}
	inID := words.Stems(op.ID)
	for _, kind := range forbidden {
		if kind.words.HasAny(literals) || kind.words.HasAny(inID) {
			return errors.New(kind.reason)
		}
	}
	op.Writes = op.Method != http.MethodGet || changingWords[inID[0]] || uploadWords.HasAny(literals)
	return nil
}

// literalsOf returns the stems of a path's fixed segments.
func literalsOf(path string) ([]string, error) {
	var stems []string
	afterLiteral := false
	for segment := range strings.SplitSeq(path, "/") {
		switch isParameter := parameterSegment.MatchString(segment); {
		case isParameter && !afterLiteral:
			return nil, errors.New("a parameter of its path could choose another route")
		case isParameter:
			afterLiteral = false
		case literalSegment.MatchString(segment):
			// In lower case too, or OAuth would be read as two words.
			stems, afterLiteral = slices.Concat(stems, words.Stems(segment), words.Stems(strings.ToLower(segment))), true
		default:
			return nil, errors.New("its path is not made of plain segments")
		}
	}
	return stems, nil
}
