package fit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit/rawjson"
)

// A result is divided into labels and content. Labels are an object's short members, such as its id and
// title, and are repeated in every part that has some of that object. Content is the rest, in order: it is
// given once, and a cursor counts the bytes of it that have been given.
const (
	labelWeight = 400 * perToken
	// maxLabelsWeight is for the labels of all the objects around any one value.
	maxLabelsWeight = 3000 * perToken
	// wholeWeight is the most that a value can weigh and never be divided.
	wholeWeight = 12_000 * perToken
	// minSliceWeight is the least room in which a long text is begun.
	minSliceWeight = 1000 * perToken
	maxNoteTokens  = 1500
	// reserveWeight is for the sentences that are added to the note, and for what stands for members left out.
	reserveWeight = 1000 * perToken

	cursorPrefix = "part~"
)

var (
	// ErrChanged means that a result no longer begins with what its earlier parts gave.
	ErrChanged = errors.New("the result has changed")
	// ErrIndivisible means that a result has no parts small enough.
	ErrIndivisible = errors.New("the result cannot be divided")
)

// Cursor leads to a part of a result. Nothing is stored for it: the call runs again.
type Cursor struct {
	// Own is the tool's own cursor, with which it gave the result.
	Own string

	offset int
	// proof is a digest of the content before offset.
	proof string
}

// MayHoldCursor is a quick test of a call's arguments.
func MayHoldCursor(arguments []byte) bool {
	return bytes.Contains(arguments, []byte(cursorPrefix))
}

// ParseCursor reads any cursor. One that is not from [Divide] is the tool's own, and leads to a first part.
func ParseCursor(written string) Cursor {
	rest, ours := strings.CutPrefix(strings.TrimSpace(written), cursorPrefix)
	if fields := strings.SplitN(rest, "~", 3); ours && len(fields) == 3 {
		if offset, err := strconv.Atoi(fields[0]); err == nil && offset > 0 {
			return Cursor{Own: fields[2], offset: offset, proof: fields[1]}
		}
	}
	return Cursor{Own: written}
}

// Continues reports whether the cursor leads past a first part.
func (c Cursor) Continues() bool {
	return c.offset > 0
}

func (c Cursor) String() string {
	return fmt.Sprintf("%s%d~%s~%s", cursorPrefix, c.offset, c.proof, c.Own)
}

// Part is as much of a result as fits.
type Part struct {
	Result jsontext.Value
	// Last is false if some of the result is left out.
	Last bool
}

// Divide returns the part of a result that a cursor leads to, valid against the result's schema. Unless it
// is the last, its note says where it stops and how to go on with the named tool, and it has lost whatever
// would say that it is complete or lead past the rest. Without a tool's name it has no cursor.
func Divide(result jsontext.Value, s *jsonschema.Schema, from Cursor, tool string) (Part, error) {
	members, note := remove(membersOf(result), "note")
	members, ownNext := remove(members, "next_cursor")
	note = NewRoom(maxNoteTokens).Text(note)
	divide := func(last bool) (*divider, []member) {
		d := &divider{from: from, last: last, digest: sha256.New()}
		d.room.weight = MaxTokens*perToken - reserveWeight - weigh(rawjson.Quote(note)) - weigh(ownNext) - weigh(from.Own)
		return d, d.object(members, scope{place: place{schema: s}, labels: maxLabelsWeight})
	}
	d, given := divide(false)
	if d.stop == "" {
		d, given = divide(true)
	}
	switch {
	case from.Continues() && !d.proven:
		return Part{}, ErrChanged
	case d.stop != "" && d.offset == from.offset:
		return Part{}, ErrIndivisible
	}

	var sentences []string
	if d.start != "" && from.Continues() {
		sentences = append(sentences, fmt.Sprintf("This continues an earlier result, from %.200s.", d.start))
	}
	if d.stop != "" {
		given = slices.DeleteFunc(given, func(m member) bool { return m.Name == "complete" })
		given = append(given, member{Name: "complete", Value: jsontext.Value("false")})
		sentences = append(sentences, fmt.Sprintf("This result was too large, and is cut at %.300s; the rest is left out.", d.stop))
		if ownNext = ""; tool != "" {
			ownNext = Cursor{Own: from.Own, offset: d.offset, proof: d.proof()}.String()
			sentences = append(sentences, fmt.Sprintf("For the rest, call %.200s with the same arguments and next_cursor as cursor.", tool))
		}
	}
	if ownNext != "" {
		given = append(given, member{Name: "next_cursor", Value: rawjson.Quote(ownNext)})
	}
	part := Part{withNote(append(given, member{Name: "note", Value: rawjson.Quote(note)}), strings.Join(sentences, " ")), d.stop == ""}
	if !Fits(part.Result) {
		return Part{}, ErrIndivisible
	}
	return part, nil
}

// divider walks a result's content once. Each method returns what this part has of a value, or nil.
type divider struct {
	from Cursor
	// last is set when the part is known to reach the end.
	last bool
	room Room

	offset int
	digest hash.Hash
	proven bool
	// start and stop say where the part's content begins and, if it is cut, ends.
	start, stop string
}

