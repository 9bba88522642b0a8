// Package ratelimit counts requests in one-minute windows in Valkey, exactly across replicas.
package ratelimit

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/telemetry/metrics"
)

// Lua defines spend(key, first) for scripts that spend a budget along with other work. It reads the
// charges from ARGV[first] on, as [AppendArgs] wrote them, and makes all of them or none. A window
// opens with its first request and is the lifetime of the key. [ReadVerdict] reads the result.
//
// Counts go to replicas but not to the append-only file, so that a call does not wait for a disk. A
// restart of Valkey therefore opens new windows.
const Lua = `
local function spend(key, first)
	local left = redis.call('PTTL', key)
	local remaining
	for i = first, #ARGV, 3 do
		local free = tonumber(ARGV[i + 2]) - (tonumber(redis.call('HGET', key, ARGV[i])) or 0)
		if tonumber(ARGV[i + 1]) > free then
			return {0, (i - first) / 3, math.max(free, 0), left < 0 and 60000 or left}
		end
		remaining = remaining or free - tonumber(ARGV[i + 1])
	end
	redis.set_repl(redis.REPL_REPLICA)
	for i = first, #ARGV, 3 do
		redis.call('HINCRBY', key, ARGV[i], ARGV[i + 1])
	end
	if left < 0 then
		left = 60000
		redis.call('PEXPIRE', key, left)
	end
	redis.set_repl(redis.REPL_ALL)
	return {1, 0, remaining, left}
end
`

// Charge asks for Count more of a budget that allows Limit in a window.
type Charge struct {
	Budget       string
	Count, Limit int
}

// Verdict is the answer to a list of charges.
type Verdict struct {
	Allowed bool
	// Charge is the one that was refused, or else the first.
	Charge
	Remaining int
	// Reset is when the window ends, and ResetIn how far off that was at the verdict.
	Reset   time.Time
	ResetIn time.Duration
}

// AppendArgs adds charges, of which there must be at least one, as the last arguments of a script.
func AppendArgs(args []string, charges []Charge) []string {
	for _, charge := range charges {
		args = append(args, charge.Budget, strconv.Itoa(charge.Count), strconv.Itoa(charge.Limit))
	}
	return args
}

// ReadVerdict reads what spend returned for these charges.
func ReadVerdict(reply valkey.ValkeyMessage, charges []Charge) (Verdict, error) {
	numbers, err := reply.AsIntSlice()
	if err != nil {
		return Verdict{}, fmt.Errorf("reading a rate verdict: %w", err)
	}
	verdict := Verdict{
		Allowed:   numbers[0] == 1,
		Charge:    charges[numbers[1]],
		Remaining: int(numbers[2]),
		ResetIn:   time.Duration(numbers[3]) * time.Millisecond,
	}
	verdict.Reset = time.Now().Add(verdict.ResetIn)
	if !verdict.Allowed {
		metrics.Limited.WithLabelValues(verdict.Budget).Inc()
	}
	return verdict, nil
}

// RetryAfter is the number of whole seconds after which the window has surely ended.
func (v Verdict) RetryAfter() int {
	return max(1, int((v.ResetIn+time.Second-1)/time.Second))
}

// SetHeaders writes X-RateLimit-*, and Retry-After on a refusal.
func (v Verdict) SetHeaders(header http.Header) {
	values := []string{
		strconv.Itoa(v.Limit),
		strconv.Itoa(v.Remaining),
		strconv.FormatInt(v.Reset.Add(time.Second-1).Unix(), 10),
	}
	header["X-Ratelimit-Limit"] = values[0:1:1]
	header["X-Ratelimit-Remaining"] = values[1:2:2]
	header["X-Ratelimit-Reset"] = values[2:3:3]
	if !v.Allowed {
		header.Set("Retry-After", strconv.Itoa(v.RetryAfter()))
	}
}
