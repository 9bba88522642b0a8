package upstream

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/config"
)

func TestAnImportedRouteCouldDoOnlyWhatItsPathAllows(t *testing.T) {
	for _, c := range []struct {
		route         string
		could, cannot []Operation
	}{
		{"POST /taskboards/{b}/tasks/batch-delete", []Operation{Delete.On(KindTask)}, []Operation{Create.On(KindTask), Update.On(KindTask)}},
		{"POST /taskboards/{b}/tasks/batch-update", []Operation{Update.On(KindTask)}, []Operation{Create.On(KindTask), Delete.On(KindTask)}},
		{"POST /taskboards/{b}/tasks/{t}/archive", []Operation{Delete.On(KindTask), Update.On(KindTask)}, []Operation{Get.On(KindTask), Send.On(KindMail)}},
		{"DELETE /taskboards/{b}", []Operation{Delete.On(KindTask)}, []Operation{Delete.On(KindDoc)}},
		{"GET /tasks", []Operation{List.On(KindTask), Get.On(KindTask)}, []Operation{Create.On(KindTask)}},
		{"GET /calendar/agenda", []Operation{List.On(KindEvent), Get.On(KindEvent)}, []Operation{Create.On(KindEvent)}},
		{"DELETE /mail/threads/{t}", []Operation{Update.On(KindMail)}, []Operation{List.On(KindMail)}},
		{"POST /mail/drafts/{d}/send", []Operation{Send.On(KindMail)}, []Operation{Send.On(KindMessage)}},
		{"GET /channels/{c}/pins", []Operation{Get.On(KindMessage)}, []Operation{Get.On(KindMail)}},
		{"POST /dms", []Operation{Send.On(KindMessage)}, []Operation{Send.On(KindMail)}},
		{"PATCH /notes/{n}", []Operation{Update.On(KindNote)}, []Operation{Create.On(KindNote)}},
		{"GET /files/{f}/download", []Operation{Get.On(KindDoc), Get.On(KindSheet)}, []Operation{Get.On(KindTask)}},
		// The area of these is not certain.
		{route: "GET /inbox"}, {route: "POST /bulk"}, {route: "DELETE /folders/{f}"}, {route: "GET /taskboards/{b}/tasks/{t}/messages"},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		route, err := Import("api_x", method, "/api/v1/workspaces/{slug}"+path, method != http.MethodGet)
		possible := route.Possible(route.Mutates)
		isPossible := func(op Operation) bool { return slices.Contains(possible, op) }
		if err != nil || (route.Area == "") != (c.could == nil) || slices.ContainsFunc(c.cannot, isPossible) ||
			len(slices.DeleteFunc(c.could, isPossible)) > 0 {
			t.Errorf("%s could %v (%v)", c.route, possible, err)
		}
	}
}

func TestARequestNamesTheItemsThatItChanges(t *testing.T) {
	batch, _ := Import("api_x", http.MethodPost, "/workspaces/{slug}/taskboards/{board}/tasks/batch-update", true)
	for want, r := range map[string]Request{
		"w b []":      routeCreateTask.at("w", "b").public(),
		"w b [t]":     routeAddTaskRelation.at("w", "b", "t").public(),
		"w  [e]":      routeRespondToEvent.at("w", "e").public(),
		"w  [m]":      routeAddReaction.at("w", "m", "👍").public(),
		"w b [t1 t2]": {Route: batch, IDs: []string{"w", "b"}, Body: jsontext.Value(`{"tasks":[{"taskId":"t1"},{"taskId":"t2"},7]}`)},
	} {
		if got := fmt.Sprint(r.Workspace(), " ", r.ID(KindBoard), " ", r.ItemIDs()); got != want {
			t.Errorf("%s: got %s, want %s", r.Route.Path, got, want)
		}
	}
}

func TestEveryPublishedWriteIsMatchedByItsOwnPath(t *testing.T) {
	client, err := New(config.Config{Upstream: "https://coline.test", SiteURL: "https://coline.test", APIPrefix: "/api/v1"})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	for _, route := range Routes() {
		ids := []string{"a b", "c%d", "é", "g"}[:len(route.parameters)]
		r, ok := client.MatchWrite(route.Method, client.endpointOf(route).path.fill(ids))
		if want := route.Mutates && route.Evidence == Published && route.Kind != KindSignIn; ok != want || ok && (r.Route != route || !slices.Equal(r.IDs, ids)) {
			t.Errorf("%s: matched %t, as %+v", route.Name, ok, r)
		}
	}
}
