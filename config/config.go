// Package config is the gateway's one configuration, with its defaults and validation.
package config

// Config is what an operator writes, in a Caddyfile or as JSON. [Config.Resolve] turns it into the
// configuration that the gateway runs on.
type Config struct {
	// The origin that MCP clients connect to. It is the OAuth issuer and the base of every URL
	// that the gateway prints. Required.
	PublicURL string `json:"public_url,omitempty"`

	// The origin that people's browsers reach Coline at, for sign-in and links. Required.
	SiteURL string `json:"site_url,omitempty"`

	// The origin that API calls go to. They carry the Host of site_url. Default: site_url.
	Upstream string `json:"upstream,omitempty"`

	// The path of Coline's REST API. Default: /api/v1.
	APIPrefix string `json:"api_prefix,omitempty"`

	// The gateway's OAuth client at Coline. Both are required.
	ClientID     string `json:"client_id,omitempty"`
	ClientSecret string `json:"client_secret,omitempty"`

	// Scopes to ask Coline for, beside those that its published routes use.
	ExtraScopes []string `json:"extra_scopes,omitempty"`

	// Seals the secrets that the gateway stores. At least 32 random characters. Required.
	SecretKey string `json:"secret_key,omitempty"`

	// Other keys that may open stored secrets, while secret_key is being replaced.
	PreviousSecretKeys []string `json:"previous_secret_keys,omitempty"`

	// The URL of Valkey, such as valkey://localhost:6379. Required.
	Valkey string `json:"valkey,omitempty"`

	// Certificates for Valkey, and the user at its Sentinels.
	ValkeyOptions ValkeyOptions `json:"valkey_options,omitzero"`

	// Begins every key in Valkey. Default: coline.
	KeyPrefix string `json:"key_prefix,omitempty"`

	// How long one request may take, reading its body and all calls to Coline included.
	// Default: 30s.
	Deadline Duration `json:"deadline,omitzero"`

	// How much one client may do for one person in a minute, and one address without a token.
	Limits Limits `json:"limits,omitzero"`

	// Browser origins that may call /mcp, beside public_url, site_url and loopback ones.
	// "*" allows all.
	AllowedOrigins []string `json:"allowed_origins,omitempty"`

	// If set, only these MCP clients may sign in. An entry is a client's metadata URL, a redirect
	// host (*.example.com covers subdomains), or an app's redirect scheme such as cursor://.
	AllowClients []string `json:"allow_clients,omitempty"`

	// MCP clients that may not sign in, written as in allow_clients. A block wins.
	BlockClients []string `json:"block_clients,omitempty"`

	// Where the gateway may fetch from when a client names the address.
	Outbound Outbound `json:"outbound,omitzero"`

	// Replaces the method and path of Coline routes, by route name: "GET /path/{parameter}".
	Routes map[string]string `json:"routes,omitempty"`

	// Replaces the patterns of links into Coline, by kind: "/{workspace}/tasks/{task_id}".
	Links map[string]string `json:"links,omitempty"`

	// How events are found and delivered.
	Events Events `json:"events,omitzero"`

	// Which tools may run, and which need the person's approval.
	Policy Policy `json:"policy,omitzero"`

	// What /agent offers beside the gateway's own tools.
	Catalog Catalog `json:"catalog,omitzero"`

	// Limits on outside agents.
	AgentAPI AgentAPI `json:"agent_api,omitzero"`

	// The tools that browsers get.
	WebMCP WebMCP `json:"webmcp,omitzero"`
}

// Limits are counts in a one-minute window. A principal is one client acting for one person.
type Limits struct {
	// Requests that read at Coline, per principal. Default: 150, which leaves events their 50 of the
	// 200 that Coline allows a person.
	Reads int `json:"reads,omitempty"`

	// Requests that Coline counts as writes, searches included, per principal. Default: 36, of its 40.
	Writes int `json:"writes,omitempty"`

	// MCP messages that do not reach Coline, such as tools/list, per principal. Default: 1200.
	Messages int `json:"messages,omitempty"`

	// Requests to endpoints that need no token, per address. Default: 3000.
	Address int `json:"address,omitempty"`

	// Not a count per minute: the calls that one replica runs at once. One principal may take a third
	// of them, and the Agent API has as many again. Default: 1024.
	InFlight int `json:"in_flight,omitempty"`
}

// Outbound widens the guard on URLs that clients supply, which by default reach only public
// addresses with a publicly trusted certificate.
type Outbound struct {
	// Private ranges that may be reached, such as 10.1.0.0/16.
	AllowRanges []string `json:"allow_ranges,omitempty"`

	// A PEM file of further certificate authorities to trust.
	CAFile string `json:"ca_file,omitempty"`
}
