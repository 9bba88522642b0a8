package doctor

import (
	"reflect"
	"regexp"
	"strings"

	"github.com/colineapp/coline-gateway/caddymodule/admin"
	"github.com/colineapp/coline-gateway/upstream"
)

// clean takes secrets out of every text in the report, and spells out what a terminal would act on.
// Much of that text quotes servers.
func (r *Report) clean(secrets ...string) {
	patterns := []string{upstream.TokenPattern}
	for _, secret := range secrets {
		// A shorter one is no secret, and would match ordinary words.
		if len(secret) >= 12 {
			patterns = append([]string{regexp.QuoteMeta(strings.ToValidUTF8(secret, ""))}, patterns...)
		}
	}
	hidden := regexp.MustCompile("(?i)" + strings.Join(patterns, "|"))
	rewriteTexts(reflect.ValueOf(r).Elem(), func(text string) string { return admin.Printable(hidden.ReplaceAllString(text, "[secret]")) })
}

func rewriteTexts(value reflect.Value, rewrite func(string) string) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(rewrite(value.String()))
	case reflect.Slice:
		for i := range value.Len() {
			rewriteTexts(value.Index(i), rewrite)
		}
	case reflect.Struct:
		for _, field := range value.Fields() {
			rewriteTexts(field, rewrite)
		}
	}
}
