package doctor

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/valkey-io/valkey-go"
)

func (e *examination) checkValkey(ctx context.Context) []Check {
	const id = "valkey.connection"
	client, err := e.valkey.Client(ctx)
	if err == nil {
		// The script does nothing, but needs the rights to keys that a real one does.
		_, err = e.valkey.Do(ctx, func(b valkey.Builder) valkey.Completed {
			return b.Eval().Script("return 1").Numkeys(1).Key(e.valkey.Key("doctor", "probe")).Build()
		})
	}
	if err != nil {
		return []Check{found(id, fault, err.Error()).
			advising("Check the valkey URL, and that its user may run scripts on the keys " + e.Config.KeyPrefix + ":*.")}
	}
	checks := []Check{found(id, passed, "reachable ("+string(client.Mode())+")"), e.checkCommands(ctx, client)}
	nodes := client.Nodes()
	for _, address := range slices.Sorted(maps.Keys(nodes)) {
		for _, check := range checkNode(ctx, nodes[address], client.Mode() == valkey.ClientModeCluster) {
			check.Node = address
			checks = append(checks, check)
		}
	}
	return checks
}

// takesCommands reports whether the checks show a Valkey that the gateway can work with.
func takesCommands(checks []Check) bool {
	return slices.ContainsFunc(checks, func(c Check) bool { return c.ID == commandsCheck && c.Status != fault })
}

func checkNode(ctx context.Context, node valkey.Client, inCluster bool) []Check {
	if err := node.Do(ctx, node.B().Ping().Build()).Error(); err != nil {
		return []Check{found("valkey.node", fault, err.Error()).advising("Start the node, or let this machine reach the address that it announces.")}
	}
	facts := factsOf(ctx, node)
	checks := []Check{checkPersistence(facts), checkEviction(facts)}
	if facts["role"] == "slave" && !inCluster {
		checks = append(checks, found("valkey.node", fault, "it is a replica, which takes no writes").advising("Point the valkey URL at the primary, or at Sentinel."))
	}
	return checks
}

// factsOf asks both INFO and CONFIG, since a managed Valkey may refuse either. Names are INFO's.
func factsOf(ctx context.Context, node valkey.Client) map[string]string {
	facts := map[string]string{}
	info, _ := node.Do(ctx, node.B().Info().Build()).ToString()
	for line := range strings.Lines(info) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		facts[name] = value
	}
	for setting, name := range map[string]string{
		"appendonly": "aof_enabled", "appendfsync": "appendfsync", "maxmemory": "maxmemory", "maxmemory-policy": "maxmemory_policy",
	} {
		if values, _ := node.Do(ctx, node.B().ConfigGet().Parameter(setting).Build()).AsStrMap(); values[setting] != "" {
			facts[name] = values[setting]
		}
	}
	return facts
}

func checkPersistence(facts map[string]string) Check {
	const id, wanted = "valkey.persistence", "appendonly yes and appendfsync always"
	switch appends, syncs := facts["aof_enabled"], facts["appendfsync"]; {
	case appends == "":
		return found(id, unchecked, "Valkey does not say").advising("In your provider's settings, look for " + wanted + ".")
	case appends == "0" || appends == "no":
		return found(id, fault, "appendonly is off, so a restart loses sign-ins and events").advising("Set " + wanted + ".")
	case syncs == "":
		return found(id, unchecked, "appendonly is on, but Valkey does not say how often it syncs").advising("In your provider's settings, look for appendfsync always.")
	case syncs != "always":
		return found(id, warning, "appendfsync is "+syncs+", so a power cut can sign people out").advising("Set appendfsync always.")
	}
	return found(id, passed, wanted)
}

func checkEviction(facts map[string]string) Check {
	const id, wanted = "valkey.eviction", "maxmemory-policy noeviction"
	switch policy := facts["maxmemory_policy"]; {
	case policy == "":
		return found(id, unchecked, "Valkey does not say").advising("In your provider's settings, look for " + wanted + ".")
	case policy == "noeviction":
		return found(id, passed, wanted)
	case facts["maxmemory"] == "0":
		return found(id, warning, policy+" will drop sign-ins if maxmemory is ever set").advising("Set " + wanted + ".")
	default: // sign-ins have an expiry, so the volatile policies take them too
		return found(id, fault, policy+" drops sign-ins when memory is full").advising("Set " + wanted + ".")
	}
}
