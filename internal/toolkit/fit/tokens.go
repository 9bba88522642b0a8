// Package fit keeps results within what a client will show a model. It measures them, lets a tool fill
// the room that it has, and divides a result that is still too large into parts.
package fit

import (
	"strings"
	"unicode/utf8"

	"github.com/colineapp/coline-gateway/internal/fastjson"
)

const (
	// MaxTokens bounds the JSON of a result. No character counts as less than 3/8 of a token, so a
	// result within it also has fewer than 60,000 characters.
	MaxTokens = 20_000
	// RoomTokens is how much of that a tool may fill. The rest is for its note, cursor and links.
	RoomTokens = 18_000

	// Weights are in eighths of a token.
	perToken  = 8
	minWeight = 3
)

type class uint8

const (
	other class = iota
	vowel
	consonant
	capital
	digit
	space
	quoteMark
	syntax
	// nonASCII bytes count as a token each, which no tokenizer exceeds in any script.
	nonASCII
	classCount
)

var classes = func() (table [256]class) {
	for c := utf8.RuneSelf; c < len(table); c++ {
		table[c] = nonASCII
	}
	for kind, members := range [...]string{
		vowel: "aeiouy", consonant: "bcdfghjklmnpqrstvwxz", capital: "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
		digit: "0123456789", space: " ", quoteMark: `"`, syntax: "{}[]:,",
	} {
		for _, c := range members {
			table[c] = class(kind)
		}
	}
	return table
}()

// weights gives a byte's weight by the class of the byte before it and its own. Tokenizers join what
// can be pronounced and break where the class changes, so prose is light, and ids and base64 are heavy.
var weights = [classCount][classCount]uint8{
	other:     {7, 5, 5, 8, 8, 3, 6, 6, 8},
	vowel:     {8, 4, 3, 8, 8, 3, 6, 8, 8},
	consonant: {8, 3, 6, 8, 8, 3, 6, 8, 8},
	capital:   {8, 4, 5, 6, 8, 3, 8, 8, 8},
	digit:     {8, 8, 8, 8, 4, 8, 8, 8, 8},
	space:     {6, 5, 5, 6, 8, 3, 6, 6, 8},
	quoteMark: {7, 5, 5, 8, 8, 3, 3, 3, 8},
	syntax:    {7, 6, 6, 8, 8, 3, 3, 5, 8},
	nonASCII:  {8, 8, 8, 8, 8, 8, 8, 8, 8},
}

// pairWeights is weights by the bytes themselves, the earlier in the low half, so that each takes one lookup.
var pairWeights = func() (table [1 << 16]uint8) {
	for pair := range table {
		table[pair] = weights[classes[uint8(pair)]][classes[pair>>8]]
	}
	return table
}()

func weigh[Text ~string | ~[]byte](text Text) int {
	weight := min(len(text), 1) * perToken
	pair := func(t Text) int { return int(pairWeights[uint16(t[0])|uint16(t[1])<<8]) }
	for ; len(text) > 4; text = text[4:] {
		weight += pair(text) + pair(text[1:]) + pair(text[2:]) + pair(text[3:])
	}
	for ; len(text) > 1; text = text[1:] {
		weight += pair(text)
	}
	return weight
}

// within is weigh(text) <= limit, and reads only text whose length leaves that open.
func within[Text ~string | ~[]byte](text Text, limit int) bool {
	return len(text)*perToken <= limit || len(text)*minWeight <= limit && weigh(text) <= limit
}

// Tokens estimates, on the high side, how many tokens a text takes.
func Tokens[Text ~string | ~[]byte](text Text) int {
	return (weigh(text) + perToken - 1) / perToken
}

// Fits reports whether an encoded result is within [MaxTokens].
func Fits(result []byte) bool {
	return within(result, MaxTokens*perToken)
}

// Room is what is left of a result for a tool to fill.
type Room struct {
	weight int
}

// NewRoom returns a room of so many tokens, usually [RoomTokens].
func NewRoom(tokens int) *Room {
	return &Room{tokens * perToken}
}

// Left is the number of tokens that are free.
func (r *Room) Left() int {
	return r.weight / perToken
}

// Take makes room for a value as it will be encoded. If there is too little, it takes none and gives false.
func (r *Room) Take(value any) bool {
	encoded, _ := fastjson.Marshal(value) // encoding the result reports the fault
	weight := weigh(encoded) + perToken
	if weight > r.weight {
		return false
	}
	r.weight -= weight
	return true
}

// Fill takes items in order, and returns how many there was room for. It is at least one if there are
// any, so that a cursor always advances: the call path divides an item that is too large by itself.
func Fill[Item any](r *Room, items []Item) int {
	for i := range items {
		if !r.Take(&items[i]) {
			return max(i, 1)
		}
	}
	return len(items)
}

// Text takes the longest start of a text that there is room for as a JSON string.
func (r *Room) Text(text string) string {
	before, start, weight := quoteMark, 0, r.weight
	for i := range len(text) {
		c := text[i]
		if utf8.RuneStart(c) {
			start, r.weight = i, weight
		}
		weight -= int(weights[before][classes[c]])
		before = classes[c]
		switch {
		case c >= ' ' && c != '"' && c != '\\':
		case strings.IndexByte("\"\\\n\r\t", c) >= 0:
			weight, before = weight-len(`\n`)*perToken+minWeight, nonASCII
		default:
			weight, before = weight-len(`\u0000`)*perToken+minWeight, nonASCII
		}
		if weight < 0 {
			return text[:start]
		}
	}
	r.weight = weight
	return text
}
