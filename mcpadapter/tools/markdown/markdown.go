// Package markdown turns Markdown into paragraphs of plain text, which is all that Coline's editor
// tree is known to hold. It also tells code from prose in a chat message.
//
// [Paragraphs] copies the source and rewrites only markup that it has recognised, so what it does not
// understand stays as written. That includes the marks of headings, lists, quotes, tables and code,
// which are all that can show structure in plain text.
package markdown

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// goldmark's cost is quadratic in these two, so text past either stays as written.
const (
	// maxDepth counts the quotes, lists and list items around a line.
	maxDepth = 32
	// maxMarks counts the characters of inline markup that are parsed together.
	maxMarks = 200
)

// Link reference definitions are not collected: they stay where they are, and so do their uses.
// Copying a long address to each use would make the result quadratic in size.
var blockParser = parser.NewParser(parser.WithBlockParsers(shallowBlockParsers()...))

var effortKey = parser.NewContextKey()

// effort is what is left for finding one source's blocks. Each line costs a step for each block
// around it, which its indent or marks pay for unless it is blank.
type effort struct{ steps int }

// Paragraphs returns one paragraph for each line of source, whose lines end in \n. A blank line
// is an empty string.
func Paragraphs(source string) []string {
	in := []byte(source)
	out := make([]byte, 0, len(in))
	copied := 0
	for _, run := range proseRuns(in) {
		out = append(out, in[copied:run.Start]...)
		out = appendProse(out, in[run.Start:run.Stop])
		copied = run.Stop
	}
	out = append(out, in[copied:]...)
	return strings.Split(string(bytes.Trim(out, "\n")), "\n")
}

// proseRuns finds, in order, the text of paragraphs and headings, and so passes over code and HTML.
func proseRuns(source []byte) []text.Segment {
	state, left := parser.NewContext(), &effort{steps: len(source) + maxDepth*maxDepth}
	state.Set(effortKey, left)
	document := blockParser.Parse(text.NewReader(source), parser.WithContext(state))
	if left.steps < 0 {
		return nil
	}
	var runs []text.Segment
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it returns no error
		switch node.(type) {
		case *ast.Paragraph, *ast.TextBlock, *ast.Heading:
			if entering {
				runs = appendRuns(runs, source, node.Lines())
			}
			return ast.WalkSkipChildren, nil
		}
		return ast.WalkContinue, nil
	})
	return runs
}

// appendRuns groups a block's lines into runs of at most maxMarks. A line with more is in none.
func appendRuns(runs []text.Segment, source []byte, lines *text.Segments) []text.Segment {
	room := -1
	for _, line := range lines.Sliced(0, lines.Len()) {
		marks := countMarks(source[line.Start:line.Stop])
		if marks <= room {
			runs[len(runs)-1].Stop = line.Stop
			room -= marks
		} else if room = maxMarks - marks; room >= 0 {
			runs = append(runs, text.NewSegment(line.Start, line.Stop))
		}
	}
	return runs
}

func countMarks(line []byte) (marks int) {
	for _, c := range line {
		switch c {
		case '*', '[', '`', '<':
			marks++
		}
	}
	return marks
}

// shallow gives up below maxDepth, or when its effort is spent.
type shallow struct{ parser.BlockParser }

func shallowBlockParsers() []util.PrioritizedValue {
	parsers := parser.DefaultBlockParsers()
	for i := range parsers {
		parsers[i].Value = shallow{parsers[i].Value.(parser.BlockParser)}
	}
	return parsers
}

func (s shallow) Open(parent ast.Node, reader text.Reader, state parser.Context) (ast.Node, parser.State) {
	depth := 0
	for above := parent.Parent(); above != nil; above = above.Parent() {
		depth++
	}
	// A list must get its item, so the refusal falls on what the item holds.
	if depth > maxDepth && parent.Kind() != ast.KindList {
		state.Get(effortKey).(*effort).steps = -1
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, state)
}

func (s shallow) Continue(node ast.Node, reader text.Reader, state parser.Context) parser.State {
	left := state.Get(effortKey).(*effort)
	if left.steps--; left.steps < 0 {
		return parser.Close
	}
	return s.BlockParser.Continue(node, reader, state)
}
