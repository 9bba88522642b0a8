package words

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const quotationMarks = "\"'`“”„‘’‚«»‹›「」"

// Query cleans a query as people type or paste it: composed, on one line, without invisible characters,
// and without the quotation marks around it. Letter case and accents stay, for a server to match.
func Query(typed string) string {
	query := strings.Join(strings.Fields(norm.NFC.String(strings.Map(dropInvisible, typed))), " ")
	first, start := utf8.DecodeRuneInString(query)
	last, end := utf8.DecodeLastRuneInString(query[start:])
	if !strings.ContainsRune(quotationMarks, first) || !strings.ContainsRune(quotationMarks, last) {
		return query
	}
	inner := strings.TrimSpace(query[start : len(query)-end])
	if inner == "" || first == '"' && strings.ContainsRune(inner, first) { // as in "one" or "two"
		return query
	}
	return inner
}

// dropInvisible keeps the joiners, which are part of the spelling in Persian and in emoji.
func dropInvisible(r rune) rune {
	if unicode.Is(unicode.Cf, r) && !unicode.Is(unicode.Join_Control, r) {
		return -1
	}
	return r
}

// plainLetters covers what Unicode does not take apart into a letter and an accent.
var plainLetters = map[rune]string{'ø': "o", 'ł': "l", 'đ': "d", 'ı': "i", 'ß': "ss", 'æ': "ae", 'œ': "oe", 'ς': "σ", '’': "'", '\u00a0': " "}

// Searchable drops letter case, accents and invisible characters, so that "chloe" finds "Chloé".
func Searchable(text string) string {
	return string(AppendSearchable(make([]byte, 0, 64), text))
}

// AppendSearchable lets a list of texts be gone through with one buffer.
func AppendSearchable(out []byte, text string) []byte {
	for i, r := range text {
		if r < utf8.RuneSelf {
			out = append(out, byte(unicode.ToLower(r)))
			continue
		}
		switch parts := norm.NFD.PropertiesString(text[i:]).Decomposition(); {
		case parts != nil:
			out = AppendSearchable(out, string(parts))
		case unicode.Is(unicode.Hangul, r): // its syllables come apart by rule, and are in no table
			out = append(out, norm.NFD.String(string(r))...)
		case unicode.In(r, unicode.Mn, unicode.Cf):
		case plainLetters[unicode.ToLower(r)] != "":
			out = append(out, plainLetters[unicode.ToLower(r)]...)
		default:
			out = utf8.AppendRune(out, unicode.ToLower(r))
		}
	}
	return out
}

// Bare returns a text's words without the punctuation around each. A text without any word is one itself.
func Bare(text string) (bare []string) {
	for word := range strings.FieldsSeq(text) {
		if word = strings.TrimFunc(word, unicode.IsPunct); word != "" {
			bare = append(bare, word)
		}
	}
	if bare == nil {
		return []string{text}
	}
	return bare
}

// Longest returns the longest of a text's [Bare] words, which is likely to be its rarest.
func Longest(text string) string {
	return slices.MaxFunc(Bare(text), func(a, b string) int { return len(a) - len(b) })
}

// Terms are the words of a query, each [Searchable].
type Terms []string

// TermsOf takes a query as it was typed. An empty one matches every text.
func TermsOf(typed string) Terms {
	return Bare(Searchable(Query(typed)))
}

// In reports whether each term is in one of the texts.
func (t Terms) In(texts ...string) bool {
	joined := make([]byte, 0, 256)
	for _, text := range texts {
		joined = append(AppendSearchable(joined, text), ' ')
	}
	for _, term := range t {
		if !bytes.Contains(joined, []byte(term)) {
			return false
		}
	}
	return true
}
