package store

import (
	"strconv"
	"time"

	"github.com/valkey-io/valkey-go"
)

// Text reads what [Store.Do] or [Store.Run] returned as a string.
func Text(reply valkey.ValkeyMessage, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return reply.ToString()
}

// Strings is [Text] for a list of strings.
func Strings(reply valkey.ValkeyMessage, err error) ([]string, error) {
	if err != nil {
		return nil, err
	}
	return reply.AsStrSlice()
}

// Int is [Text] for a number.
func Int(reply valkey.ValkeyMessage, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return reply.AsInt64()
}

// Bool is [Text] for a number that is true unless it is 0.
func Bool(reply valkey.ValkeyMessage, err error) (bool, error) {
	number, err := Int(reply, err)
	return number != 0, err
}

// Seconds writes a lifetime for a script's EXPIRE.
func Seconds(d time.Duration) string {
	return strconv.Itoa(int(d / time.Second))
}

// Unix writes a time in whole seconds.
func Unix(t time.Time) string {
	return strconv.FormatInt(t.Unix(), 10)
}

// ParseUnix reverses [Unix]. A missing time is long ago.
func ParseUnix(text string) time.Time {
	seconds, _ := strconv.ParseInt(text, 10, 64)
	return time.Unix(seconds, 0)
}

// Micros writes a time in microseconds, which the score of a sorted set holds exactly.
func Micros(t time.Time) string {
	return strconv.FormatInt(t.UnixMicro(), 10)
}

// ParseMicros reverses [Micros], however Valkey spells the number. It gives the zero time for "".
func ParseMicros(text string) time.Time {
	micros, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMicro(int64(micros))
}
