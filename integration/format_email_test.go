package integration

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/caddymodule/admin"
	"github.com/colineapp/coline-gateway/integration/sandbox"
)

// It is not parallel, because the other test of the fixture needs the same addresses.
func TestAGrantStoredWithoutAnEmailIsKnownByIt(t *testing.T) {
	fixture, s := readFormatFixture(t, "testdata/format/v1.json"), newFormatStack(t)
	s.setClock(fixture.TakenAt.Add(90 * time.Second))
	fixture.load(t, s.client)

	listByEmail := func() {
		listed := httptest.NewRecorder()
		must(t, s.gateway.Load().ServeAdmin(listed, httptest.NewRequest(http.MethodGet, admin.ConnectionsPath+"?person="+sandbox.Ada, nil)))
		contains(t, listed.Body.String(), sandbox.AdaID, fixture.Held.Client)
	}
	equal(t, "times that Coline is asked", s.tap.during(listByEmail).countWith("/userinfo"), 1)
	equal(t, "times that it is asked again", s.tap.during(listByEmail).countWith("/userinfo"), 0)

	tools := s.rpc(fixture.Held.AccessToken, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).Body
	contains(t, tools, `"name":"create_doc"`)
	lacks(t, tools, `"name":"create_note"`)
}
