package caddymodule

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/caddyserver/caddy/v2/caddyconfig"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"
	"github.com/caddyserver/caddy/v2/caddyconfig/httpcaddyfile"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
)

func init() {
	httpcaddyfile.RegisterGlobalOption(appName, parseApp)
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
//		events {
//			poll_interval      <duration>
//			background_reads   <count>
//			retry_schedule     <duration...>
//			app_webhook_secret <secret>
//		}
//		policy {
//			read_only
//			hide|allow|require_approval <name...>
//			limit <name> <count>
//			for client|workspace|person <who...> {
//				<any of the above>
//			}
//		}
//		catalog {
//			openapi_url|openapi_file <path>
//			refresh      <duration>
//			allow_writes <operation...>
//			area         <operation> <area>
//		}
//		agent_api {
//			reads|posts|unknown_tokens <count>
//		}
//		webmcp {
//			inject         on|off
//			origin_trial   <token>
//			docs           <source...>
//			pricing|status <source>
//		}
//	}
func (a *App) UnmarshalCaddyfile(d *caddyfile.Dispenser) error {
	d.Next()
	return blockOf(&a.Config).parse(d)
}

// entrySyntax is what follows each setting that adds one entry to a map.
var entrySyntax = map[string]string{"route": "<name> <method> <path>", "link": "<kind> <pattern>", "area": "<operation> <area>"}

// blockOf takes a pointer to a struct of package config. Each field is a setting under its JSON name, or under the
// singular of that if a line gives one entry of a map.
func blockOf(settings any) block {
	b := block{}
	for field, value := range reflect.ValueOf(settings).Elem().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch entry := strings.TrimSuffix(name, "s"); target := value.Addr().Interface().(type) {
		case *string:
			b[name] = single(target, verbatim)
		case *int:
			b[name] = single(target, parseCount)
		case *config.Duration:
			b[name] = single(target, parseDuration)
		case *[]string:
			b[name] = list(target, verbatim)
		case *[]config.Duration:
			b[name] = list(target, parseDuration)
		case *map[string]string:
			b[entry] = mapEntry(target, entrySyntax[entry], verbatim)
		case *map[string]int:
			b[entry] = mapEntry(target, "<tool> <count>", parseCount)
		case *bool:
			if positive, negated := strings.CutPrefix(name, "no_"); negated {
				b[positive] = single(target, parseOff)
			} else {
				b[name] = flag(target)
			}
		case *[]config.PolicyFor:
			b[name] = policyFor(target)
		default:
			b[name] = blockOf(target).parse
		}
	}
	return b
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
func single[T any](field *T, parse func(string) (T, error)) setting {
	given := false
	return func(d *caddyfile.Dispenser) (err error) {
		name, values := d.Val(), d.RemainingArgs()
		switch {
		case given:
			return d.Errf("%s is set twice; keep one", name)
		case len(values) != 1:
			return d.Errf("%s takes one value and has %d; if it comes from a variable, check that the variable is set", name, len(values))
		}
		given = true
		if *field, err = parse(values[0]); err != nil {
			return d.Errf("%s: %v", name, err)
		}
		return nil
	}
}

// list reads one or more values, and adds them to those of earlier lines.
func list[T any](field *[]T, parse func(string) (T, error)) setting {
	return func(d *caddyfile.Dispenser) error {
		name, values := d.Val(), d.RemainingArgs()
		if len(values) == 0 {
			return d.Errf("%s takes one or more values; give some or remove the line", name)
		}
		for _, value := range values {
			parsed, err := parse(value)
			if err != nil {
				return d.Errf("%s: %v", name, err)
			}
			*field = append(*field, parsed)
		}
		return nil
	}
}

// mapEntry reads a key, which may be given once, and the rest of the line as its value.
func mapEntry[T any](field *map[string]T, syntax string, parse func(string) (T, error)) setting {
	return func(d *caddyfile.Dispenser) (err error) {
		name, values := d.Val(), d.RemainingArgs()
		if len(values) != len(strings.Fields(syntax)) {
			return d.Errf("write %s %s", name, syntax)
		}
		if *field == nil {
			*field = map[string]T{}
		}
		key := strings.ToLower(values[0])
		if _, given := (*field)[key]; given {
			return d.Errf("%s %s is set twice; keep one", name, key)
		}
		if (*field)[key], err = parse(strings.Join(values[1:], " ")); err != nil {
			return d.Errf("%s %s: %v", name, key, err)
		}
		return nil
	}
}

func flag(set *bool) setting {
	return func(d *caddyfile.Dispenser) error {
		if *set = true; d.CountRemainingArgs() > 0 {
			return d.Errf("%s takes no value; remove the line to turn it off", d.Val())
		}
		return nil
	}
}

func policyFor(sections *[]config.PolicyFor) setting {
	return func(d *caddyfile.Dispenser) error {
		var section config.PolicyFor
		words := d.RemainingArgs()
		if len(words) < 2 {
			return d.Err("write for client, for workspace or for person, then one or more names, then rules in braces")
		}
		names := map[string]*[]string{"client": &section.Clients, "workspace": &section.Workspaces, "person": &section.People}[strings.ToLower(words[0])]
		if names == nil {
			return d.Errf("for takes client, workspace or person, not %q", words[0])
		}
		*names = words[1:]
		if err := blockOf(&section.Rules).parse(d); err != nil {
			return err
		}
		if reflect.ValueOf(section.Rules).IsZero() {
			return d.Errf("for %s has no rules; put them in braces, each on its own line", strings.Join(words, " "))
		}
		*sections = append(*sections, section)
		return nil
	}
}

func verbatim(value string) (string, error) {
	return value, nil
}

func parseCount(value string) (int, error) {
	if count, err := strconv.Atoi(value); err == nil && count > 0 {
		return count, nil
	}
	return 0, fmt.Errorf("%q is not a count; give a whole number of 1 or more, in digits alone", value)
}

func parseDuration(value string) (config.Duration, error) {
	var parsed config.Duration
	err := parsed.UnmarshalText([]byte(value))
	return parsed, err
}

func parseOff(value string) (bool, error) {
	if off := strings.EqualFold(value, "off"); off || strings.EqualFold(value, "on") {
		return off, nil
	}
	return false, fmt.Errorf("%q is neither on nor off", value)
}

var _ caddyfile.Unmarshaler = (*App)(nil)
