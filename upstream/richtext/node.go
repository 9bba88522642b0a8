package richtext

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/fastjson"
)

// ErrUnreadable means that a value is not an editor tree.
var ErrUnreadable = errors.New("not an editor tree")

// node keeps the JSON that it was read from, and an edit replaces only its text or its content in that.
type node struct {
	kind, text string
	// marks is how many styles a text leaf has.
	marks    int
	parent   *node
	children []*node

	raw []byte
	// textAt and contentAt are where those members' values are in raw. They are zero if it has none.
	textAt, contentAt span
	changed           bool
}

type span struct{ start, end int }

var plainLeaf = &node{kind: "text", raw: []byte(`{"type":"text","text":""}`), textAt: span{22, 24}}

func newNode(kind string, children ...*node) *node {
	n := &node{kind: kind, raw: append(fastjson.AppendString([]byte(`{"type":`), kind), '}')}
	n.setChildren(children)
	return n
}

func parse(tree jsontext.Value) (*node, error) {
	root, err := parseNode(jsontext.NewDecoder(bytes.NewBuffer(tree), lenient), tree)
	if err != nil || root.kind != "doc" {
		return nil, ErrUnreadable
	}
	return root, nil
}

func parseNode(in *jsontext.Decoder, source []byte) (*node, error) {
	if token, err := in.ReadToken(); err != nil || token.Kind() != '{' {
		return nil, ErrUnreadable
	}
	n, start := &node{}, int(in.InputOffset())-len("{")
	for in.PeekKind() == '"' {
		name, err := in.ReadToken()
		if err != nil {
			return nil, err
		}
		if err := n.parseMember(name.String(), in, source, start); err != nil {
			return nil, err
		}
	}
	_, err := in.ReadToken()
	n.raw = source[start:in.InputOffset()]
	return n, err
}

func (n *node) parseMember(name string, in *jsontext.Decoder, source []byte, start int) error {
	if name == "content" && in.PeekKind() == '[' {
		_, _ = in.ReadToken() // it was just peeked at
		n.contentAt.start = int(in.InputOffset()) - len("[") - start
		for in.PeekKind() != ']' {
			child, err := parseNode(in, source)
			if err != nil {
				return err
			}
			child.parent, n.children = n, append(n.children, child)
		}
		_, err := in.ReadToken()
		n.contentAt.end = int(in.InputOffset()) - start
		return err
	}
	value, err := in.ReadValue()
	end := int(in.InputOffset()) - start
	switch at := (span{end - len(value), end}); {
	case err != nil:
	case name == "type":
		err = fastjson.Unmarshal(value, &n.kind)
	case name == "text" && value.Kind() == '"':
		n.textAt, err = at, fastjson.Unmarshal(value, &n.text)
	case name == "content" && value.Kind() == 'n':
		n.contentAt = at
	case name == "content" && (n.holdsText() || n.kind == "doc"):
		err = ErrUnreadable
	case name == "marks":
		n.marks = bytes.Count(value, []byte(`"type"`))
	}
	return err
}

func (n *node) encode(out []byte) []byte {
	if !n.changed {
		return append(out, n.raw...)
	}
	at, opening := n.contentAt, "["
	if at == (span{}) {
		at, opening = span{len(n.raw) - len("}"), len(n.raw) - len("}")}, `,"content":[`
	}
	out = append(append(out, n.raw[:at.start]...), opening...)
	for i, child := range n.children {
		if i > 0 {
			out = append(out, ',')
		}
		out = child.encode(out)
	}
	return append(append(out, ']'), n.raw[at.end:]...)
}

// withText returns a leaf that has all else from this one.
func (n *node) withText(text string) *node {
	if text == n.text {
		return n
	}
	return &node{kind: n.kind, text: text, raw: slices.Concat(n.raw[:n.textAt.start], fastjson.AppendString(nil, text), n.raw[n.textAt.end:])}
}

func (n *node) setChildren(children []*node) {
	if slices.Equal(n.children, children) {
		return
	}
	n.children = children
	for _, child := range children {
		child.parent = n
	}
	for above := n; above != nil && !above.changed; above = above.parent {
		above.changed = true
	}
}

// replaceWith puts nodes, among which n may be, in the place of n.
func (n *node) replaceWith(nodes ...*node) {
	siblings := n.parent.children
	i := slices.Index(siblings, n)
	n.parent.setChildren(slices.Concat(siblings[:i], nodes, siblings[i+1:]))
}

// The names below are Tiptap's, with ProseMirror's own spellings. A wrong guess makes an edit more
// cautious, and never loses a node.

func (n *node) is(kinds ...string) bool {
	return slices.ContainsFunc(kinds, func(kind string) bool { return strings.EqualFold(strings.ReplaceAll(n.kind, "_", ""), kind) })
}

func (n *node) isLeaf() bool { return n.kind == "text" && n.textAt != span{} }

func (n *node) isBreak() bool { return n.is("hardBreak") }

func (n *node) isCode() bool { return n.is("codeBlock") }

func (n *node) isListItem() bool { return n.is("listItem", "taskItem") }

func (n *node) isOrdinaryBlock() bool { return n.is("paragraph", "heading") || n.isCode() }

// isWrapper reports whether the node means nothing once it is empty.
func (n *node) isWrapper() bool {
	return n.isListItem() || n.is("bulletList", "orderedList", "taskList", "blockquote")
}

func (n *node) holdsText() bool {
	return n.isOrdinaryBlock() || slices.ContainsFunc(n.children, (*node).isLeaf)
}
