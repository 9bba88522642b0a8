package integration

import (
	"encoding/base64"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/valkey-io/valkey-go"
)

// formatFixture is what a gateway stored, and what its clients held at the time.
type formatFixture struct {
	About   string                  `json:"about"`
	TakenAt time.Time               `json:"taken_at"`
	Held    formatHoldings          `json:"held_by_clients"`
	Records map[string]formatRecord `json:"records"`
}

type formatHoldings struct {
	Client          string         `json:"client_id"`
	AccessToken     string         `json:"access_token"`
	RefreshToken    string         `json:"refresh_token"`
	SpentRefresh    string         `json:"spent_refresh_token"`
	Code            string         `json:"unredeemed_code"`
	UnusedClient    string         `json:"unused_client_id"`
	SecretClient    string         `json:"secret_client_id"`
	Secret          string         `json:"client_secret"`
	SigningClient   string         `json:"private_key_jwt_client_id"`
	UsedAssertion   string         `json:"used_assertion"`
	FreshAssertion  string         `json:"fresh_assertion"`
	KeySet          jsontext.Value `json:"jwks"`
	SendID          string         `json:"send_id"`
	Subscription    string         `json:"subscription_id"`
	QueuedEvents    []string       `json:"queued_events"`
	PendingApproval approvalAsked  `json:"pending_approval"`
	GivenApproval   approvalAsked  `json:"given_approval"`
	Memory          formatMemory   `json:"memory,omitzero"`
}

// formatRecord is one key. It has the value for its type, or none for an empty string.
type formatRecord struct {
	// Seconds is the life that it had left, or zero for no expiry.
	Seconds   int64                 `json:"seconds,omitzero"`
	String    formatText            `json:"string,omitzero"`
	Hash      map[string]formatText `json:"hash,omitzero"`
	Set       []string              `json:"set,omitzero"`
	List      []string              `json:"list,omitzero"`
	SortedSet map[string]int64      `json:"sorted_set,omitzero"`
}

// formatText is a stored value as it is, or in base64 if it is not text.
type formatText string

const formatBinary = "base64:"

func (f formatText) MarshalText() ([]byte, error) {
	if utf8.ValidString(string(f)) {
		return []byte(f), nil
	}
	return base64.StdEncoding.AppendEncode([]byte(formatBinary), []byte(f)), nil
}

func (f *formatText) UnmarshalText(text []byte) (err error) {
	if encoded, ok := strings.CutPrefix(string(text), formatBinary); ok {
		text, err = base64.StdEncoding.DecodeString(encoded)
	}
	*f = formatText(text)
	return err
}

func readFormatFixture(t *testing.T, path string) formatFixture {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return decode[formatFixture](t, string(content))
}

// load gives each key the life that it had left.
func (f formatFixture) load(t *testing.T, client valkey.Client) {
	t.Helper()
	for key, record := range f.Records {
		run := func(command string, arguments ...string) {
			must(t, client.Do(t.Context(), client.B().Arbitrary(command).Keys(key).Args(arguments...).Build()).Error())
		}
		if len(record.Hash)+len(record.Set)+len(record.List)+len(record.SortedSet) == 0 {
			run("SET", string(record.String))
		}
		for field, value := range record.Hash {
			run("HSET", field, string(value))
		}
		for _, member := range record.Set {
			run("SADD", member)
		}
		for _, element := range record.List {
			run("RPUSH", element)
		}
		for member, score := range record.SortedSet {
			run("ZADD", strconv.FormatInt(score, 10), member)
		}
		if record.Seconds > 0 {
			run("EXPIRE", strconv.FormatInt(record.Seconds, 10))
		}
	}
}

// documentedKeys lists the key patterns in the manual: those that outlive a request, and the rest.
func documentedKeys(t *testing.T) (lasting, shortLived []string) {
	t.Helper()
	page, err := os.ReadFile("../docs/stored-keys.md")
	must(t, err)
	for section := range strings.SplitSeq(string(page), "\n## ") {
		switch heading, _, _ := strings.Cut(section, "\n"); heading {
		case "A grant": // its rows are fields
		case "Short-lived keys":
			shortLived = keysInTable(section)
		default:
			lasting = append(lasting, keysInTable(section)...)
		}
	}
	return lasting, shortLived
}

func keysInTable(section string) (patterns []string) {
	var (
		sharedTag = regexp.MustCompile("all begin with `(.+?)`")
		row       = regexp.MustCompile("(?m)^\\| (`.+?) \\|(.*)$")
		code      = regexp.MustCompile("`(.+?)`")
		suffix    = regexp.MustCompile("`…(.+?)`")
	)
	tag := strings.Join(firstGroups(sharedTag, section), "")
	for _, cells := range row.FindAllStringSubmatch(section, -1) {
		var key string
		for _, written := range firstGroups(code, cells[1]) {
			if strings.HasPrefix(written, ":") { // it replaces the last part of the key before it
				key = key[:strings.LastIndex(key, ":")] + written
			} else {
				key = tag + written
			}
			patterns = append(patterns, key)
			for _, more := range firstGroups(suffix, cells[2]) {
				patterns = append(patterns, key+more)
			}
		}
	}
	return patterns
}

func firstGroups(pattern *regexp.Regexp, text string) (groups []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

// keyMatcher reads a pattern's words in capitals as placeholders.
func keyMatcher(pattern string) *regexp.Regexp {
	return regexp.MustCompile("^coline:v1:" + regexp.MustCompile(`[A-Z_]{2,}`).ReplaceAllStringFunc(regexp.QuoteMeta(pattern), func(name string) string {
		switch name {
		case "ADDRESS":
			return `[\d./]+`
		case "GROUP", "NUMBER":
			return `\w+`
		default:
			return `[\w.-]{16,}`
		}
	}) + "$")
}

// A release that adds a kind of key adds a file for it beside v1.json, which never changes.
func TestTheFormatFixturesHoldEveryDocumentedKey(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/format/v1*.json")
	must(t, err)
	var keys []string
	for _, file := range files {
		keys = slices.AppendSeq(keys, maps.Keys(readFormatFixture(t, file).Records))
	}
	patterns, _ := documentedKeys(t)
	if len(patterns) < 55 {
		t.Fatalf("the manual's key tables were not all found: %q", patterns)
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(keys, keyMatcher(pattern).MatchString) {
			t.Errorf("no fixture in testdata/format holds a key like %s; see the README there", pattern)
		}
	}
	t.Logf("%d keys of %d patterns", len(keys), len(patterns))
}
