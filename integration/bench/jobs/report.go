package jobs

import (
	"fmt"
	"strings"
	"time"
)

// maxRoundTrips is the target for one warm call.
const maxRoundTrips = 5

// Table gives each job's costs in Markdown, with the totals of each group.
func Table(results []Result) string {
	var out strings.Builder
	out.WriteString("| Job | Calls | Requests | Chain | Tokens | ms | Baseline's calls | Requests | Chain | Tokens | ms |\n|---" + strings.Repeat("|--:", 10) + "|\n")
	for _, g := range groups(results) {
		for _, r := range append(g.results, total("**"+g.name+"**", g.results)) {
			fmt.Fprintf(&out, "| %s | %s | %s |\n", r.Name, r.Gateway.cells(), r.Baseline.cells())
		}
	}
	return out.String()
}

// Summary gives, for each group and for all, the figures that the targets are about.
func Summary(results []Result, latency time.Duration) string {
	var out strings.Builder
	fmt.Fprintf(&out, "| Share of the baseline's, cold / warm | Calls | Tokens | Requests | Jobs with a warm chain over %d in one call | Slowest warm call, in round trips |\n|---%s|\n",
		maxRoundTrips, strings.Repeat("|--:", 5))
	for _, g := range append(groups(results), group{"All jobs", results}) {
		sum := total(g.name, g.results)
		share := func(of func(Cost) int) string {
			return fmt.Sprintf("%.2f / %.2f", float64(of(sum.Gateway.Cold))/float64(of(sum.Baseline.Cold)), float64(of(sum.Gateway.Warm))/float64(of(sum.Baseline.Warm)))
		}
		fmt.Fprintf(&out, "| %s | %s | %s | %s | %d | %.1f |\n", g.name,
			share(func(c Cost) int { return c.Calls }), share(func(c Cost) int { return c.Tokens }), share(func(c Cost) int { return c.Requests }),
			len(where(g.results, func(r Result) bool { return r.Gateway.Warm.CallChain > maxRoundTrips })), float64(sum.Gateway.Warm.CallWall)/float64(latency))
	}
	return out.String()
}

type group struct {
	name    string
	results []Result
}

func groups(results []Result) []group {
	return []group{
		{"Tuned jobs", where(results, func(r Result) bool { return !r.HeldOut })},
		{"Held-out jobs", where(results, func(r Result) bool { return r.HeldOut })},
	}
}

func total(name string, results []Result) Result {
	sum := Result{Name: name}
	for _, r := range results {
		sum.Gateway.Cold.add(r.Gateway.Cold)
		sum.Gateway.Warm.add(r.Gateway.Warm)
		sum.Baseline.Cold.add(r.Baseline.Cold)
		sum.Baseline.Warm.add(r.Baseline.Warm)
	}
	return sum
}

func (c *Cost) add(more Cost) {
	*c = Cost{
		Calls: c.Calls + more.Calls, Requests: c.Requests + more.Requests, Tokens: c.Tokens + more.Tokens,
		Chain: c.Chain + more.Chain, CallChain: max(c.CallChain, more.CallChain), Wall: c.Wall + more.Wall, CallWall: max(c.CallWall, more.CallWall),
	}
}

// cells gives each figure cold and warm, or once where they are equal.
func (s Side) cells() string {
	both := func(cold, warm int) string {
		if cold == warm {
			return fmt.Sprint(cold)
		}
		return fmt.Sprint(cold, " / ", warm)
	}
	cold, warm := s.Cold, s.Warm
	return strings.Join([]string{
		both(cold.Calls, warm.Calls), both(cold.Requests, warm.Requests), both(cold.Chain, warm.Chain), both(cold.Tokens, warm.Tokens),
		both(int(cold.Wall.Milliseconds()), int(warm.Wall.Milliseconds())),
	}, " | ")
}