// scope is what a value inherits from the objects around it.
type scope struct {
	place
	// labels is the weight left for labels.
	labels int
	inList bool
}

func (d *divider) proof() string {
	return hex.EncodeToString(d.digest.Sum(nil)[:8])
}

func (d *divider) pass(content []byte) {
	d.digest.Write(content)
	if d.offset += len(content); d.offset == d.from.offset {
		d.proven = d.proof() == d.from.proof
	}
}

func (d *divider) begin(where string) {
	if d.start == "" {
		d.start = where
	}
}

func (d *divider) value(m member, in scope) jsontext.Value {
	if d.stop != "" {
		return nil
	}
	// The name and the comma, and brackets.
	frame := weigh(m.Name) + 3*perToken
	d.room.weight -= frame
	var given jsontext.Value
	switch kind := m.Value.Kind(); {
	case within(m.Value, wholeWeight) || in.depth > maxDepth:
		given = d.whole(m.Value, in)
	case kind == '"':
		given = d.text(rawjson.Text(m.Value), in)
	case kind == '[':
		given = d.array(membersOf(m.Value), in)
	case kind == '{':
		before, room := max(d.offset, d.from.offset), d.room
		if members := d.object(membersOf(m.Value), in); d.offset > before || d.from.offset == 0 && d.stop == "" {
			given = rawjson.Join('{', members)
		} else {
			d.room = room
		}
	default:
		given = d.whole(m.Value, in)
	}
	if given == nil {
		d.room.weight += frame
	}
	return given
}

func (d *divider) whole(value jsontext.Value, in scope) jsontext.Value {
	if d.offset < d.from.offset {
		d.pass(value)
		return nil
	}
	if !within(value, d.room.weight) {
		d.stop = in.path
		return nil
	}
	d.begin(in.path)
	d.room.weight -= weigh(value)
	d.pass(value)
	return value
}

func (d *divider) text(text string, in scope) jsontext.Value {
	skipped := min(max(d.from.offset-d.offset, 0), len(text))
	if skipped > 0 {
		d.pass([]byte(text[:skipped]))
	}
	if skipped == len(text) {
		return nil
	}
	if d.room.weight < minSliceWeight {
		d.stop = in.path
		return nil
	}
	where := func(offset int) string {
		return fmt.Sprintf("%s, after %d of its %d characters", in.path, utf8.RuneCountInString(text[:offset]), utf8.RuneCountInString(text))
	}
	slice := d.room.Text(text[skipped:])
	d.begin(where(skipped))
	d.pass([]byte(slice))
	if end := skipped + len(slice); end < len(text) {
		d.stop = where(end)
	}
	return rawjson.Quote(slice)
}

func (d *divider) array(items []member, in scope) jsontext.Value {
	var given []member
	in.inList = true
	for i, item := range items {
		inner := in
		inner.place = in.at(item, "["+strconv.Itoa(i)+"]")
		if value := d.value(item, inner); value != nil {
			given = append(given, member{Value: value})
		}
		if d.stop != "" {
			d.stop += fmt.Sprintf(" (%s has %d items)", in.path, len(items))
			break
		}
	}
	if given == nil {
		return nil
	}
	return rawjson.Join('[', given)
}

func (d *divider) object(members []member, in scope) []member {
	given := make([]member, len(members))
	var content []int
	for i, m := range members {
		given[i].Name = m.Name
		frame := weigh(m.Name) + 2*perToken
		// A list that was repeated would seem to have more items.
		isList := !in.inList && m.Value.Kind() == '[' && len(m.Value) > len("[]")
		if isList || !within(m.Value, min(labelWeight, in.labels-frame)) {
			content = append(content, i)
			continue
		}
		weight := frame + weigh(m.Value)
		in.labels, d.room.weight = in.labels-weight, d.room.weight-weight
		if given[i].Value = m.Value; !d.last && !in.inList {
			given[i].Value = unfinished(in.schema, m)
		}
	}
	for _, i := range content {
		m, inner := members[i], in
		inner.place = in.at(m, m.Name)
		if given[i].Value = d.value(m, inner); given[i].Value == nil {
			given[i].Value = leftOut(in.schema, m)
		} else if !d.last && !in.inList && within(m.Value, wholeWeight) {
			given[i].Value = unfinished(in.schema, m)
		}
	}
	return given
}

// unfinished returns a member as a part must give it that is not the last: without a cursor that leads past
// the rest, a claim to be complete, or a version, which vouches that a text was read to its end.
func unfinished(object *jsonschema.Schema, m member) jsontext.Value {
	switch name, kind := words.Fold(m.Name), m.Value.Kind(); {
	case kind == '{':
		members := membersOf(m.Value)
		for i, inner := range members {
			members[i].Value = unfinished(schemaOf(object, m), inner)
		}
		return rawjson.Join('{', members)
	case kind == 't' && name == "complete":
		return jsontext.Value("false")
	case kind == 'f' && name == "hasmore":
		return jsontext.Value("true")
	case name == "version", name == "next", name == "nextpage", name == "nextoffset", strings.HasSuffix(name, "cursor"), strings.HasSuffix(name, "pagetoken"):
		return leftOut(object, m)
	}
	return m.Value
}
