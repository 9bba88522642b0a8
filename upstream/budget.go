package upstream

import (
	"net/http"
	"strconv"
	"time"
)

// BudgetRunsLow reports whether a reply's headers show under a quarter of the person's reads left,
// and how soon Coline's window ends.
func BudgetRunsLow(header http.Header) (resetIn time.Duration, low bool) {
	limit, limitErr := strconv.Atoi(header.Get("X-Ratelimit-Limit"))
	remaining, remainingErr := strconv.Atoi(header.Get("X-Ratelimit-Remaining"))
	if limitErr != nil || remainingErr != nil || remaining*4 >= limit {
		return 0, false
	}
	return min(retryAfter(header), rateWindow), true
}
