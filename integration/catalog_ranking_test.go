package integration

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

type rankingRequest struct {
	words, tool string
}

func rankingRequests(t testing.TB, name string) []rankingRequest {
	t.Helper()
	content, err := os.ReadFile("../mcpadapter/catalog/testdata/" + name)
	must(t, err)
	var requests []rankingRequest
	for line := range strings.Lines(string(content)) {
		if words, tool, ok := strings.Cut(strings.TrimSpace(line), " | "); ok {
			requests = append(requests, rankingRequest{words, tool})
		}
	}
	return requests
}

func TestPlainRequestsFindTheRightTool(t *testing.T) {
	t.Parallel()
	ada := catalogStack(t, setup{Settings: liveDescription + "allow_writes *\n}"}).connectAgent(sandbox.Ada)
	all := catalogNames(ada, inAcme.with("limit", 100))
	for file, least := range map[string]int{"requests.txt": 38, "held-out.txt": 20} {
		requests, first, inThree := rankingRequests(t, file), 0, 0
		for _, request := range requests {
			equal(t, request.tool+" exists", slices.Contains(all, request.tool), true)
			found := catalogNames(ada, inAcme.with("query", request.words, "limit", 100))
			switch place := slices.Index(found, request.tool); place {
			case 0:
				first++
				fallthrough
			case 1, 2:
				inThree++
			default:
				t.Logf("%q: %s is at %d, after %v", request.words, request.tool, place+1, found[:min(3, len(found))])
			}
		}
		t.Logf("%s, over %d tools: of %d, %d in the first three and %d first", file, len(all), len(requests), inThree, first)
		equal(t, file+" scores enough", inThree >= least, true)
	}
	for _, name := range all {
		equal(t, "the best match for its own name", result[catalogPage](ada, "search_tools", inAcme.with("query", name)).Tools[0].Name, name)
	}
	equal(t, "misspelt", result[catalogPage](ada, "search_tools", args{"query": "Orgnize MAIL"}).Tools[0].Name, "organize_mail_thread")
}
