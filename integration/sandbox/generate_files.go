package sandbox

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// The ids of some files in a large or huge workspace.
const (
	// HandbookDoc is "Employee handbook": about 124 KB of text, with headings, marks, lists, tables
	// and nodes that no client knows. "Policy 7.1:" and its like each occur once.
	HandbookDoc = "file_8c41e6b7d30a"
	// RichNote is "Floor plan", which holds an image that its body does not show.
	RichNote = "file_f3907a5c2e6d"
)

func (g generator) generateFiles(total int) {
	files := []file{
		g.formattedDoc(HandbookDoc, "Employee handbook", 124_000),
		{id: RichNote, fileType: noteType, name: "Floor plan", text: "The desks move on Friday.", embeds: sampleEmbeds()},
	}
	for i := range total {
		name := fmt.Sprintf("%s: %s", areaName(i), g.topic())
		switch {
		case i%2 == 0:
			files = append(files, file{id: g.newID("file"), fileType: noteType, name: name, text: g.sentences(3 + g.IntN(30))})
		case i%30 == 1:
			files = append(files, g.formattedDoc(g.newID("file"), name, 40_000))
		default:
			files = append(files, g.formattedDoc(g.newID("file"), name, 1000))
		}
	}
	for _, f := range files {
		f.driveID, f.creator, f.created, f.updated = g.acme.driveID, pick(g, g.acme.members), g.midnight(-120), g.ago(90*24*time.Hour)
		g.acme.files = append(g.acme.files, &f)
	}
}

func (g generator) formattedDoc(id, title string, bytes int) file {
	f := newDoc(nil)
	for chapter, size := 1, 0; size < bytes; chapter++ {
		blocks := g.chapter(chapter)
		size += len(node("doc", "", blocks...).plainText()) + 1
		f.content.Content = append(f.content.Content, blocks...)
	}
	f.id, f.name, f.text = id, title, f.content.plainText()
	return f
}

func (g generator) chapter(n int) []docNode {
	item := func() docNode { return node("listItem", "", paragraph(g.sentences(2))) }
	row := func(cell, left, right string) docNode {
		const span = `{"colspan":1,"rowspan":1,"colwidth":null}`
		return node("tableRow", "", node(cell, span, paragraph(left)), node(cell, span, paragraph(right)))
	}
	blocks := []docNode{
		node("heading", `{"level":2}`, marked(fmt.Sprintf("Chapter %d: the %s", n, g.topic()), "")),
		node("paragraph", `{"textAlign":"left"}`,
			marked(fmt.Sprintf("Policy %d.1:", n), `[{"type":"bold"}]`), marked(" "+g.sentences(5)+" See ", ""),
			marked("the sample page", `[{"type":"link","attrs":{"href":"https://example.com/policies"}},{"type":"italic"}]`), marked(".", "")),
		paragraph(fmt.Sprintf("Policy %d.2: %s", n, g.sentences(8))),
		node("bulletList", "", item(), item(), item()),
	}
	switch n % 4 {
	case 1:
		return append(blocks, node("table", "", row("tableHeader", "Topic", "Days"), row("tableCell", g.topic(), fmt.Sprint(n))))
	case 2:
		return append(blocks, node("sampleCallout", `{"tone":"warning","revision":9007199254740993}`,
			node("paragraph", "", marked(g.sentences(2), `[{"type":"sampleHighlight","attrs":{"color":"#fde68a"}}]`))))
	case 3:
		return append(blocks, node("orderedList", `{"start":1}`, item(), item()))
	}
	return append(blocks, sampleEmbeds()...)
}

func node(nodeType, attrs string, content ...docNode) docNode {
	return docNode{Type: nodeType, Attrs: rawOrNone(attrs), Content: content}
}

func marked(text, marks string) docNode {
	return docNode{Type: "text", Text: text, Marks: rawOrNone(marks)}
}

func paragraph(text string) docNode {
	if text == "" {
		return node("paragraph", "")
	}
	return node("paragraph", "", marked(text, ""))
}

func rawOrNone(value string) jsontext.Value {
	if value == "" {
		return nil
	}
	return jsontext.Value(value)
}

func sampleEmbeds() []docNode {
	return []docNode{node("image", `{"src":"https://example.com/sample.png","width":640}`)}
}

func (d seeder) unkindEmbeds() []docNode {
	if !d.opts.Unkind {
		return nil
	}
	return sampleEmbeds()
}
