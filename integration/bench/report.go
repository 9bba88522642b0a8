package main

import (
	"fmt"
	"slices"
	"strings"
)

// targets say how many times cheaper in CPU than a peer the gateway should be.
var targets = []struct {
	work  work
	peer  string
	ratio float64
}{
	{oneTask, mcpGoInCaddy, 2}, {oneTask, goSDK, 3}, {oneTask, mcpGo, 1.5},
	{hundredTasks, mcpGo, 4}, {hundredTasks, goSDK, 6},
	{listTools, mcpGo, 4},
}

const (
	maxExtraIdleMB  = 25
	maxGrantsChange = 0.10
)

func (b *bench) report(trials []*trial) (string, error) {
	setting, err := describeSetting()
	if err != nil {
		return "", err
	}
	listed, err := listTools.readAnswer(b.expected[listTools.name])
	if err != nil {
		return "", err
	}
	out := &report{trials: trials}
	out.line("%s\n\nMedians of %d × %s, with %d calls in flight.", setting, b.rounds, b.duration, b.clients)
	for _, w := range taskLists {
		out.figures(w, fmt.Sprintf("`list_tasks` of %d (%.1f KB at the backend)", w.tasks, float64(len(cannedTasks(w.tasks)))/1e3))
	}
	out.figures(listTools, fmt.Sprintf("`tools/list` of %d (%.1f KB)", len(listed.tools), float64(len(b.expected[listTools.name]))/1e3))
	out.figures(manyGrants, "The gateway by its grants, on `list_tasks` of 1")
	out.grantsTarget()
	out.ratios()
	out.idleMemory()
	return out.text.String(), nil
}

type report struct {
	text   strings.Builder
	trials []*trial
}

func (r *report) line(format string, values ...any) {
	fmt.Fprintf(&r.text, format+"\n", values...)
}

// table writes nothing if there are no rows.
func (r *report) table(title, header string, rows []string) {
	if len(rows) > 0 {
		r.line("\n### %s\n\n| %s |\n|---%s|", title, header, strings.Repeat("|--:", strings.Count(header, "|")))
	}
	for _, row := range rows {
		r.line("| %s |", row)
	}
}

// find returns the trials of some work by any of the stacks.
func (r *report) find(w work, stacks ...string) []*trial {
	return slices.DeleteFunc(slices.Clone(r.trials), func(t *trial) bool { return t.work != w || !slices.Contains(stacks, t.stack) })
}

func (r *report) figures(w work, title string) {
	var rows []string
	for _, t := range r.find(w, allStacks...) {
		spread := t.sorted(cpu)
		rows = append(rows, fmt.Sprintf("%s | %.0f | %.0f–%.0f | %.0f | %.2f | %.2f | %.0f | %.0f | %.0f",
			t.label, t.median(cpu), spread[0], spread[len(spread)-1],
			t.median(func(s sample) float64 { return s.perSecond }),
			t.median(func(s sample) float64 { return s.p50Millis }),
			t.median(func(s sample) float64 { return s.p99Millis }),
			t.median(resident),
			t.median(func(s sample) float64 { return s.valkeyMicros }),
			t.median(func(s sample) float64 { return s.logBytes })))
	}
	r.table(title, "Stack | CPU µs a call | Range | Calls a second | p50 ms | p99 ms | Resident MB | Valkey µs a call | Log bytes a call", rows)
}

func (r *report) grantsTarget() {
	if rows := r.find(manyGrants, gateway); len(rows) > 0 {
		change := func(t *trial) float64 { return t.median(cpu)/rows[0].median(cpu) - 1 }
		r.line("\nThe large store changes CPU a call by %+.1f%% (target: at most %+.0f%%, %s), and with new tokens by %+.1f%%.",
			100*change(rows[1]), 100*maxGrantsChange, verdict(change(rows[1]) <= maxGrantsChange), 100*change(rows[2]))
	}
}

func (r *report) ratios() {
	var rows []string
	for _, target := range targets {
		for _, peer := range r.find(target.work, target.peer) {
			for _, ours := range r.find(target.work, gateway, gatewayAudit) {
				ratio := peer.median(cpu) / ours.median(cpu)
				rows = append(rows, fmt.Sprintf("%s | %s | %s | %.2f× | %g× | %s",
					target.work.name, ours.label, peer.label, ratio, target.ratio, verdict(ratio >= target.ratio)))
			}
		}
	}
	r.table("CPU a call against the targets", "Work | Stack | Peer | Cheaper by | Target | Verdict", rows)
}

func (r *report) idleMemory() {
	trials := r.find(idle, gateway, reverseProxy)
	var rows []string
	for _, t := range trials {
		rows = append(rows, fmt.Sprintf("%s | %.1f | %.1f", t.label, t.median(resident), t.median(func(s sample) float64 { return s.privateMB })))
	}
	r.table("Idle memory", "Stack | Resident MB | Of that, private", rows)
	if len(trials) == 2 {
		extra := trials[0].median(resident) - trials[1].median(resident)
		r.line("\nThe gateway holds %.1f MB more than plain Caddy (target: at most %d, %s).", extra, maxExtraIdleMB, verdict(extra <= maxExtraIdleMB))
	}
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}

func cpu(s sample) float64      { return s.cpuMicros }
func resident(s sample) float64 { return s.residentMB }

func (t *trial) sorted(figure func(sample) float64) []float64 {
	values := make([]float64, len(t.samples))
	for i, s := range t.samples {
		values[i] = figure(s)
	}
	slices.Sort(values)
	return values
}

func (t *trial) median(figure func(sample) float64) float64 {
	values := t.sorted(figure)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
