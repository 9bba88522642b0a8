package caddymodule

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/caddyserver/caddy/v2/caddyconfig"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"
	"github.com/caddyserver/caddy/v2/caddyconfig/httpcaddyfile"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
)

func init() {
	httpcaddyfile.RegisterGlobalOption(appName, parseApp)
	registerDirective("coline_mcp", func() caddyhttp.MiddlewareHandler { return new(MCP) })
	registerDirective("coline_agent_api", func() caddyhttp.MiddlewareHandler { return new(AgentAPI) })
	registerDirective("coline_webmcp", func() caddyhttp.MiddlewareHandler { return new(WebMCP) })
	registerDirective("coline_hints", func() caddyhttp.MiddlewareHandler { return new(Hints) })
}

// registerDirective adds a directive that takes no arguments. It is ordered before invoke, because
// any later a site's handle block would answer first.
func registerDirective(name string, handler func() caddyhttp.MiddlewareHandler) {
	httpcaddyfile.RegisterHandlerDirective(name, func(h httpcaddyfile.Helper) (caddyhttp.MiddlewareHandler, error) {
		h.Next()
		if h.NextArg() || h.NextBlock(0) {
			return nil, h.Errf("%s takes no settings; put them in the coline { … } block of the global options", name)
		}
		return handler(), nil
	})
	httpcaddyfile.RegisterDirectiveOrder(name, httpcaddyfile.Before, "invoke")
}

func parseApp(d *caddyfile.Dispenser, earlier any) (any, error) {
	if earlier != nil {
		d.Next()
		return nil, d.Err("there are two coline blocks; merge them into one")
	}
	app := new(App)
	if err := app.UnmarshalCaddyfile(d); err != nil {
		return nil, err
	}
	return httpcaddyfile.App{Name: appName, Value: caddyconfig.JSON(app, nil)}, nil
}

// UnmarshalCaddyfile reads the global option. Syntax:
//
//	coline {
//		public_url           <origin>
//		site_url             <origin>
//		upstream             <origin>
//		api_prefix           <path>
//		client_id            <id>
//		client_secret        <secret>
//		extra_scopes         <scope...>
//		secret_key           <key>
//		previous_secret_keys <key...>
//		valkey               <url>
//		key_prefix           <prefix>
//		deadline             <duration>
//		valkey_options {
//			ca_file|cert_file|key_file          <path>
//			sentinel_username|sentinel_password <text>
//		}
//		limits {
//			reads|writes|messages|address|in_flight <count>
//		}
//		allowed_origins <origin...>
//		allow_clients   <rule...>
//		block_clients   <rule...>
//		outbound {
//			allow_ranges <cidr...>
//			ca_file      <path>
//		}
//		route <name> <method> <path>
//		link  <kind> <pattern>
//		events|policy|catalog|agent_api|webmcp { … }
//	}
func (a *App) UnmarshalCaddyfile(d *caddyfile.Dispenser) error {
	d.Next()
	return block{
		"public_url":           text(&a.PublicURL),
		"site_url":             text(&a.SiteURL),
		"upstream":             text(&a.Upstream),
		"api_prefix":           text(&a.APIPrefix),
		"client_id":            text(&a.ClientID),
		"client_secret":        text(&a.ClientSecret),
		"extra_scopes":         list(&a.ExtraScopes),
		"secret_key":           text(&a.SecretKey),
		"previous_secret_keys": list(&a.PreviousSecretKeys),
		"valkey":               text(&a.Valkey),
		"key_prefix":           text(&a.KeyPrefix),
		"deadline":             duration(&a.Deadline),
		"valkey_options": block{
			"ca_file":           text(&a.ValkeyOptions.CAFile),
			"cert_file":         text(&a.ValkeyOptions.CertFile),
			"key_file":          text(&a.ValkeyOptions.KeyFile),
			"sentinel_username": text(&a.ValkeyOptions.SentinelUsername),
			"sentinel_password": text(&a.ValkeyOptions.SentinelPassword),
		}.parse,
		"limits": block{
			"reads":     count(&a.Limits.Reads),
			"writes":    count(&a.Limits.Writes),
			"messages":  count(&a.Limits.Messages),
			"address":   count(&a.Limits.Address),
			"in_flight": count(&a.Limits.InFlight),
		}.parse,
		"allowed_origins": list(&a.AllowedOrigins),
		"allow_clients":   list(&a.AllowClients),
		"block_clients":   list(&a.BlockClients),
		"outbound": block{
			"allow_ranges": list(&a.Outbound.AllowRanges),
			"ca_file":      text(&a.Outbound.CAFile),
		}.parse,
		"route":     override(&a.Routes, "<name> <method> <path>"),
		"link":      override(&a.Links, "<kind> <pattern>"),
		"events":    eventSettings(&a.Events).parse,
		"policy":    policySettings(&a.Policy).parse,
		"catalog":   catalogSettings(&a.Catalog).parse,
		"agent_api": agentAPISettings(&a.AgentAPI).parse,
		"webmcp":    webMCPSettings(&a.WebMCP).parse,
	}.parse(d)
}

// eventSettings reads:
//
//	events {
//		poll_interval      <duration>
//		background_reads   <count>
//		retry_schedule     <duration...>
//		app_webhook_secret <secret>
//	}
func eventSettings(c *config.Events) block {
	return block{
		"poll_interval":      duration(&c.PollInterval),
		"background_reads":   count(&c.BackgroundReads),
		"retry_schedule":     durations(&c.RetrySchedule),
		"app_webhook_secret": text(&c.AppWebhookSecret),
	}
}

