package doctor

import (
	"io/fs"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/valkey-io/valkey-go"
)

var (
	scriptCall  = regexp.MustCompile(`\b(?:redis|server)\.p?call\(\s*([^,)]+)`)
	builderCall = regexp.MustCompile(`(?:\bb|\.B\(\))\.([A-Z]\w+)\(`)
	firstWord   = regexp.MustCompile(`^[A-Z][a-z]*`)
)

func TestCommandsAreThoseOfTheSource(t *testing.T) {
	used := map[string]string{"EVALSHA": "valkey-go's scripts", "PING": "valkey-go's connections"}
	source := os.DirFS("../..")
	for _, folder := range []string{"caddymodule", "internal", "mcpadapter", "upstream", "webmcp"} {
		err := fs.WalkDir(source, folder, func(path string, _ fs.DirEntry, err error) error {
			shipped := strings.HasSuffix(path, ".lua") || strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go")
			if err != nil || !shipped || strings.HasPrefix(path, "caddymodule/doctor/") {
				return err
			}
			text, err := fs.ReadFile(source, path)
			for _, match := range scriptCall.FindAllSubmatch(text, -1) {
				used[strings.ToUpper(strings.Trim(string(match[1]), `'"`))] = path // a computed name fails below
			}
			for _, match := range builderCall.FindAllSubmatch(text, -1) {
				if _, builds := reflect.TypeFor[valkey.Builder]().MethodByName(string(match[1])); builds && strings.Contains(string(text), "valkey-go") {
					used[strings.ToUpper(string(firstWord.Find(match[1])))] = path
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	var tried []string
	for _, line := range commands {
		name := strings.Fields(line)[0]
		if tried = append(tried, name); used[name] == "" {
			t.Errorf("doctor tries %s, which the gateway does not use", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(used)) {
		if !slices.Contains(tried, name) {
			t.Errorf("%s uses %s; add it to commands in valkey_commands.go", used[name], name)
		}
	}
}
