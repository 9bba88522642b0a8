package upstream

import (
	"sync"
	"time"
)

const (
	// publishedLimit is the only maximum that Coline has published for a list.
	publishedLimit = 100
	largestLimit   = 2000
	// shortestPage is below any server's page size.
	shortestPage = 10

	// listCapLife is how soon a Coline that has changed is noticed.
	listCapLife = time.Hour
	// passLife is how long a list that was shown whole is not checked again, unless its length changes.
	passLife = 10 * time.Minute
	// passesPerLength is how many different lists must be whole at one length to show that it is not the cap.
	passesPerLength = 3
)

type limitSupport int

const (
	limitUntried limitSupport = iota
	takesAnyLimit
	takesPublishedLimit
	takesNoLimit
)

type fullness int

const (
	provenWhole fullness = iota
	assumedWhole
	inDoubt
	full
)

// listCap is what has been learnt of where Coline ends a task list. A list is whole if Coline has given a longer
// one, so only those of the greatest length so far are ever in doubt.
type listCap struct {
	mu      sync.Mutex
	support limitSupport
	longest int
	// reached means that a list of the greatest length was found to be cut.
	reached bool
	// passes holds when each list of the greatest length was shown whole.
	passes map[string]time.Time
}

func (c *Client) listCap() *listCap {
	return remembered[listCap](c, directoryKey{route: routeTasks.Route}, listCapLife)
}

// limit returns what to ask for, and whether more is worth trying if that many come.
func (c *listCap) limit(wanted int) (limit int, mayRaise bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch c.support {
	case takesAnyLimit:
		return wanted, false
	case takesNoLimit:
		return 0, false
	default:
		return min(wanted, publishedLimit), c.support == limitUntried && wanted > publishedLimit
	}
}

func (c *listCap) learn(support limitSupport) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.support = support; support == takesNoLimit || support == takesPublishedLimit && c.longest > publishedLimit {
		c.longest = 0 // longer lists can no longer be had
	}
}

func (c *listCap) saw(length int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if length > c.longest {
		c.longest, c.reached, c.passes = length, false, nil
	}
}

func (c *listCap) judge(length int) fullness {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case length == publishedLimit && c.support != takesAnyLimit, length >= largestLimit:
		return full
	case length < c.longest, length == 0:
		return provenWhole
	case c.reached, length == publishedLimit:
		return full
	case length < shortestPage:
		return assumedWhole
	}
	return inDoubt
}

// clears reports whether a list that was in doubt can be taken as whole without another check.
func (c *listCap) clears(list string, length int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return length < c.longest || !c.reached && (len(c.passes) >= passesPerLength || time.Since(c.passes[list]) < passLife)
}

func (c *listCap) passed(list string, length int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if length == c.longest && len(c.passes) < passesPerLength {
		if c.passes == nil {
			c.passes = map[string]time.Time{}
		}
		c.passes[list] = time.Now()
	}
}

// found records that a list was cut at a length.
func (c *listCap) found(length int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reached = c.reached || length == c.longest
}
