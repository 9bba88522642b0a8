package tools

import (
	"context"
	"net/http"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// This file holds what the tools for docs and notes share.

type listTextFilesInput struct {
	toolkit.InWorkspace
	Query string `json:"query,omitzero" jsonschema:"Words to look for."`
	pagedInput
}

type newFileInput struct {
	toolkit.InWorkspace
	Title    string `json:"title,omitzero"`
	DriveID  string `json:"drive_id,omitzero" jsonschema:"Default: the person's usual drive."`
	ParentID string `json:"parent_id,omitzero" jsonschema:"A folder in that drive."`
	repeatable
}

// file refuses to make a file with neither title nor text.
func (in newFileInput) file(ctx context.Context, call *toolkit.Call, textField, text string) (upstream.NewFile, error) {
	if in.Title == "" && text == "" {
		return upstream.NewFile{}, toolkit.Refuse("%s: is required unless a title is given.", textField)
	}
	driveID, parentID, err := placeInDrive(ctx, call, in.Workspace, in.DriveID, in.ParentID)
	return upstream.NewFile{Title: in.Title, DriveID: driveID, ParentID: parentID}, err
}

// explainWrongType says what a file is, if Coline has refused to open it as another kind.
func explainWrongType(ctx context.Context, call *toolkit.Call, err error, workspace string, kind itemKind, id string) error {
	if !upstream.HasStatus(err, http.StatusNotFound) || !upstream.ItemHidden(err) {
		return err
	}
	switch file, fileErr := call.Coline.File(ctx, workspace, id); {
	case fileErr != nil:
	case file.Type == upstream.DocFile && kind != docItem, file.Type == upstream.NoteFile && kind != noteItem:
		return toolkit.Refuse("%s_id: this is a %s, not a %[1]s. Read it with fetch, and change it with edit_%[2]s.", kind, file.Type)
	case file.Type != string(kind) && file.Type != "":
		return toolkit.Refuse("%s_id: this is a file of the type %s, not a %[1]s.", kind, suggest.Quote(file.Type))
	case file.IsTrashed:
		return toolkit.Refuse("%s_id: this %[1]s is in the trash. The person can restore it in Coline.", kind)
	}
	return err
}

type deletedFile struct {
	Title   string `json:"title"`
	Deleted bool   `json:"deleted"`
	URL     string `json:"url" jsonschema:"The workspace that it was in."`
}

func deletedFrom(call *toolkit.Call, workspace, title string) deletedFile {
	return deletedFile{Title: title, Deleted: true, URL: call.Coline.Link(upstream.WorkspaceLink, workspace)}
}

// A version stands in for a revision, which Coline's API lacks. It comes only with the last page of a
// text, so it also vouches that all of it was read.

func noteVersion(note upstream.NoteText) string {
	return fingerprint("note", note.Title, note.Body)
}

func docVersion(doc upstream.Doc) string {
	return fingerprint("doc", doc.Title, doc.Text)
}

// checkVersion refuses a version that is out of date. Giving none is no fault.
func checkVersion(kind itemKind, given, current string) error {
	if given != "" && given != current {
		return toolkit.Refuse("version: the %s has changed since that version. Nothing was changed. Fetch it again, and make your edit to the new text.", kind)
	}
	return nil
}

// checkOverwrite is for new text that replaces all of a doc's or note's. A current version stands for a read.
func checkOverwrite(ctx context.Context, call *toolkit.Call, current itemText, version, field, replacement string) error {
	if version != "" {
		return nil
	}
	return current.checkReplace(ctx, call, field, replacement)
}

// versionIfRead keeps a rename's result from being a way round reading.
func versionIfRead(ctx context.Context, call *toolkit.Call, text itemText, knowsText bool, version string) string {
	if knowsText {
		return version
	}
	if read, _ := text.lastRead(ctx, call); read == readThisVersion { // without Valkey, no version is the safe side
		return version
	}
	return ""
}
