package toolkit

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
)

// The budgets of a principal.
const (
	readsBudget    = "reads"
	writesBudget   = "writes"
	messagesBudget = "messages"
)

// Cost is what a request pays when it is admitted, in the round trip that checks its token: the reads and
// writes that a plain use makes at Coline, or a message if it makes none. [Quota] settles any difference.
type Cost struct {
	Reads, Writes, Messages int
}

// Cost is that of one call of the tool.
func (t *Tool) Cost() Cost {
	if !t.Hints.ReadOnly || t.ReadsByPost {
		return Cost{Writes: 1}
	}
	if t.Calls == 0 && t.foreign == nil {
		return Cost{Messages: 1}
	}
	return Cost{Reads: max(t.Calls, 1)}
}

// CostOf is that of one call with these arguments.
func (t *Tool) CostOf(arguments jsontext.Value) Cost {
	if t.Pricing != nil {
		return t.Pricing(arguments)
	}
	return t.Cost()
}

// Plus adds two costs.
func (c Cost) Plus(other Cost) Cost {
	return Cost{c.Reads + other.Reads, c.Writes + other.Writes, c.Messages + other.Messages}
}

// Charges lists the budgets that the cost touches, the tightest first.
func (c Cost) Charges(limits config.Limits) []ratelimit.Charge {
	charges := make([]ratelimit.Charge, 0, 1)
	for _, charge := range [...]ratelimit.Charge{
		{Budget: writesBudget, Count: c.Writes, Limit: limits.Writes},
		{Budget: readsBudget, Count: c.Reads, Limit: limits.Reads},
		{Budget: messagesBudget, Count: c.Messages, Limit: limits.Messages},
	} {
		if charge.Count > 0 {
			charges = append(charges, charge)
		}
	}
	return charges
}
