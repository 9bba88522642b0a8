package rank

import (
	"math"
	"slices"

	"github.com/agnivade/levenshtein"

	"github.com/colineapp/coline-gateway/internal/text/words"
)

const (
	// A synonym or misspelt word counts for less than the word itself, and so does a pair of words.
	synonymWeight, pairWeight = 0.7, 0.35
	// wholeNameBonus is the most that a score grows by when the request has every word of the name.
	wholeNameBonus = 0.25
	// A match fits if the strengths of its words add up to this, or to twice this if the request has several.
	fittingStrength = 0.3

	// ShortList is how many of the first places are closed to a tool that would destroy unasked.
	ShortList = 3

	// MaxRequestLength is how many characters of a request count.
	MaxRequestLength = 400

	maxTypoReadings = 5
	shortestTypo    = 6
)

// tally is a document's score so far.
type tally struct {
	score, nameShare, evidence float32
	// A word of the request counts once, by the best of its readings.
	word            int32
	best, bestShare float32
}

type scorer struct {
	indexes []*Index
	tallies []tally
	word    int32
	// subjects counts the words that are not weak.
	subjects float32
}

// Search returns the documents that match and that keep accepts, best first. They are numbered through
// the indexes in order. If fits is false, none has more than a passing word in common with the request.
func Search(request string, keep func(document int) bool, indexes ...*Index) (found []int, fits bool) {
	request = words.First(request, MaxRequestLength)
	var effects []Effect
	for _, index := range indexes {
		effects = append(effects, index.effects...)
	}
	s := scorer{indexes: indexes, tallies: make([]tally, len(effects))}
	s.score(request)
	asked := intentOf(request)

	// A positive float's bits sort as it does, and plain integers sort several times faster than pairs.
	var keys []uint64
	for document, t := range s.tallies {
		if t.score == 0 || !keep(document) {
			continue
		}
		score := t.score * (1 + wholeNameBonus*min(t.nameShare, 1)) * asked.weight(effects[document])
		keys = append(keys, uint64(^math.Float32bits(score))<<32|uint64(document))
	}
	slices.Sort(keys)

	if asked == toAddOrChange && len(keys) > 0 && effects[uint32(keys[0])] == Overwrites {
		asked = toChange
	}
	var heldBack []int
	for _, key := range keys {
		document := int(uint32(key))
		if len(found) < ShortList && !asked.allows(effects[document]) {
			heldBack = append(heldBack, document)
			continue
		}
		fits = fits || s.tallies[document].evidence >= fittingStrength*min(max(s.subjects, 1), 2)
		if found = append(found, document); len(found) == ShortList {
			found = append(found, heldBack...)
		}
	}
	return found, fits
}

func (s *scorer) score(request string) {
	stems, pairs := termsOf(request)
	// Two words for one thing, such as "show" and "view", are no more evidence than one.
	credited := slices.Clone(stems)
	typed := map[string]string{}
	for _, word := range words.Split(request) {
		typed[words.Stem(word)] = word
	}
	for _, stem := range stems {
		s.word++
		if !weakWords[stem] {
			s.subjects++
		}
		s.credit(stem, 1, s.rarity(stem))
		others := s.otherReadings(stem, typed[stem])
		for _, reading := range others {
			if !slices.Contains(credited, reading) {
				credited = append(credited, reading)
				s.credit(reading, synonymWeight, s.rarity(others...))
			}
		}
	}
	for _, pair := range pairs {
		s.word++
		s.credit(pair, pairWeight, s.rarity(pair))
	}
}

// rarity is the inverse document frequency of the commonest term, so that a word's least likely
// reading does not count for most.
func (s *scorer) rarity(terms ...string) float32 {
	var most float32
	for _, term := range terms {
		var frequency float32
		for _, index := range s.indexes {
			frequency += index.terms[term].frequency
		}
		most = max(most, frequency)
	}
	return float32(math.Log(1 + float64(len(s.tallies))/float64(most+1)))
}

func (s *scorer) credit(term string, weight, rarity float32) {
	tallies := s.tallies
	for _, index := range s.indexes {
		for _, p := range index.terms[term].postings {
			t := &tallies[p.document]
			if t.word != s.word {
				t.word, t.best, t.bestShare = s.word, 0, 0
			}
			if score := weight * rarity * p.strength; score > t.best {
				t.score, t.best = t.score+score-t.best, score
			}
			if share := weight * p.nameShare; share > t.bestShare {
				t.nameShare, t.bestShare = t.nameShare+share-t.bestShare, share
			}
			if !isPair(term) && !weakWords[term] {
				t.evidence += p.strength
			}
		}
		tallies = tallies[len(index.effects):]
	}
}

// otherReadings returns what else a stem may stand for.
func (s *scorer) otherReadings(stem, word string) []string {
	found := synonyms[stem]
	if found != nil || len(word) < shortestTypo || slices.ContainsFunc(s.indexes, func(index *Index) bool { return index.terms[stem].postings != nil }) {
		return found
	}
	tolerance := min((len(word)-1)/4, 2)
	for _, index := range s.indexes {
		for _, known := range index.byInitial[word[0]] {
			if gap := len(known) - len(word); max(gap, -gap) <= 1 && len(found) < maxTypoReadings && levenshtein.ComputeDistance(word, known) <= tolerance {
				found = append(found, words.Stem(known))
			}
		}
	}
	return found
}
