package config

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	str2duration "github.com/xhit/go-str2duration/v2"
)

// Duration is a length of time, written as elsewhere in Caddy: like "30s", "1.5h" or "1d12h", or in
// JSON also as a number of nanoseconds.
type Duration time.Duration

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) {
	return []byte(time.Duration(d).String()), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := str2duration.ParseDuration(strings.ToLower(strings.TrimSpace(string(text))))
	if err != nil {
		return fmt.Errorf("%q is not a duration; write it with a unit, like 30s, 5m, 2h or 1d", text)
	}
	*d = Duration(parsed)
	return nil
}

// UnmarshalJSON refuses a number so small that seconds or milliseconds must have been meant.
func (d *Duration) UnmarshalJSON(value []byte) error {
	var text string
	switch nanoseconds, err := strconv.ParseInt(string(value), 10, 64); {
	case string(value) == "null":
		return nil
	case err == nil && (nanoseconds == 0 || time.Duration(nanoseconds) >= time.Millisecond):
		*d = Duration(nanoseconds)
		return nil
	case json.Unmarshal(value, &text) != nil:
		return fmt.Errorf(`%s is not a duration, since a bare number counts nanoseconds; write it like "30s"`, value)
	}
	return d.UnmarshalText([]byte(text))
}
