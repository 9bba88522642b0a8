package richtext

import (
	"cmp"
	"slices"
)

// rebuild makes the tree hold these pieces. It works on sections: the stretches between the ends of
// blocks that the edit left. A section spans several blocks if it joined them, and has several lines
// if it split one.
func (d *Doc) rebuild(pieces []piece) error {
	var blocks []*node
	for _, p := range d.pieces {
		if p.endsBlock() {
			blocks = append(blocks, p.block)
		}
	}
	var emptied []*node
	lines := [][]piece{nil}
	for _, p := range pieces {
		switch {
		case !p.endsBlock():
			lines[len(lines)-1] = append(lines[len(lines)-1], p)
		case p.block == nil:
			lines = append(lines, nil)
		default:
			count := slices.Index(blocks, p.block) + 1
			unused, err := fillSection(blocks[:count], lines)
			if err != nil {
				return err
			}
			emptied, blocks, lines = append(emptied, unused...), blocks[count:], [][]piece{nil}
		}
	}
	if len(lines) > 1 || lines[0] != nil {
		return ErrStructure
	}
	// From the last, so that a list item loses its sublist before its first paragraph.
	for _, block := range slices.Backward(append(emptied, blocks...)) {
		if err := remove(block); err != nil {
			return err
		}
	}
	return nil
}

// fillSection gives each line the block that its first old piece came from, or else a new one.
func fillSection(blocks []*node, lines [][]piece) (unused []*node, err error) {
	owners := make([]*node, len(lines))
	var last *node
	for i, line := range lines {
		if first := slices.IndexFunc(line, func(p piece) bool { return p.block != nil }); first >= 0 && line[first].block != last {
			owners[i], last = line[first].block, line[first].block
		}
	}
	if last == nil {
		wasEmpty := slices.IndexFunc(blocks, func(block *node) bool { return len(block.children) == 0 })
		owners[0] = blocks[max(wasEmpty, 0)]
	}
	anchor := cmp.Or(owners...)
	var added []*node
	passed := false
	flush := func() {
		if len(added) > 0 {
			err, added = cmp.Or(err, insert(anchor, added, passed)), nil
		}
	}
	for i, line := range lines {
		block := owners[i]
		if block == nil {
			block = newNode("paragraph")
			added = append(added, block)
		} else {
			flush()
			anchor, passed = block, true
		}
		err = cmp.Or(err, fill(block, line))
	}
	flush()
	return slices.DeleteFunc(slices.Clone(blocks), func(block *node) bool { return slices.Contains(owners, block) }), err
}

func fill(block *node, line []piece) error {
	if len(line) == 1 && line[0].inline == block {
		return nil
	}
	var children []*node
	for i := 0; i < len(line); i++ {
		p := line[i]
		switch {
		case p.inline == p.block, p.block != nil && p.block.isCode() != block.isCode():
			return ErrStructure
		case !p.inline.isLeaf():
			children = append(children, p.inline)
			continue
		}
		for ; i+1 < len(line) && line[i+1].continues(line[i]); i++ {
			p.text += line[i+1].text
		}
		children = append(children, p.inline.withText(p.text))
	}
	block.setChildren(children)
	return nil
}

// insert puts new paragraphs before or after a block. Beside a list item's only paragraph, each becomes
// an item.
func insert(block *node, added []*node, after bool) error {
	if !block.isOrdinaryBlock() && block.parent.kind != "doc" {
		return ErrStructure
	}
	if item := block.parent; item.isListItem() && (len(item.children) == 1 || !after && item.children[0] == block) {
		for i, paragraph := range added {
			added[i] = newNode(item.kind, paragraph)
		}
		block = item
	}
	if after {
		block.replaceWith(append([]*node{block}, added...)...)
	} else {
		block.replaceWith(append(added, block)...)
	}
	return nil
}

// remove takes out a block whose text is gone, and the lists and quotes that this leaves empty.
func remove(block *node) error {
	if !block.isOrdinaryBlock() {
		return ErrStructure
	}
	for len(block.parent.children) == 1 {
		if block = block.parent; !block.isWrapper() {
			return ErrStructure
		}
	}
	if siblings := block.parent.children; block.parent.isListItem() && siblings[0] == block && !siblings[1].is("paragraph") {
		return ErrStructure // an item begins with a paragraph
	}
	block.replaceWith()
	return nil
}
