package tools

import (
	"cmp"
	"context"
	"fmt"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

func (r *itemRef) openFile(ctx context.Context, call *toolkit.Call) (fetchedItem, error) {
	file, err := call.Coline.File(ctx, r.workspace, r.id)
	if err != nil {
		return fetchedItem{}, err
	}
	item := fetchedItem{
		Type: string(fileItem), Title: file.Name, URL: call.Coline.Link(upstream.FileLink, r.workspace, r.id),
		Metadata: itemMetadata{UpdatedAt: file.UpdatedAt},
	}
	switch file.Type {
	case upstream.DocFile:
		r.kind = docItem
		item, err = r.open(ctx, call)
	case upstream.NoteFile:
		r.kind = noteItem
		item, err = r.open(ctx, call)
	case upstream.SheetFile:
		item.Type, item.Note = upstream.SheetFile, "This is Coline's CSV export, which may not hold every table of a workbook."
		item.Text, err = call.Coline.SheetCSV(ctx, r.workspace, r.id)
	default:
		item.Text, item.Unopened = describeFile(file), true
		err = call.Allowed(ctx, upstream.Get.On(upstream.KindFile), r.workspace)
	}
	if file.IsTrashed {
		item.Note.Add("This file is in the trash.")
	}
	return item, err
}

func describeFile(file upstream.File) string {
	known := "Type: " + cmp.Or(file.MIMEType, file.Type, "unknown")
	if file.Size > 0 {
		known += fmt.Sprintf("\nSize: %d bytes", file.Size)
	}
	return "Coline's API does not give this file's content; the person can open it in Coline.\n" + known
}

func (r *itemRef) openDoc(ctx context.Context, call *toolkit.Call) (fetchedItem, error) {
	doc, err := call.Coline.Doc(ctx, r.workspace, r.id)
	return fetchedItem{
		Type: string(docItem), Title: doc.Title, Text: doc.Text, URL: call.Coline.Link(upstream.DocLink, r.workspace, r.id),
		Version: docVersion(doc), Metadata: itemMetadata{UpdatedAt: doc.UpdatedAt},
		Note: formattingNote(doc.IsFormatted(), docItem), replaceable: []itemText{{docItem, r.id, doc.Text}},
	}, err
}

func (r *itemRef) openNote(ctx context.Context, call *toolkit.Call) (fetchedItem, error) {
	note, err := call.Coline.Note(ctx, r.workspace, r.id)
	return fetchedItem{
		Type: string(noteItem), Title: note.Title, Text: note.Body, URL: call.Coline.Link(upstream.NoteLink, r.workspace, r.id),
		Version: noteVersion(note.NoteText), Metadata: itemMetadata{NoteID: r.id, UpdatedAt: note.UpdatedAt},
		Note: formattingNote(note.Formatted, noteItem), replaceable: []itemText{{noteItem, r.id, note.Body}},
	}, err
}
