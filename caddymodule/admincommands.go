package caddymodule

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/caddymodule/admin"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/policy/approval"
	"github.com/colineapp/coline-gateway/mcpadapter/catalog"
)

// parameterFlags are passed on as they were typed, so that the API alone judges them.
var parameterFlags = map[string]struct {
	usage    string
	isSwitch bool
}{
	"person":       {usage: "The person's `email` or Coline user id"},
	"client":       {usage: "The client's `id`"},
	"workspace":    {usage: "The workspace's `slug`"},
	"subscription": {usage: "The subscription's `id` (required)"},
	"limit":        {usage: fmt.Sprintf("Most `rows` to show, up to %d (default %d)", admin.MaxLimit, admin.DefaultLimit)},
	"all":          {usage: "End everyone's connections", isSwitch: true},
	"failing":      {usage: "Only those whose deliveries fail or whose watch is degraded", isSwitch: true},
}

func adminCommands() []*cobra.Command {
	return []*cobra.Command{
		adminCommand("connections", "Lists the clients that people have connected", http.MethodGet, admin.ConnectionsPath, new(admin.Connections)),
		adminCommand("subscriptions", "Lists event subscriptions and how they are doing", http.MethodGet, admin.SubscriptionsPath, new(admin.Subscriptions)),
		adminCommand("deliveries", "Lists the deliveries that wait for one subscription", http.MethodGet, admin.DeliveriesPath, new(admin.Deliveries)),
		disconnectCommand(), policyCommand(),
	}
}

func disconnectCommand() *cobra.Command {
	var ended admin.Ended
	command := adminCommand("disconnect", "Ends a person's, a client's or all connections", http.MethodDelete, admin.ConnectionsPath, &ended)
	command.PostRunE = func(*cobra.Command, []string) error {
		// A misspelt id must not pass for a person who was locked out.
		if everyone, _ := command.Flags().GetBool("all"); ended.Connections == 0 && !everyone {
			return errors.New("no connection matches; check the id against caddy coline connections")
		}
		return nil
	}
	return command
}

func policyCommand() *cobra.Command {
	command := adminCommand("policy", "Prints what a caller may do, and by which rule", http.MethodGet, admin.PolicyPath, new(admin.Permissions))
	command.Long = `Prints what the policy lets a caller do, and by which rule. It reads the
configuration, so name the client, person and workspace as the rules do.
With --address it asks the running gateway, which also knows the imported
operations, and the other names of a connected client or person.`
	command.Flags().StringSlice("envfile", nil, "Environment file(s) to load")
	askGateway := command.RunE
	command.RunE = func(_ *cobra.Command, args []string) error {
		if command.Flags().Changed("address") {
			return askGateway(command, args)
		}
		cfg, _, err := loadConfiguration(caddycmd.Flags{FlagSet: command.Flags()})
		if err != nil {
			return err
		}
		rules, err := policy.New(cfg.Policy, catalog.BuiltIn(), &approval.Store{})
		if err != nil {
			return err
		}
		tools := catalog.New(catalog.Options{Config: cfg, Policy: rules, Log: zap.NewNop()})
		defer tools.Close()
		answer, err := admin.API{Policy: rules, Catalog: tools}.ExplainRules(queryOf(command))
		if err != nil {
			return err
		}
		return printAnswer(command, answer)
	}
	return command
}

// adminCommand makes a command that sends one request, and decodes the reply into answer.
func adminCommand(name, short, method, path string, answer admin.Answer) *cobra.Command {
	command := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs}
	flags := command.Flags()
	addCommonFlags(command, "Configuration file that gives the admin address")
	flags.String("address", "", "Address of the administration listener, if different from config")
	for _, parameter := range admin.Parameters(method, path) {
		if flag := parameterFlags[parameter]; flag.isSwitch {
			flags.Bool(parameter, false, flag.usage)
		} else {
			flags.StringArray(parameter, nil, flag.usage)
		}
	}
	command.RunE = func(*cobra.Command, []string) error {
		if err := askAdmin(caddycmd.Flags{FlagSet: flags}, method, path+"?"+queryOf(command), answer); err != nil {
			return err
		}
		return printAnswer(command, answer)
	}
	return command
}

// queryOf encodes the parameters that a command was given.
func queryOf(command *cobra.Command) string {
	query, flags := url.Values{}, command.Flags()
	for name, parameter := range parameterFlags {
		switch flag := flags.Lookup(name); {
		case !flags.Changed(name):
		case parameter.isSwitch:
			query.Set(name, flag.Value.String())
		default:
			query[name] = flag.Value.(interface{ GetSlice() []string }).GetSlice()
		}
	}
	return query.Encode()
}

func askAdmin(flags caddycmd.Flags, method, target string, answer admin.Answer) error {
	address, err := adminAddress(flags)
	if err != nil {
		return err
	}
	response, err := caddycmd.AdminAPIRequest(address, method, target, http.Header{refusalHeader: {"wanted"}}, nil)
	if err != nil {
		return fmt.Errorf("asking Caddy's admin API at %s, from --address or --config: %w", address, err)
	}
	defer func() { _ = response.Body.Close() }()
	if refusal := response.Header.Get(refusalHeader); refusal != "" {
		return errors.New(refusal)
	}
	return json.UnmarshalRead(response.Body, answer)
}

// adminAddress looks where caddy reload does, at a Caddyfile in the current folder too.
func adminAddress(flags caddycmd.Flags) (string, error) {
	if address := flags.String("address"); address != "" {
		return address, nil
	}
	loaded, file, _, err := caddycmd.LoadConfig(flags.String("config"), flags.String("adapter"))
	if err != nil {
		return "", err
	}
	return caddycmd.DetermineAdminAPIAddress("", loaded, file, flags.String("adapter"))
}
