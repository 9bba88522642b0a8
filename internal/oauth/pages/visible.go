package pages

import (
	"fmt"
	"html/template"
	"strings"
	"unicode"
)

const brailleBlank = '\u2800'

// visible escapes text, and names each character that would show as nothing or reorder its neighbours.
func visible(text string) template.HTML {
	var out strings.Builder
	start := 0
	for i, r := range text {
		if isHidden(r) {
			fmt.Fprintf(&out, `%s<mark dir="ltr">%U</mark>`, template.HTMLEscapeString(text[start:i]), r)
			start = i + len(string(r))
		}
	}
	out.WriteString(template.HTMLEscapeString(text[start:]))
	return template.HTML(out.String())
}

func isHidden(r rune) bool {
	return r != '\n' && !unicode.IsPrint(r) ||
		r > unicode.MaxASCII && (r == brailleBlank || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point))
}
