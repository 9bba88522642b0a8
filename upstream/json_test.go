package upstream

import (
	"reflect"
	"testing"

	"github.com/colineapp/coline-gateway/internal/fastjson/fastjsontest"
)

// replyTypes are all that a route's replies are decoded into.
func replyTypes(route *Route) []reflect.Type {
	if route.reply == nil {
		return nil
	}
	return append([]reflect.Type{route.reply}, route.narrow...)
}

func TestBothJSONLibrariesAgreeOnEveryRoute(t *testing.T) {
	for _, route := range Routes() {
		for _, written := range replyTypes(route) {
			for _, text := range fastjsontest.EncodeAlike(t, written) {
				for _, read := range replyTypes(route) {
					fastjsontest.DecodeAlike(t, read, text)
				}
			}
		}
		if route.body != nil {
			fastjsontest.EncodeAlike(t, route.body)
		}
	}
}

func FuzzBothJSONLibrariesDecodeAlike(f *testing.F) {
	f.Add([]byte(`{"tasks":[{"id":"a","ID":"b","title":"\ud83d é","status":{"name":"x"},"labels":["l"],"taskNumber":1,"other":[1e3,{}]}]}`))
	f.Add([]byte(`{"messages":[{"content":[{"type":"text","text":"a"},3],"createdAt":"2027-01-02T09:00:00.000Z"}],"rows":[{"cells":{"a":"1"}}]}`))
	f.Fuzz(func(t *testing.T, reply []byte) {
		for _, route := range []*Route{routeTasks.Route, routeChannelMessages.Route, routeSheetRows.Route, routeDoc.Route, routeEvents.Route} {
			for _, read := range replyTypes(route) {
				fastjsontest.DecodeAlike(t, read, reply)
			}
		}
		fastjsontest.DecodeAlike(t, reflect.TypeFor[any](), reply)
	})
}
