package rank

import (
	_ "embed"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/words"
)

// fillers are whole words and not stems, since "not" is also the stem of "note".
var fillers = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`a about an and any are as at be by can could do does for from has have how i if in into is it its just
		me my not of on one or our out please s should so that the their them there these they this to up us want was we will with would you your`) {
		set[word] = true
	}
	return set
}()

//go:embed thesaurus.txt
var thesaurusText string

// thesaurus holds, by the stem of a word that people use, the stems that tools use for it.
var thesaurus = func() map[string][]string {
	related := map[string][]string{}
	for line := range strings.Lines(thesaurusText) {
		toolWords, everydayWords, _ := strings.Cut(line, ":")
		for _, stem := range words.Stems(everydayWords) {
			related[stem] = append(related[stem], words.Stems(toolWords)...)
		}
	}
	return related
}()
