// Package rank orders tools by how well they answer a request in plain words. It is BM25 over weighted
// fields, with a thesaurus.
package rank

import (
	"math"
	"slices"

	"github.com/agnivade/levenshtein"

	"github.com/colineapp/coline-gateway/internal/text/words"
)

const (
	nameWeight, textWeight, detailWeight = 3, 1, 0.5
	// saturation and lengthPenalty are BM25's k1 and b; usualLength stands for the mean length in words.
	saturation, lengthPenalty, usualLength = 1.2, 0.5, 20
	// A related or misspelt word counts for less than the word itself.
	relatedWeight = 0.7
	// wholeNameBonus is the most that a score grows by when the request has every word of the name.
	wholeNameBonus = 0.6

	maxRequestWords = 32
	maxTypoReadings = 5
	shortestTypo    = 5
)

// Document is what is known of a tool.
type Document struct {
	Name string
	// Text says what it does. Detail is weaker evidence, such as the names of its arguments.
	Text, Detail string
}

// Index is immutable.
type Index struct {
	size     int
	postings map[string][]posting
	// byInitial holds the stems, for finding what a misspelt word meant.
	byInitial map[byte][]string
}

type posting struct {
	document int32
	strength float32
	// nameShare is the part of the document's name that this word is.
	nameShare float32
}

// NewIndex indexes documents.
func NewIndex(documents []Document) *Index {
	index := &Index{size: len(documents), postings: map[string][]posting{}, byInitial: map[byte][]string{}}
	for i, document := range documents {
		name, text := terms(document.Name), terms(document.Text)
		weights := map[string]float32{}
		for _, stem := range terms(document.Detail) {
			weights[stem] = detailWeight
		}
		// A word counts once in a field, so that repeating it wins nothing.
		for _, stem := range text {
			weights[stem] += textWeight / (1 - lengthPenalty + lengthPenalty*float32(len(text))/usualLength)
		}
		for _, stem := range name {
			weights[stem] += nameWeight
		}
		for stem, weight := range weights {
			p := posting{document: int32(i), strength: weight / (weight + saturation)}
			if slices.Contains(name, stem) {
				p.nameShare = 1 / float32(len(name))
			}
			if index.postings[stem] == nil {
				index.byInitial[stem[0]] = append(index.byInitial[stem[0]], stem)
			}
			index.postings[stem] = append(index.postings[stem], p)
		}
	}
	return index
}

// terms returns the stems of a text that carry meaning, each once.
func terms(text string) []string {
	var stems []string
	for _, word := range words.Split(text) {
		if !fillers[word] {
			stems = append(stems, words.Stem(word))
		}
	}
	slices.Sort(stems)
	return slices.Compact(stems)
}

// tally is a document's score so far.
type tally struct {
	score, nameShare float32
	// A word of the request counts once, by the best of its readings.
	word            int32
	best, bestShare float32
}

// Search returns the documents that match, best first. They are numbered through the indexes in order.
func Search(request string, indexes ...*Index) []int {
	size := 0
	for _, index := range indexes {
		size += index.size
	}
	tallies := make([]tally, size)
	stems := terms(request)
	stems = stems[:min(len(stems), maxRequestWords)]
	// Two words for one thing, such as "show" and "view", are no more evidence than one.
	credited := slices.Clone(stems)
	for i, stem := range stems {
		word := int32(i + 1)
		credit(tallies, indexes, word, stem, 1, rarity(indexes, size, stem))
		others := otherReadings(stem, indexes)
		for _, reading := range others {
			if !slices.Contains(credited, reading) {
				credited = append(credited, reading)
				credit(tallies, indexes, word, reading, relatedWeight, rarity(indexes, size, others...))
			}
		}
	}

	// A positive float's bits sort as it does, and plain integers sort several times faster than pairs.
	var keys []uint64
	for document, t := range tallies {
		if t.score > 0 {
			score := t.score * (1 + wholeNameBonus*min(t.nameShare, 1))
			keys = append(keys, uint64(^math.Float32bits(score))<<32|uint64(document))
		}
	}
	slices.Sort(keys)
	found := make([]int, len(keys))
	for i, key := range keys {
		found[i] = int(uint32(key))
	}
	return found
}

// rarity is the inverse document frequency of the commonest stem, so that a word's least likely
// reading does not count for most.
func rarity(indexes []*Index, size int, stems ...string) float32 {
	most := 0
	for _, stem := range stems {
		holders := 0
		for _, index := range indexes {
			holders += len(index.postings[stem])
		}
		most = max(most, holders)
	}
	return float32(math.Log(1 + (float64(size-most)+0.5)/(float64(most)+0.5)))
}

func credit(tallies []tally, indexes []*Index, word int32, stem string, weight, rarity float32) {
	for _, index := range indexes {
		for _, p := range index.postings[stem] {
			t := &tallies[p.document]
			if t.word != word {
				t.word, t.best, t.bestShare = word, 0, 0
			}
			if score := weight * rarity * p.strength; score > t.best {
				t.score, t.best = t.score+score-t.best, score
			}
			if share := weight * p.nameShare; share > t.bestShare {
				t.nameShare, t.bestShare = t.nameShare+share-t.bestShare, share
			}
		}
		tallies = tallies[index.size:]
	}
}

// otherReadings returns what else a stem may stand for.
func otherReadings(stem string, indexes []*Index) []string {
	found := thesaurus[stem]
	if found != nil || len(stem) < shortestTypo || slices.ContainsFunc(indexes, func(index *Index) bool { return index.postings[stem] != nil }) {
		return found
	}
	tolerance := min(len(stem)/4, 2)
	for _, index := range indexes {
		for _, known := range index.byInitial[stem[0]] {
			if gap := len(known) - len(stem); max(gap, -gap) <= 1 && len(found) < maxTypoReadings && levenshtein.ComputeDistance(stem, known) <= tolerance {
				found = append(found, known)
			}
		}
	}
	return found
}
