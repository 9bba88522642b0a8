package tools

import (
	"cmp"
	"context"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type onFile struct {
	toolkit.InWorkspace
	FileID string `json:"file_id" jsonschema:"From list_files, or the file's id from search."`
}

func (on *onFile) resolve(ctx context.Context, call *toolkit.Call) (err error) {
	on.FileID, err = itemID(ctx, call, "file_id", on.FileID, on.Workspace, fileItem, docItem, noteItem)
	return err
}

// item is taken for a note, since an edit of a note writes its title back, and so could undo a new name.
func (on onFile) item() (itemKind, string) { return noteItem, on.FileID }

func (on onFile) read(ctx context.Context, call *toolkit.Call, inOrderTo upstream.Verb) (upstream.File, error) {
	file, err := call.Coline.File(ctx, on.Workspace, on.FileID)
	if err != nil {
		return upstream.File{}, err
	}
	return file, fileAllowed(ctx, call, on.Workspace, inOrderTo, file)
}

type driveFile struct {
	ID        string `json:"id" jsonschema:"For fetch."`
	FileID    string `json:"file_id"`
	Name      string `json:"name"`
	Type      string `json:"type"`
	MIMEType  string `json:"mime_type,omitzero"`
	SizeBytes int64  `json:"size_bytes,omitzero"`
	DriveID   string `json:"drive_id"`
	ParentID  string `json:"parent_id,omitzero" jsonschema:"The folder that it is in."`
	Color     string `json:"color,omitzero"`
	Trashed   bool   `json:"trashed,omitzero"`
	UpdatedAt string `json:"updated_at,omitzero"`
	URL       string `json:"url"`
}

var linkByFileType = map[string]*upstream.LinkKind{
	upstream.DocFile: upstream.DocLink, upstream.NoteFile: upstream.NoteLink, upstream.SheetFile: upstream.SheetLink,
}

func asDriveFile(call *toolkit.Call, workspace string, f upstream.File) driveFile {
	link := linkByFileType[f.Type]
	if link == nil || !call.Coline.HasLink(link) {
		link = upstream.FileLink
	}
	return driveFile{
		ID: itemRef{kind: fileItem, workspace: workspace, id: f.ID}.String(), FileID: f.ID, Name: f.Name, Type: f.Type,
		MIMEType: f.MIMEType, SizeBytes: f.Size, DriveID: f.DriveID, ParentID: f.ParentID, Color: f.Color,
		Trashed: f.IsTrashed, UpdatedAt: f.UpdatedAt, URL: call.Coline.Link(link, workspace, f.ID),
	}
}

var _ = define(toolkit.Spec{
	Name:        "get_file",
	Title:       "Get file details",
	Description: "A file's details: its name, type and size, where it is, when it last changed and whether it is in the trash. For its text, use fetch.",
	Calls:       1,
	Examples: []string{
		"how big is this file", "show a file's details", "when was the file last modified", "get file metadata", "which folder is it in",
		"what type of file is this", "file size, properties and info", "who uploaded the PDF", "how large is the video",
	},
}, func(ctx context.Context, call *toolkit.Call, in onFile) (driveFile, error) {
	file, err := in.read(ctx, call, upstream.List)
	return asDriveFile(call, in.Workspace, file), err
})

type updateFileInput struct {
	onFile
	Name     string    `json:"name,omitzero"`
	ParentID string    `json:"parent_id,omitzero" jsonschema:"The file_id of a folder to move it to."`
	Color    string    `json:"color,omitzero" enum:"red,orange,yellow,green,blue,purple,pink,gray"`
	Clear    clearList `json:"clear,omitzero" enum:"parent_id,color" jsonschema:"Fields to empty. parent_id moves it to the top of its drive."`
}

var _ = define(toolkit.Spec{
	Name:        "update_file",
	Title:       "Rename or move file",
	Description: "Rename a file, folder, doc, note or sheet, move it to another folder, or set its color. Its content, and fields left out or empty, stay as they are.",
	Hints:       toolkit.Hints{Destructive: true, Idempotent: true},
	Calls:       1,
	Examples: []string{
		"rename a folder", "move a file to another folder", "change a file's name", "set a folder's color", "put the doc in the archive folder",
		"relocate an upload", "reorganize files into a directory", "rename a spreadsheet", "move a note or sheet",
	},
}, locking(func(ctx context.Context, call *toolkit.Call, in updateFileInput) (driveFile, error) {
	parentID, parentErr := itemID(ctx, call, "parent_id", in.ParentID, in.Workspace, fileItem)
	if err := cmp.Or(parentErr, in.Clear.check(map[string]bool{"parent_id": in.ParentID != "", "color": in.Color != ""})); err != nil {
		return driveFile{}, err
	}
	input := upstream.FileInput{
		Name:     in.Name,
		ParentID: upstream.Clearable{Value: parentID, Clear: in.Clear.has("parent_id")},
		Color:    upstream.Clearable{Value: in.Color, Clear: in.Clear.has("color")},
	}
	if input == (upstream.FileInput{}) {
		return driveFile{}, nothingToChange()
	}
	if err := fileUpdateAllowed(ctx, call, in.Workspace, in.FileID); err != nil {
		return driveFile{}, err
	}
	file, err := call.Coline.UpdateFile(ctx, in.Workspace, in.FileID, input)
	return asDriveFile(call, in.Workspace, file), err
}))

var _ = define(toolkit.Spec{
	Name:        "trash_file",
	Title:       "Move file to trash",
	Description: "Delete or remove a file, upload, sheet or whole folder by moving it to the trash. Only the person can restore it, in Coline itself.",
	Hints:       toolkit.Hints{Destructive: true, Idempotent: true},
	Calls:       2,
	Examples: []string{
		"delete a file", "move a folder to the trash", "remove an upload from the drive", "throw away the old PDF", "delete a spreadsheet",
		"get rid of this image", "send it to the recycle bin",
	},
}, func(ctx context.Context, call *toolkit.Call, in onFile) (driveFile, error) {
	file, err := in.read(ctx, call, upstream.Delete)
	if err == nil && !file.IsTrashed { // Coline does not say that a second delete is harmless
		err = call.Coline.TrashFile(ctx, in.Workspace, file.ID)
	}
	file.IsTrashed = true
	return asDriveFile(call, in.Workspace, file), err
})
