package tools

import (
	"context"
	"slices"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// Docs, notes and sheets are files with areas of their own, whose rules the drive's routes must not go round.
var kindOfFileType = map[string]upstream.Kind{
	upstream.DocFile: upstream.KindDoc, upstream.NoteFile: upstream.KindNote, upstream.SheetFile: upstream.KindSheet,
}

// fileAllowed returns the refusal by a rule on the file's own area, or nil.
func fileAllowed(ctx context.Context, call *toolkit.Call, workspace string, verb upstream.Verb, file upstream.File) error {
	if kind, special := kindOfFileType[file.Type]; special {
		return call.Allowed(ctx, verb.On(kind), workspace)
	}
	if file.MIMEType == "" && verb == upstream.Delete { // what is no upload may be a folder, and hold any of them
		return firstBarred(ctx, call, workspace, verb.On(upstream.KindFile).Includes())
	}
	return nil
}

// fileUpdateAllowed reads the file only if its type could matter.
func fileUpdateAllowed(ctx context.Context, call *toolkit.Call, workspace, fileID string) error {
	if barred := firstBarred(ctx, call, workspace, upstream.Update.On(upstream.KindFile).Includes()); !toolkit.Forbidden(barred) {
		return barred
	}
	file, err := call.Coline.File(ctx, workspace, fileID)
	if err != nil {
		return err
	}
	return fileAllowed(ctx, call, workspace, upstream.Update, file)
}

// listableFiles leaves out the files that the caller may not list, and says so.
func listableFiles(ctx context.Context, call *toolkit.Call, workspace string, files []upstream.File, end *listEnd) []upstream.File {
	return slices.DeleteFunc(files, func(file upstream.File) bool {
		barred := fileAllowed(ctx, call, workspace, upstream.List, file)
		if barred != nil {
			end.Complete = false
			end.Note.LeftOut("Files of the type "+file.Type, barred)
		}
		return barred != nil
	})
}
