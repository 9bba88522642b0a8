package tools

import (
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// A writing is a doc or a note. This file holds what their tools share.

type listWritingsInput struct {
	toolkit.InWorkspace
	Query string `json:"query,omitzero" jsonschema:"Words to look for."`
	pagedInput
}

type newFileInput struct {
	toolkit.InWorkspace
	Title    string `json:"title,omitzero"`
	DriveID  string `json:"drive_id,omitzero" jsonschema:"Default: the person's usual drive."`
	ParentID string `json:"parent_id,omitzero" jsonschema:"A folder in that drive."`
}

// file refuses to make a file with neither title nor text.
func (in newFileInput) file(textField, text string) (upstream.NewFile, error) {
	if in.Title == "" && text == "" {
		return upstream.NewFile{}, toolkit.Refuse("%s: is required unless a title is given.", textField)
	}
	parentID, err := bareID("parent_id", in.ParentID, in.Workspace, fileItem)
	return upstream.NewFile{Title: in.Title, DriveID: in.DriveID, ParentID: parentID}, err
}

type deletedWriting struct {
	Title   string `json:"title"`
	Deleted bool   `json:"deleted"`
	URL     string `json:"url" jsonschema:"The workspace that it was in."`
}

func deletedFrom(call *toolkit.Call, workspace, title string) deletedWriting {
	return deletedWriting{Title: title, Deleted: true, URL: call.Coline.Link(upstream.WorkspaceLink, workspace)}
}

// A version stands in for a revision, which Coline's API lacks. It comes only with the last page of a
// text, so it also vouches that all of it was read.

func noteVersion(note upstream.NoteText) string {
	return fingerprint("note", note.Title, note.Body)
}

func docVersion(doc upstream.Doc) string {
	return fingerprint("doc", doc.Title, doc.Text)
}

// versionCheck is how the version that an update gives stands to the doc or note as it is.
type versionCheck struct {
	kind  itemKind
	stale bool
	// mayBeUnread also keeps the version out of a rename's result, which would be a way round reading.
	mayBeUnread bool
}

func checkVersion(kind itemKind, given, current, text string) versionCheck {
	return versionCheck{kind: kind, stale: given != "" && given != current, mayBeUnread: given != current && !fitsOnePage(text)}
}

// refusal is nil if the update may go ahead.
func (c versionCheck) refusal(replacesText bool) error {
	switch {
	case c.stale:
		return toolkit.Refuse("version: the %s has changed since that version. Nothing was changed. Fetch it again, and make your edit to the new text.", c.kind)
	case replacesText && c.mayBeUnread:
		return toolkit.Refuse("version: is required, because this %s is longer than one page of fetch and all of its text would be replaced. "+
			"Nothing was changed. Fetch every page; the last one has the version.", c.kind)
	}
	return nil
}
