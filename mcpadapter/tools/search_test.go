package tools

import (
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/inflight"
	"github.com/colineapp/coline-gateway/upstream"
)

// Every token for /mcp has every scope, so this cannot be seen from outside.
func TestSearchAndFetchEnforceTheScopeOfEachKind(t *testing.T) {
	coline := sandbox.New(sandbox.Options{URL: "https://coline.test"})
	origin := httptest.NewServer(coline)
	defer origin.Close()
	client, err := upstream.New(config.Config{Upstream: origin.URL, SiteURL: "https://coline.test", APIPrefix: "/api/v1"})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	ada := client.As(sandbox.AdaID, upstream.FixedToken(coline.IssueToken(sandbox.Ada)))
	keys, err := secret.NewKeyring("a key for this test")
	if err != nil {
		t.Fatal(err)
	}
	runner := &toolkit.Runner{Keys: keys, Store: valkeytest.Open(t, valkeytest.URL(t)), Log: zap.NewNop(), Gate: inflight.NewGate(100)}
	run := func(tool *toolkit.Tool, scopes scope.Set, input any) string {
		arguments, _ := json.Marshal(input)
		result, failure := runner.Run(t.Context(), tool, toolkit.Caller{Coline: ada, Scopes: scopes}, arguments)
		if failure != nil && strings.Contains(failure.Message, "needs the scope") != failure.NeedsScope {
			t.Errorf("%q has the status %d", failure.Message, failure.Status())
		}
		if failure != nil {
			return failure.Message
		}
		text, _ := json.Marshal(result)
		return string(text)
	}
	for id, needed := range map[string]scope.Set{
		"file:acme:" + sandbox.LaunchPlanDoc:                            scope.FilesRead,
		"task:acme:" + sandbox.AnnouncementTask:                         scope.TaskboardsRead,
		"message:acme:" + sandbox.ThreadRootMessage:                     scope.MessagesRead,
		"mail:acme:" + sandbox.RenewalThread + ":" + sandbox.AdaMailbox: scope.MailRead,
	} {
		kind, _, _ := strings.Cut(id, ":")
		everything := searchInput{Query: "the", Workspace: sandbox.Acme, Limit: 50}
		with, without := scope.WorkspaceRead|needed, scope.Workspace&^needed
		if got := run(searchItems, with, everything) + run(fetchItem, with, fetchInput{ID: id}); strings.Count(got, `"id":"`+id+`"`) != 2 {
			t.Errorf("%s should be found and opened with %s: %s", id, needed, got)
		}
		if got := run(searchItems, without, everything); strings.Contains(got, `"id":"`+kind) || !strings.Contains(got, needed.String()) {
			t.Errorf("search without %s gave %s", needed, got)
		}
		for _, got := range []string{
			run(fetchItem, without, fetchInput{ID: id}),
			run(fetchItem, without, fetchInput{ID: "other:acme:1:email"}),
			run(fetchItem, without, fetchInput{ID: "doc:acme:" + strings.Split(id, ":")[2], Cursor: "1.x." + id}),
			run(searchItems, without, searchInput{Query: "the", Types: []itemKind{itemKind(kind)}}),
		} {
			if !strings.Contains(got, "needs the scope "+needed.String()) {
				t.Errorf("without %s: %s", needed, got)
			}
		}
	}
}

func FuzzItemIDsAndCursors(f *testing.F) {
	f.Add("acme", "mail_thread", "a:b%3A/+ é.", "x:y")
	f.Add("a:b", "doc", "task:acme:1:2", "")
	f.Add("acme", "", "", "5.proof.other:acme::unknown")
	f.Add("acme", "file", "1", "eyJzIjoiIiwidyI6W3t9XX0")
	f.Fuzz(func(t *testing.T, workspace, kind, id, other string) {
		ref := refToHit("w"+workspace, upstream.SearchHit{Kind: upstream.SourceKind(kind), SourceID: id, AccountID: other})
		if parsed, ok := parseItemRef(ref.String()); !ok || parsed != ref {
			t.Errorf("%#v came back as %#v", ref, parsed)
		}
		if parsed, ok := parseItemRef(id); ok {
			if again, _ := parseItemRef(parsed.String()); again != parsed {
				t.Errorf("%#v came back as %#v", parsed, again)
			}
		}
		if cursor, err := parseTextCursor(other, ref); err == nil && other != "" {
			if part, _, err := cursor.page("some text to page", ref); err == nil {
				t.Errorf("the made-up cursor %q gave %q", other, part)
			}
		}
		var progress searchProgress
		if progress.resume(other) == nil && len(progress.take(1)) != 1 {
			t.Errorf("the cursor %q leads nowhere", other)
		}
	})
}

func TestPagesOfTextFitTogether(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(3, 4)), []rune("a\né✓😀")
	ref := itemRef{kind: noteItem, workspace: "a.b", id: "c.d"}
	for _, length := range []int{0, 1, textPageSize - 1, textPageSize, textPageSize + 1, 3 * textPageSize, 3*textPageSize + 7} {
		runes := make([]rune, length)
		for i := range runes {
			runes[i] = letters[random.IntN(len(letters))]
		}
		var parts []string
		for next := ""; parts == nil || next != ""; {
			cursor, err := parseTextCursor(next, ref)
			var part string
			if err == nil {
				part, next, err = cursor.page(string(runes), ref)
			}
			if err != nil || !utf8.ValidString(part) {
				t.Fatalf("length %d, page %d: %v", length, len(parts), err)
			}
			parts = append(parts, part)
		}
		tooLong := slices.ContainsFunc(parts, func(part string) bool { return !fitsOnePage(part) || utf8.RuneCountInString(part) > textPageSize })
		tooShort := len(parts) > 1 && fitsOnePage(parts[0]+string([]rune(parts[1])[:1]))
		if strings.Join(parts, "") != string(runes) || tooLong || tooShort || fitsOnePage(string(runes)) != (len(parts) == 1) {
			t.Errorf("length %d came in %d pages, or changed", length, len(parts))
		}
	}
}
