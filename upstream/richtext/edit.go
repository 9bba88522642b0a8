package richtext

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrStructure means that an edit would have to remove, join or split something other than ordinary
// paragraphs, headings and list items.
var ErrStructure = errors.New("the edit would change a table, an image or another special block")

// Doc is a doc's tree, open for one edit.
type Doc struct {
	root *node
	// pieces is all that the blocks hold, in reading order, and text is their text.
	pieces []piece
	text   string
}

// piece is a part of a block: text from one leaf, another inline node, or the block's end.
type piece struct {
	// block is nil for new text, which goes into whichever block its line falls to.
	block *node
	// inline is nil at the end of a block, and is the block itself if that holds no text, as an image.
	inline *node
	text   string
}

func (p piece) endsBlock() bool { return p.inline == nil }

// continues reports whether p and the text before it can be one leaf. Two old leaves stay apart.
func (p piece) continues(before piece) bool {
	a, b := before.inline, p.inline
	return a == b || (p.block == nil || before.block == nil) && b.isLeaf() &&
		bytes.Equal(a.raw[:a.textAt.start], b.raw[:b.textAt.start]) && bytes.Equal(a.raw[a.textAt.end:], b.raw[b.textAt.end:])
}

// Open reads a tree. Its error is [ErrUnreadable].
func Open(tree jsontext.Value) (*Doc, error) {
	root, err := parse(tree)
	if err != nil {
		return nil, err
	}
	d := &Doc{root: root}
	for _, block := range root.children {
		d.collect(block)
	}
	var text strings.Builder
	for _, p := range d.pieces {
		text.WriteString(p.text)
	}
	d.text = text.String()
	return d, nil
}

func (d *Doc) collect(block *node) {
	switch {
	case block.holdsText():
		for _, inline := range block.children {
			p := piece{block: block, inline: inline}
			if inline.isLeaf() {
				p.text = inline.text
			} else if inline.isBreak() {
				p.text = "\n"
			}
			d.pieces = append(d.pieces, p)
		}
	case len(block.children) == 0:
		d.pieces = append(d.pieces, piece{block: block, inline: block})
	default:
		for _, child := range block.children {
			d.collect(child)
		}
		return
	}
	d.pieces = append(d.pieces, piece{block: block, text: "\n"})
}

// Text has a line for each block. Mentions, images and other nodes without text take no room in it.
func (d *Doc) Text() string {
	return strings.TrimSuffix(d.text, "\n")
}

// Append returns the tree with a paragraph at its end for each line of text.
func (d *Doc) Append(text string) (jsontext.Value, error) {
	if blocks := d.root.children; len(blocks) == 1 && blocks[0].is("paragraph") && len(blocks[0].children) == 0 {
		return d.Replace(0, 0, text) // an editor's empty doc
	}
	d.root.setChildren(slices.Concat(d.root.children, paragraphs(text)))
	return d.root.encode(nil), nil
}

// Replace returns the tree with other text between two offsets of [Doc.Text]. Words that stay keep
// their marks, new words take those of the words they replace, and no node without text is removed.
func (d *Doc) Replace(start, end int, text string) (jsontext.Value, error) {
	if d.text[end] == '\n' {
		end, text = end+1, text+"\n"
	}
	var hunks []hunk
	for _, h := range lineHunks(d.text[start:end], text, start) {
		switch added, removed := h.text, d.text[h.start:h.end]; {
		case removed == "" && h.start > start && strings.HasSuffix(added, "\n"):
			// New lines belong with the line before them: the next may be outside its list.
			hunks = append(hunks, hunk{span{h.start - 1, h.start - 1}, "\n" + added[:len(added)-1]})
		case added == "" && h.start > start && strings.HasSuffix(removed, "\n") && d.pieceAt(h.end-1).endsBlock():
			// Lines go with the break before them, so that the block after them is not touched.
			hunks = append(hunks, hunk{span{h.start - 1, h.end - 1}, ""})
		default:
			hunks = append(hunks, wordHunks(removed, added, h.start)...)
		}
	}
	if err := d.rebuild(d.apply(hunks)); err != nil {
		return nil, err
	}
	return d.root.encode(nil), nil
}

func (d *Doc) pieceAt(offset int) piece {
	for _, p := range d.pieces {
		if offset -= len(p.text); offset < 0 {
			return p
		}
	}
	return piece{}
}

// apply returns the pieces as the hunks, which are in order, leave them.
func (d *Doc) apply(hunks []hunk) (edited []piece) {
	rest, at := slices.Clone(d.pieces), 0
	// take removes the pieces up to an offset from rest, and divides a leaf that spans it.
	take := func(offset int) (taken []piece) {
		for at < offset {
			p := rest[0]
			if length := offset - at; length < len(p.text) {
				p.text, rest[0].text = p.text[:length], p.text[length:]
			} else {
				rest = rest[1:]
			}
			taken, at = append(taken, p), at+len(p.text)
		}
		return taken
	}
	for _, h := range hunks {
		edited = append(edited, take(h.start)...)
		replaced := take(h.end)
		neighbours := replaced
		if len(replaced) == 0 {
			neighbours = []piece{{}, rest[0]}
			if len(edited) > 0 {
				neighbours[0] = edited[len(edited)-1]
			}
		}
		block := neighbours[0].block
		if len(replaced) == 0 {
			block = rest[0].block
		}
		edited = append(edited, newPieces(h.text, plainest(neighbours), block.isCode())...)
		for _, p := range replaced {
			if p.text == "" {
				edited = append(edited, p)
			}
		}
	}
	return append(edited, rest...)
}

// plainest picks the leaf whose marks new text takes, so that a link or bold does not spread.
func plainest(pieces []piece) *node {
	var best *node
	for _, p := range pieces {
		leaf := p.inline
		if leaf == nil || !leaf.isLeaf() {
			leaf = plainLeaf
		}
		if best == nil || leaf.marks < best.marks || best == plainLeaf && leaf.marks == 0 {
			best = leaf
		}
	}
	return best
}

func newPieces(text string, like *node, inCode bool) (pieces []piece) {
	lines := []string{text}
	if !inCode {
		lines = strings.Split(text, "\n")
	}
	for i, line := range lines {
		if i > 0 {
			pieces, like = append(pieces, piece{text: "\n"}), plainLeaf
		}
		if line != "" {
			pieces = append(pieces, piece{inline: like, text: line})
		}
	}
	return pieces
}
