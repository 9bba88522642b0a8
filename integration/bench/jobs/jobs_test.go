package jobs

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

func TestRequestsAtOnceAreOneLinkOfAChain(t *testing.T) {
	var arrived sync.WaitGroup
	m := &meter{next: http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrived.Done(); arrived.Wait() })}
	request := func() { m.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil)) }
	for _, turn := range [][]func(){{request}, {request, request, request}, {request}} {
		arrived.Add(len(turn))
		together(turn...)
	}
	if requests, chain := m.read(); requests != 5 || chain != 3 {
		t.Errorf("got %d requests in a chain of %d, want 5 and 3", requests, chain)
	}
}

func TestOnlyTheWholeAnswerPasses(t *testing.T) {
	for name, c := range map[string]struct {
		got, want []string
		passes    bool
	}{
		"another order":  {[]string{"b", "a"}, []string{"a", "b"}, true},
		"a part":         {[]string{"a"}, []string{"a", "b"}, false},
		"too much":       {[]string{"a", "b"}, []string{"a"}, false},
		"nothing at all": {nil, nil, false},
	} {
		if err := sameFacts(c.got, c.want); (err == nil) != c.passes {
			t.Errorf("%s: got error %v", name, err)
		}
	}
}
