package sandbox

import "net/http"

// listTabModels asks for no token, since Coline's OpenAPI file gives the route no security.
func listTabModels(*request) reply {
	return newReply(http.StatusOK, "application/json", []byte(`{"data":{"object":"list","data":[{`+
		`"id":"sample-tab","object":"model","created":1767225600,"owned_by":"sandbox","providerModelId":"sample-tab-1",`+
		`"pricing":{"inputPerMillionUsd":0.25,"outputPerMillionUsd":1},"capabilities":{"streaming":true,"surfaces":["notes"]}}]}}`))
}