// catalogSettings reads:
//
//	catalog {
//		openapi_url  <path>
//		openapi_file <path>
//		refresh      <duration>
//		allow_writes <operation...>
//		area         <operation> <area>
//	}
func catalogSettings(c *config.Catalog) block {
	return block{
		"openapi_url":  text(&c.OpenAPIURL),
		"openapi_file": text(&c.OpenAPIFile),
		"refresh":      duration(&c.Refresh),
		"allow_writes": list(&c.AllowWrites),
		"area":         override(&c.Areas, "<operation> <area>"),
	}
}

// agentAPISettings reads:
//
//	agent_api {
//		reads|posts|unknown_tokens <count>
//	}
func agentAPISettings(c *config.AgentAPI) block {
	return block{"reads": count(&c.Reads), "posts": count(&c.Posts), "unknown_tokens": count(&c.UnknownTokens)}
}

// webMCPSettings reads:
//
//	webmcp {
//		inject       on|off
//		origin_trial <token>
//		docs         <source...>
//		pricing      <source>
//		status       <source>
//	}
func webMCPSettings(c *config.WebMCP) block {
	return block{
		"inject": single(func(value string) error {
			if c.NoInject = strings.EqualFold(value, "off"); !c.NoInject && !strings.EqualFold(value, "on") {
				return fmt.Errorf("%q is neither on nor off", value)
			}
			return nil
		}),
		"origin_trial": text(&c.OriginTrial),
		"docs":         list(&c.Docs),
		"pricing":      text(&c.Pricing),
		"status":       text(&c.Status),
	}
}

// setting reads one line of a block, starting at its name.
type setting func(*caddyfile.Dispenser) error

type block map[string]setting

func (b block) parse(d *caddyfile.Dispenser) error {
	name, valid := d.Val(), slices.Sorted(maps.Keys(b))
	if d.CountRemainingArgs() > 0 {
		return d.Errf("%s takes a block in braces, with any of: %s", name, strings.Join(valid, ", "))
	}
	for nesting := d.Nesting(); d.NextBlock(nesting); {
		read := b[strings.ToLower(d.Val())]
		if read == nil {
			return d.Errf("%s has no setting %s.%s It has: %s", name, suggest.Quote(d.Val()), suggest.DidYouMean(d.Val(), valid), strings.Join(valid, ", "))
		}
		if err := read(d); err != nil {
			return err
		}
	}
	return nil
}

// single reads a setting that has one value and may be given once.
func single(set func(value string) error) setting {
	given := false
	return func(d *caddyfile.Dispenser) error {
		name := d.Val()
		values := d.RemainingArgs()
		switch {
		case given:
			return d.Errf("%s is set twice; keep one", name)
		case len(values) != 1:
			return d.Errf("%s takes one value and has %d; if it comes from a variable, check that the variable is set", name, len(values))
		}
		given = true
		if err := set(values[0]); err != nil {
			return d.Errf("%s: %v", name, err)
		}
		return nil
	}
}

func text(field *string) setting {
	return single(func(value string) error {
		*field = value
		return nil
	})
}

func duration(field *config.Duration) setting {
	return single(func(value string) error { return field.UnmarshalText([]byte(value)) })
}

func count(field *int) setting {
	return single(func(value string) (err error) {
		if *field, err = strconv.Atoi(value); err != nil || *field < 1 {
			return fmt.Errorf("%q is not a count; give a whole number of 1 or more, in digits alone", value)
		}
		return nil
	})
}

func list(field *[]string) setting {
	return func(d *caddyfile.Dispenser) error {
		name := d.Val()
		values := d.RemainingArgs()
		if len(values) == 0 {
			return d.Errf("%s takes one or more values; give some or remove the line", name)
		}
		*field = append(*field, values...)
		return nil
	}
}

func durations(field *[]config.Duration) setting {
	return func(d *caddyfile.Dispenser) error {
		name := d.Val()
		var written []string
		if err := list(&written)(d); err != nil {
			return err
		}
		for _, value := range written {
			var parsed config.Duration
			if err := parsed.UnmarshalText([]byte(value)); err != nil {
				return d.Errf("%s: %v", name, err)
			}
			*field = append(*field, parsed)
		}
		return nil
	}
}

func toolLimit(limits *map[string]int) setting {
	return func(d *caddyfile.Dispenser) error {
		if d.CountRemainingArgs() != 2 {
			return d.Err("write limit <tool> <calls a minute>")
		}
		d.NextArg()
		tool := d.Val()
		if _, given := (*limits)[tool]; given {
			return d.Errf("limit %s is set twice; keep one", tool)
		}
		if *limits == nil {
			*limits = map[string]int{}
		}
		var perMinute int
		err := count(&perMinute)(d)
		(*limits)[tool] = perMinute
		return err
	}
}

func override(field *map[string]string, syntax string) setting {
	return func(d *caddyfile.Dispenser) error {
		name := d.Val()
		values := d.RemainingArgs()
		if len(values) != len(strings.Fields(syntax)) {
			return d.Errf("write %s %s", name, syntax)
		}
		if *field == nil {
			*field = map[string]string{}
		}
		key := strings.ToLower(values[0])
		if _, given := (*field)[key]; given {
			return d.Errf("%s %s is set twice; keep one", name, key)
		}
		(*field)[key] = strings.Join(values[1:], " ")
		return nil
	}
}

var _ caddyfile.Unmarshaler = (*App)(nil)
