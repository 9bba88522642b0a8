package toolkit

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/upstream"
)

// MaxReads is the most reads that one call may make at Coline.
const MaxReads = 50

var errOutOfReads = errors.New("no reads are left")

// OutOfReads reports whether a read was not sent because the call has made [MaxReads], or its principal has
// used up the minute's. A scan then gives what it has, with a cursor.
func OutOfReads(err error) bool {
	return errors.Is(err, errOutOfReads)
}

// StoppedByLimit reports whether err is a rate limit, the gateway's or Coline's, that the call met before it
// had changed anything.
func (c *Call) StoppedByLimit(err error) bool {
	return err != nil && len(c.trail.changes) == 0 && (Explain(err).outcome == audit.RateLimited || upstream.HasStatus(err, http.StatusTooManyRequests))
}

// Quota counts the requests that one HTTP request makes at Coline against its principal's limits. What was
// paid at admission covers a plain call. Each further request takes a round trip to Valkey before it is sent,
// so the count is exact across calls and replicas.
type Quota struct {
	store     *store.Store
	key       string
	limits    *config.Limits
	admission ratelimit.Verdict

	mu      sync.Mutex
	prepaid Cost
	used    bool
	// readsFree is what the window had left at the last charge.
	readsFree int
	// latest is the verdict that the reply's headers should give.
	latest ratelimit.Verdict
}

// NewQuota continues from the verdict with which a cost was paid to the window at key.
func NewQuota(valkey *store.Store, key string, limits *config.Limits, paid Cost, verdict ratelimit.Verdict) *Quota {
	q := &Quota{store: valkey, key: key, limits: limits, prepaid: paid, readsFree: limits.Reads, admission: verdict, latest: verdict}
	if verdict.Budget == readsBudget {
		q.readsFree = verdict.Remaining
	}
	return q
}

// Take uses up one read or one write, of those prepaid if there are any.
func (q *Quota) Take(ctx context.Context, cost Cost) error {
	q.mu.Lock()
	q.used = true
	paid := q.prepaid.Reads >= cost.Reads && q.prepaid.Writes >= cost.Writes
	if paid {
		q.prepaid.Reads -= cost.Reads
		q.prepaid.Writes -= cost.Writes
	}
	q.mu.Unlock()
	if paid {
		return nil
	}
	return q.charge(ctx, cost)
}

func (q *Quota) charge(ctx context.Context, cost Cost) error {
	verdict, err := ratelimit.Spend(ctx, q.store, q.key, cost.Charges(*q.limits))
	if err != nil {
		return err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if verdict.Budget == readsBudget {
		q.readsFree = verdict.Remaining
	}
	if !verdict.Allowed || verdict.Budget == q.latest.Budget && q.latest.Allowed && verdict.Remaining < q.latest.Remaining {
		q.latest = verdict
	}
	switch {
	case verdict.Allowed:
		return nil
	case verdict.Budget == readsBudget:
		return errors.Join(overLimit(verdict), errOutOfReads)
	}
	return overLimit(verdict)
}

// overLimit words the refusal of a request in a call that has begun.
func overLimit(verdict ratelimit.Verdict) *Failure {
	return &Failure{Message: fmt.Sprintf("This client may make %d %s a minute for this person, and has too few left. Wait %d seconds, then try again.",
		verdict.Limit, verdict.Budget, verdict.RetryAfter()), outcome: audit.RateLimited}
}

// Settle gives back what was paid for requests that were not made, and writes the rate headers. A request
// that made none counts as a message instead, or keeps its charge if those are used up.
func (q *Quota) Settle(ctx context.Context, header http.Header) {
	if unused := (Cost{Reads: q.prepaid.Reads, Writes: q.prepaid.Writes}); unused != (Cost{}) {
		var instead Cost
		if !q.used {
			instead.Messages = 1
		}
		verdict, refunded := ratelimit.Refund(ctx, q.store, q.key, q.admission, unused.Charges(*q.limits), instead.Charges(*q.limits)...)
		if refunded && q.latest.Allowed && verdict.Budget == q.latest.Budget {
			q.latest = verdict
		}
	}
	q.latest.SetHeaders(header)
}

// ReadsLeft is how many more reads the call can make. Other calls of the principal may use some up first, so
// a scan must also stop at [OutOfReads].
func (c *Call) ReadsLeft() int {
	left := max(MaxReads-int(c.reads.Load()), 0)
	if q := c.Quota; q != nil {
		q.mu.Lock()
		defer q.mu.Unlock()
		left = min(left, q.prepaid.Reads+q.readsFree)
	}
	return left
}

// ReserveWrites makes sure that the call can make so many more writes, or refuses it. Those that it does not
// make are given back.
func (c *Call) ReserveWrites(ctx context.Context, count int) error {
	q := c.Quota
	if q == nil {
		return nil
	}
	if count > q.limits.Writes {
		return Refuse("This call needs %d writes, and this client may make %d a minute for this person. Nothing ran. Send fewer at once.", count, q.limits.Writes)
	}
	q.mu.Lock()
	lacking := count - q.prepaid.Writes
	q.mu.Unlock()
	if lacking <= 0 {
		return nil
	}
	if err := q.charge(ctx, Cost{Writes: lacking}); err != nil {
		return Reword(err, fmt.Sprintf("This call needs %d writes, and changed nothing. ", count), "")
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.prepaid.Writes += lacking
	return nil
}

// count comes before each request to Coline, which counts every method but GET as a write.
func (c *Call) count(ctx context.Context, _ *upstream.Session, r upstream.Request) (func(upstream.Outcome), error) {
	cost := Cost{Writes: 1}
	if r.Route.Method == http.MethodGet {
		if cost = (Cost{Reads: 1}); c.reads.Add(1) > MaxReads {
			return nil, errors.Join(Refuse("This call would need more than %d reads at Coline, the most that one call may make. Ask for less at once.", MaxReads), errOutOfReads)
		}
	}
	if c.Quota == nil {
		return nil, nil
	}
	return nil, c.Quota.Take(ctx, cost)
}
