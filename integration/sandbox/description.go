package sandbox

import (
	_ "embed"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// DescriptionPath serves, without a token, a small OpenAPI 3.1 description that stands for Coline's
// live one. Its operations are:
//
//   - getTaskboardTask, which the gateway defines itself;
//   - getOauthUserInfo and listWorkspaceAppSecrets, which must never become tools (the sandbox does
//     not serve the second);
//   - listTimeEntries (query taskId) and logTimeEntries (nested references, an array of objects and
//     a nullable field), which stand for routes newer than the gateway. They take the taskboards
//     scopes, and with [Options.PublishedOnly] are neither described nor served.
const DescriptionPath = apiPrefix + "/openapi/app-platform"

//go:embed description.json
var descriptionSource []byte

func (s *Server) describeAPI(*request) reply {
	var description struct {
		OpenAPI    string                `json:"openapi"`
		Info       jsontext.Value        `json:"info"`
		Servers    jsontext.Value        `json:"servers"`
		Paths      named[jsontext.Value] `json:"paths"`
		Components named[jsontext.Value] `json:"components"`
	}
	if err := json.Unmarshal(descriptionSource, &description); err != nil {
		return errInternal.reply()
	}
	if s.opts.PublishedOnly {
		delete(description.Paths, apiPrefix+"/workspaces/{workspaceSlug}/time-entries")
		delete(description.Components, "schemas") // only that path uses them
	}
	return jsonReply(http.StatusOK, description)
}
