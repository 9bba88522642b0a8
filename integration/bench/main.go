// Command bench measures the gateway beside what a team would deploy instead, on loopback, and prints
// Markdown. It needs Linux and valkey-server. From the top of the checkout:
//
//	go run -C integration/bench .
//	go run -C integration/bench . -rounds 1 -duration 100ms -grants 1000    # only to see that it works
//	go run -C integration/bench . -stacks gateway -work tasks-100 -duration 5s -profile /tmp/cpu.prof
//	go run -C integration/bench . -jobs large,huge                          # everyday jobs instead of CPU
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

// maxRun ends a run before its access tokens expire.
const maxRun = 55 * time.Minute

type options struct {
	stacks, work            []string
	rounds, clients, grants int
	duration                time.Duration
	profile                 string
	jobs                    []sandbox.Size
	latency                 time.Duration
	persist                 bool
}

func main() {
	log.SetFlags(0)
	report, err := run(parseFlags())
	if err != nil {
		log.Fatal("bench: ", err)
	}
	fmt.Print(report)
}

func parseFlags() options {
	var o options
	choiceFlag(&o.stacks, "stacks", allStacks)
	choiceFlag(&o.work, "work", allWork)
	flag.IntVar(&o.rounds, "rounds", 3, "times that everything is measured")
	flag.DurationVar(&o.duration, "duration", 2*time.Second, "length of one measurement")
	flag.IntVar(&o.clients, "clients", 16, "calls in flight")
	flag.IntVar(&o.grants, "grants", 100_000, "grants in the large store")
	flag.StringVar(&o.profile, "profile", "", "`file` for a CPU profile of the first gateway row, from one more run that is not counted; allocations go to FILE.allocs")
	flag.Func("jobs", "measure the everyday jobs instead, on these `sizes`: large, huge or large,huge", func(list string) error {
		for name := range strings.SplitSeq(list, ",") {
			var size sandbox.Size
			if size.Set(name) != nil || size == sandbox.Small {
				return fmt.Errorf("%q is not large or huge", name)
			}
			o.jobs = append(o.jobs, size)
		}
		return nil
	})
	flag.DurationVar(&o.latency, "latency", 40*time.Millisecond, "time that Coline takes to answer, for -jobs")
	flag.BoolVar(&o.persist, "persist", false, "run Valkey with appendfsync always, as a deployment does")
	flag.Parse()
	return o
}

// choiceFlag defines a flag that picks some of the names. By default it picks all.
func choiceFlag(chosen *[]string, flagName string, names []string) {
	*chosen = names
	flag.Func(flagName, "comma-separated `names` (default "+strings.Join(names, ",")+")", func(list string) error {
		*chosen = strings.Fields(strings.ToLower(strings.ReplaceAll(list, ",", " ")))
		for _, name := range *chosen {
			if !slices.Contains(names, name) {
				return fmt.Errorf("%q is not one of %s", name, strings.Join(names, ", "))
			}
		}
		return nil
	})
}

func within[T int | time.Duration](flagName string, value, least, most T) error {
	if value < least || value > most {
		return fmt.Errorf("-%s must be from %v to %v", flagName, least, most)
	}
	return nil
}

func run(o options) (string, error) {
	if err := errors.Join(
		within("rounds", o.rounds, 1, 25), within("duration", o.duration, 10*time.Millisecond, time.Minute),
		within("clients", o.clients, 1, maxClients), within("grants", o.grants, 1000, 1_000_000),
		within("latency", o.latency, time.Millisecond, time.Second),
	); err != nil {
		return "", err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, maxRun, fmt.Errorf("a run may take %s at most", maxRun))
	defer cancel()

	b := &bench{options: o}
	defer b.close()
	if o.jobs != nil {
		return b.runJobs(ctx, o.jobs, o.latency)
	}
	if err := b.prepare(ctx); err != nil {
		return "", err
	}
	trials, err := b.plan(ctx)
	if err != nil {
		return "", err
	}
	if o.profile != "" {
		if err := b.saveProfile(ctx, trials); err != nil {
			return "", fmt.Errorf("-profile: %w", err)
		}
	}
	for round := range o.rounds {
		log.Printf("round %d of %d", round+1, o.rounds)
		for _, t := range trials {
			if err := b.measure(ctx, t); err != nil {
				return "", fmt.Errorf("%s, %s: %w", t.work.name, t.label, err)
			}
		}
	}
	return b.report(trials)
}
