package upstream

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// editorNode is a node of a doc's content. Only doc, paragraph and text are known to be accepted.
type editorNode struct {
	Type    string       `json:"type"`
	Text    string       `json:"text,omitzero"`
	Content []editorNode `json:"content,omitzero"`
}

func editorTree(paragraphs []string) editorNode {
	nodes := make([]editorNode, len(paragraphs))
	for i, text := range paragraphs {
		nodes[i].Type = "paragraph"
		if text != "" { // editors refuse an empty leaf
			nodes[i].Content = []editorNode{{Type: "text", Text: text}}
		}
	}
	return editorNode{Type: "doc", Content: nodes}
}

// storedNode is as much of an editor tree as tells plain text from anything else.
type storedNode struct {
	Type       string                    `json:"type"`
	Marks      []jsontext.Value          `json:"marks"`
	Attributes map[string]jsontext.Value `json:"attrs"`
	Content    []storedNode              `json:"content"`
}

// IsPlain reports whether the doc holds nothing but paragraphs of unstyled text. Content in a form that
// is not understood counts as not plain.
func (d Doc) IsPlain() bool {
	var tree storedNode
	return decodeInto(&tree, &tree)(d.Content) && tree.isPlain("doc", "paragraph", "text")
}

// isPlain reports whether the node is bare and of the first type, with only the next type inside it.
func (n storedNode) isPlain(types ...string) bool {
	if len(types) == 0 || n.Type != types[0] || len(n.Marks) > 0 {
		return false
	}
	for _, value := range n.Attributes {
		if value.Kind() != 'n' {
			return false
		}
	}
	return !slices.ContainsFunc(n.Content, func(child storedNode) bool { return !child.isPlain(types[1:]...) })
}
