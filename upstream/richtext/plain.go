// Package richtext reads and edits the editor trees of Coline's docs, notes and task descriptions.
//
// Coline publishes almost nothing about their nodes. So whatever is not recognised counts as formatting,
// and an edit copies it byte for byte.
package richtext

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/fastjson"
)

// JavaScript servers cut strings inside surrogate pairs.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// FromText makes a doc with a paragraph for each line, exactly as written.
func FromText(text string) jsontext.Value {
	return newNode("doc", paragraphs(text)...).encode(nil)
}

func paragraphs(text string) (blocks []*node) {
	for line := range strings.SplitSeq(text, "\n") {
		block := newNode("paragraph")
		if line != "" { // editors refuse an empty leaf
			block.setChildren([]*node{plainLeaf.withText(line)})
		}
		blocks = append(blocks, block)
	}
	return blocks
}

// IsPlain reports whether a tree, or a list of blocks, holds no more than paragraphs of unstyled text.
// It is true of a value that is missing or null.
func IsPlain(tree jsontext.Value) bool {
	var decoded any // the form of blocks is not published
	return len(tree) == 0 || fastjson.Unmarshal(tree, &decoded) == nil && (decoded == nil || isPlain(decoded))
}

func isPlain(value any) bool {
	switch value := value.(type) {
	case []any:
		for _, child := range value {
			if !isPlain(child) {
				return false
			}
		}
		return true
	case map[string]any:
		for name, member := range value {
			_, isText := member.(string)
			switch {
			case name == "type", name == "text" && isText, name == "content" && isText:
			case name == "content" && member != nil:
				if !isPlain(member) {
					return false
				}
			case !isDefault(name, member):
				return false
			}
		}
		return value["type"] == "doc" || value["type"] == "paragraph" || value["type"] == "text"
	}
	return false
}

// isDefault reports whether a member says nothing that an editor would not fill in again by itself.
func isDefault(name string, value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			if !isDefault(name, member) {
				return false
			}
		}
		return true
	case []any:
		return len(value) == 0
	}
	return name == "id" || value == nil || value == false || value == 0.0 || value == "" || value == "default" || value == "left"
}
