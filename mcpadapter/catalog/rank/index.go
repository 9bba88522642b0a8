// Package rank orders tools by how well they answer a request in plain words. It is BM25 over weighted
// fields, adjusted by whether the request asks to read, add, change or remove something.
package rank

import (
	"cmp"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/words"
)

const (
	nameWeight, textWeight, exampleWeight, detailWeight = 3, 1, 0.9, 0.3
	// saturation and lengthPenalty are BM25's k1 and b; usualLength stands for the mean length in words.
	saturation, lengthPenalty, usualLength = 1.0, 0.5, 20
)

// Effect is what a tool does to what is already there.
type Effect uint8

// The effects. The last three cannot be taken back.
const (
	Reads Effect = iota
	Adds
	Sends
	Overwrites
	Removes
)

// Document is what is known of a tool.
type Document struct {
	Name string
	// Text says what it does. Detail is weaker evidence, such as the names of its arguments.
	Text, Detail string
	// Examples are requests that it serves. They add words, but since a word's weight saturates, they
	// add little to one that is in the name. That keeps tools without examples in the running.
	Examples []string
	Effect   Effect
}

// Index is immutable.
type Index struct {
	effects []Effect
	terms   map[string]postingList
	// byInitial holds whole words, for finding what a misspelt word meant.
	byInitial map[byte][]string
}

type postingList struct {
	postings []posting
	// frequency is the sum of their strengths, so that a passing mention hardly makes a term common.
	frequency float32
}

type posting struct {
	document int32
	strength float32
	// nameShare is the part of the document's name that this word is.
	nameShare float32
}

// NewIndex indexes documents.
func NewIndex(documents []Document) *Index {
	index := &Index{terms: map[string]postingList{}, byInitial: map[byte][]string{}}
	seen := map[string]bool{}
	for i, document := range documents {
		for _, word := range words.Split(document.Name + " " + document.Text + " " + strings.Join(document.Examples, " ")) {
			if !seen[word] {
				seen[word], index.byInitial[word[0]] = true, append(index.byInitial[word[0]], word)
			}
		}
		index.effects = append(index.effects, document.Effect)
		name, _ := termsOf(document.Name)
		for term, weight := range document.weights() {
			p := posting{document: int32(i), strength: weight / (weight + saturation)}
			if slices.Contains(name, term) {
				p.nameShare = 1 / float32(len(name))
			}
			list := index.terms[term]
			index.terms[term] = postingList{append(list.postings, p), list.frequency + p.strength}
		}
	}
	return index
}

// weights counts a term once in a field, so that an app wins nothing by repeating it.
func (d Document) weights() map[string]float32 {
	weights := map[string]float32{}
	add := func(weight float32, terms ...[]string) {
		for _, term := range slices.Concat(terms...) {
			weights[term] += weight
		}
	}
	stems, _ := termsOf(d.Detail)
	add(detailWeight, stems)
	stems, pairs := termsOf(d.Name)
	add(nameWeight, stems, pairs)
	stems, pairs = termsOf(d.Text)
	weight := float32(textWeight)
	if len(d.Examples) == 0 {
		weight *= 2 // its text has to do their work too
	}
	add(weight/(1-lengthPenalty+lengthPenalty*float32(len(stems))/usualLength), stems, pairs)
	for _, example := range d.Examples {
		stems, pairs = termsOf(example)
		add(exampleWeight, stems, pairs)
	}
	return weights
}

// termsOf returns the stems of a text that carry meaning, and its pairs of neighbouring stems, each once.
// Pairs keep small words, which tell "assigned to me" from "assign it to".
func termsOf(text string) (stems, pairs []string) {
	previous := ""
	for _, word := range words.Split(generalize(text)) {
		if determiners[word] {
			continue
		}
		stem := words.Stem(cmp.Or(dayWords[word], word))
		if !stopWords[word] {
			stems = append(stems, stem)
		}
		if previous != "" {
			pairs = append(pairs, previous+" "+stem)
		}
		previous = stem
	}
	slices.Sort(stems)
	slices.Sort(pairs)
	return slices.Compact(stems), slices.Compact(pairs)
}

func isPair(term string) bool {
	return strings.Contains(term, " ")
}
