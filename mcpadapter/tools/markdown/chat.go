// Package markdown tells code from prose in a chat message.
package markdown

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxDepth counts the lists and list items around a line.
const maxDepth = 32

// chatParser tells code from prose, and no more: goldmark takes quadratic time over links, emphasis
// and nested quotes.
var chatParser = parser.NewParser(
	parser.WithBlockParsers(
		util.Prioritized(shallowLists{parser.NewListParser()}, 1), util.Prioritized(parser.NewListItemParser(), 2),
		util.Prioritized(parser.NewCodeBlockParser(), 3), util.Prioritized(parser.NewFencedCodeBlockParser(), 4),
		util.Prioritized(parser.NewParagraphParser(), 5)),
	parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 1)),
)

// shallowLists reads lists nested past any real use as prose, for the same reason.
type shallowLists struct{ parser.BlockParser }

func (l shallowLists) Open(parent ast.Node, reader text.Reader, state parser.Context) (ast.Node, parser.State) {
	if len(state.OpenedBlocks()) > maxDepth {
		return nil, parser.NoChildren
	}
	return l.BlockParser.Open(parent, reader, state)
}

// OutsideCode returns the offset of each use of a mark in a chat message that is not in code.
func OutsideCode(message string, mark byte) (offsets []int) {
	if strings.IndexByte(message, mark) < 0 {
		return nil
	}
	_ = ast.Walk(chatParser.Parse(text.NewReader([]byte(message))), func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it returns no error
		switch node := node.(type) {
		case *ast.CodeSpan:
			return ast.WalkSkipChildren, nil
		case *ast.Text:
			for at := node.Segment.Start; entering; at++ {
				ahead := strings.IndexByte(message[at:node.Segment.Stop], mark)
				if ahead < 0 {
					break
				}
				at += ahead
				offsets = append(offsets, at)
			}
		}
		return ast.WalkContinue, nil
	})
	return offsets
}
