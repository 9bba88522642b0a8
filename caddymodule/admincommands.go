package caddymodule

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/colineapp/coline-gateway/caddymodule/admin"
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

func connectionsCommand() *cobra.Command {
	return adminCommand("connections", "Lists the clients that people have connected",
		http.MethodGet, admin.ConnectionsPath, new(admin.Connections), "person", "client", "limit")
}

func disconnectCommand() *cobra.Command {
	var ended admin.Ended
	command := adminCommand("disconnect", "Ends a person's, a client's or all connections",
		http.MethodDelete, admin.ConnectionsPath, &ended, "person", "client", "all")
	command.PostRunE = func(*cobra.Command, []string) error {
		// A misspelt id must not pass for a person who was locked out.
		if everyone, _ := command.Flags().GetBool("all"); ended.Connections == 0 && !everyone {
			return errors.New("no connection matches; check the id against caddy coline connections")
		}
		return nil
	}
	return command
}

func subscriptionsCommand() *cobra.Command {
	return adminCommand("subscriptions", "Lists event subscriptions and how they are doing",
		http.MethodGet, admin.SubscriptionsPath, new(admin.Subscriptions), "person", "client", "failing", "limit")
}

func deliveriesCommand() *cobra.Command {
	return adminCommand("deliveries", "Lists the deliveries that wait for one subscription",
		http.MethodGet, admin.DeliveriesPath, new(admin.Deliveries), "subscription", "limit")
}

// adminCommand makes a command that sends one request, and decodes the reply into answer.
func adminCommand(name, short, method, path string, answer admin.Answer, parameters ...string) *cobra.Command {
	command := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs}
	flags := caddycmd.Flags{FlagSet: command.Flags()}
	addCommonFlags(command, "Configuration file that gives the admin address")
	flags.FlagSet.String("address", "", "Address of the administration listener, if different from config")
	for _, parameter := range parameters {
		if flag := parameterFlags[parameter]; flag.isSwitch {
			flags.FlagSet.Bool(parameter, false, flag.usage)
		} else {
			flags.StringArray(parameter, nil, flag.usage)
		}
	}
	command.RunE = func(*cobra.Command, []string) error {
		query := url.Values{}
		for _, parameter := range parameters {
			flag := flags.Lookup(parameter)
			if list, ok := flag.Value.(interface{ GetSlice() []string }); ok {
				query[parameter] = list.GetSlice()
			} else if flag.Changed {
				query.Set(parameter, flag.Value.String())
			}
		}
		if err := askAdmin(flags, method, path+"?"+query.Encode(), answer); err != nil {
			return err
		}
		return printAnswer(command, answer)
	}
	return command
}

func askAdmin(flags caddycmd.Flags, method, target string, answer admin.Answer) error {
	address, err := adminAddress(flags)
	if err != nil {
		return err
	}
	response, err := caddycmd.AdminAPIRequest(address, method, target, nil, nil)
	if err != nil {
		// Caddy's error ends with the body of a refusal.
		var refusal struct {
			Message string `json:"error"`
		}
		if _, body, _ := strings.Cut(err.Error(), "{"); json.Unmarshal([]byte("{"+body), &refusal) == nil && refusal.Message != "" {
			return errors.New(refusal.Message)
		}
		return fmt.Errorf("asking Caddy's admin API at %s, from --address or --config: %w", address, err)
	}
	defer func() { _ = response.Body.Close() }()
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
