package upstream

import (
	"reflect"
	"testing"

	"github.com/colineapp/coline-gateway/internal/fastjson/fastjsontest"
)

func TestBothJSONLibrariesAgreeOnEveryRoute(t *testing.T) {
	for _, c := range contracts {
		if c.reply != nil {
			for _, text := range fastjsontest.EncodeAlike(t, c.reply) {
				fastjsontest.DecodeAlike(t, c.reply, text)
			}
		}
		if c.body != nil {
			fastjsontest.EncodeAlike(t, c.body)
		}
	}
}

func FuzzBothJSONLibrariesDecodeAlike(f *testing.F) {
	f.Add([]byte(`{"tasks":[{"id":"a","ID":"b","title":"\ud83d é","status":{"name":"x"},"labels":["l"],"taskNumber":1,"other":[1e3,{}]}]}`))
	f.Add([]byte(`{"messages":[{"content":[{"type":"text","text":"a"},3],"createdAt":"2027-01-02T09:00:00.000Z"}],"rows":[{"cells":{"a":"1"}}]}`))
	f.Fuzz(func(t *testing.T, reply []byte) {
		for _, route := range []*Route{routeTasks, routeChannelMessages, routeSheetRows, routeDoc, routeEvents} {
			fastjsontest.DecodeAlike(t, contracts[route].reply, reply)
		}
		fastjsontest.DecodeAlike(t, reflect.TypeFor[storedNode](), reply)
	})
}
