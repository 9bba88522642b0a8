package rank

import (
	"regexp"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/words"
)

var (
	determiners = wordSet("a an the this that these those some our s")
	stopWords   = wordSet(`and any are as at be been by can could did do does for from had has have if in into is it its just
		not of on or out please should so t their them there they to up us want was we were will with would you your`)
	// weakWords help to order the tools that match, but are no match by themselves.
	weakWords = words.NewSet("i me my what which who when where how about")
	dayWords  = map[string]string{
		"monday": "today", "tuesday": "today", "wednesday": "today", "thursday": "today", "friday": "today",
		"saturday": "today", "sunday": "today", "tomorrow": "today", "tonight": "today",
	}
)

// particulars are spellings that say what kind of thing is meant, whichever one it is.
var particulars = []struct {
	pattern *regexp.Regexp
	kind    string
}{
	{regexp.MustCompile(`\b[A-Z]{2,10}-\d+\b`), "this task"},
	{regexp.MustCompile(`\B#[a-z][\w-]*`), "the channel"},
	{regexp.MustCompile(`\S+@\S+\.\w+`), "an email address"},
	{regexp.MustCompile(`https?://\S+`), "this URL"},
	{regexp.MustCompile(`(?i)\b\d\d?(:\d\d)? ?[ap]m\b`), "3pm"},
	{regexp.MustCompile(`\b1[:-]1\b`), "meeting"},
}

// generalize turns "close COL-42" into "close this task".
func generalize(text string) string {
	if !strings.ContainsAny(text, "0123456789#@/") {
		return text
	}
	for _, p := range particulars {
		text = p.pattern.ReplaceAllLiteralString(text, p.kind)
	}
	return text
}

// wordSet holds whole words, where [words.Set] holds stems.
func wordSet(text string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(text) {
		set[word] = true
	}
	return set
}

// synonyms holds, by the stem of a word that people use, the stems that tools' names use for it. It is
// for imported operations and apps' tools, which have no examples: add an example before a word here.
var synonyms = func() map[string][]string {
	related := map[string][]string{}
	for line := range strings.Lines(`create add: create add new make insert
		update edit: change edit modify set update
		delete remove: delete remove erase discard destroy wipe purge rid throw bin nuke scrap ditch toss scrub
		list get: show view see browse display
		search find: search find look lookup locate
		mail: email
		task: ticket issue todo bug card
		event: meeting appointment
		time: hours
		doc: document
		sheet: spreadsheet`) {
		toolWords, everydayWords, _ := strings.Cut(line, ":")
		for _, stem := range words.Stems(everydayWords) {
			related[stem] = words.Stems(toolWords)
		}
	}
	return related
}()
