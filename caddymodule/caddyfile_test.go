package caddymodule

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"

	"github.com/colineapp/coline-gateway/config"
)

func TestEachKindOfSettingReachesItsField(t *testing.T) {
	var app App
	err := app.UnmarshalCaddyfile(caddyfile.NewTestDispenser(`coline {
		Public_URL https://mcp.example.com
		extra_scopes a b
		extra_scopes c
		deadline 1m
		route Get_Task GET /t/{id}
		link task /t
		valkey_options {
			ca_file ca.pem
		}
		limits {
			in_flight 7
		}
		events {
			retry_schedule 5s 1d
		}
		catalog {
			area listThings other
		}
		webmcp {
			inject OFF
		}
		policy {
			read_only
			limit send_mail 3
			for Person ada ben {
				hide mail.*
			}
		}
	}`))
	want := config.Config{
		PublicURL: "https://mcp.example.com", ExtraScopes: []string{"a", "b", "c"}, Deadline: config.Duration(time.Minute),
		Routes: map[string]string{"get_task": "GET /t/{id}"}, Links: map[string]string{"task": "/t"},
		ValkeyOptions: config.ValkeyOptions{CAFile: "ca.pem"}, Limits: config.Limits{InFlight: 7},
		Events:  config.Events{RetrySchedule: []config.Duration{config.Duration(5 * time.Second), config.Duration(24 * time.Hour)}},
		Catalog: config.Catalog{Areas: map[string]string{"listthings": "other"}}, WebMCP: config.WebMCP{NoInject: true},
		Policy: config.Policy{
			ReadOnly: true, Limits: map[string]int{"send_mail": 3},
			For: []config.PolicyFor{{People: []string{"ada", "ben"}, Rules: config.Rules{Hide: []string{"mail.*"}}}},
		},
	}
	if err != nil || !reflect.DeepEqual(app.Config, want) {
		t.Errorf("got %+v, %v\nwant %+v", app.Config, err, want)
	}
}

// The names follow from the JSON tags, so a renamed tag would break Caddyfiles too.
func TestEveryReleasedSettingIsKnown(t *testing.T) {
	for within, names := range map[string]string{
		"": "public_url site_url upstream api_prefix client_id client_secret extra_scopes secret_key previous_secret_keys valkey key_prefix " +
			"deadline allowed_origins allow_clients block_clients route link",
		"valkey_options": "ca_file cert_file key_file sentinel_username sentinel_password",
		"limits":         "reads writes messages address in_flight",
		"outbound":       "allow_ranges ca_file",
		"events":         "poll_interval background_reads retry_schedule app_webhook_secret",
		"policy":         "read_only hide allow require_approval limit for",
		"catalog":        "openapi_url openapi_file refresh allow_writes area",
		"agent_api":      "reads posts unknown_tokens",
		"webmcp":         "inject origin_trial docs pricing status",
	} {
		written := "nonsense"
		if within != "" {
			written = within + " {\nnonsense\n}"
		}
		err := new(App).UnmarshalCaddyfile(caddyfile.NewTestDispenser("coline {\n" + written + "\n}"))
		if err == nil {
			t.Fatalf("%s was accepted", written)
		}
		_, known, _ := strings.Cut(err.Error(), "It has:")
		for name := range strings.FieldsSeq(names) {
			if !strings.Contains(known, " "+name+",") {
				t.Errorf("%s %s is not among: %s", within, name, known)
			}
		}
	}
}

func TestAFaultyLineIsNamed(t *testing.T) {
	for written, want := range map[string]string{
		"policy {\nlimit a 1\nlimit A 2\n}": "limit a is set twice",
		"policy {\nlimit a\n}":              "write limit <tool> <count>",
		"policy {\nfor team a {\n}\n}":      `not "team"`,
		"policy {\nfor client a\n}":         "for client a has no rules",
		"events {\nretry_schedule 5s 1\n}":  `retry_schedule: "1" is not a duration`,
		"link task":                         "write link <kind> <pattern>",
		"extra_scopes":                      "takes one or more values",
	} {
		if err := new(App).UnmarshalCaddyfile(caddyfile.NewTestDispenser("coline {\n" + written + "\n}")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", written, err, want)
		}
	}
}
