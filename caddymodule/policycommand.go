package caddymodule

import (
	"errors"
	"net/http"
	"strings"

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/caddymodule/admin"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/policy/approval"
	"github.com/colineapp/coline-gateway/mcpadapter/catalog"
)

func policyCommand() *cobra.Command {
	command := adminCommand("policy", "Prints what a caller may do, and by which rule",
		http.MethodGet, admin.PolicyPath, new(admin.Permissions), "client", "person", "workspace")
	command.Long = `Prints what the policy lets a caller do, and by which rule. It reads the
configuration, so name the client, person and workspace as the rules do.
With --address it asks the running gateway, which also knows the imported
operations, and the other names of a connected client or person.`
	command.Flags().StringSlice("envfile", nil, "Environment file(s) to load")
	askGateway := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		flags := caddycmd.Flags{FlagSet: command.Flags()}
		if flags.Changed("address") {
			return askGateway(command, args)
		}
		answer, err := explainConfiguration(flags)
		if err != nil {
			return err
		}
		return printAnswer(command, answer)
	}
	return command
}

func explainConfiguration(flags caddycmd.Flags) (answer admin.Permissions, err error) {
	named := map[string]string{}
	for _, name := range []string{"client", "person", "workspace"} {
		values, _ := flags.GetStringArray(name) // adminCommand has defined it
		if named[name] = strings.TrimSpace(strings.Join(values, "")); flags.Changed(name) && (len(values) != 1 || named[name] == "") {
			return answer, errors.New("--" + name + " takes one name")
		}
	}
	cfg, _, err := loadConfiguration(flags)
	if err != nil {
		return answer, err
	}
	rules, err := policy.New(cfg.Policy, catalog.BuiltIn(), &approval.Store{})
	if err != nil {
		return answer, err
	}
	tools := catalog.New(catalog.Options{Config: cfg, Policy: rules, Log: zap.NewNop()})
	defer tools.Close()
	return admin.ExplainPolicy(rules, tools, admin.IdentityOf(named["client"], named["person"]), named["workspace"]), nil
}
