package tools

import (
	"cmp"
	"context"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type driveList struct {
	Drives []drive `json:"drives"`
}

type drive struct {
	DriveID string `json:"drive_id"`
	Name    string `json:"name"`
	Kind    string `json:"kind,omitzero" jsonschema:"personal or shared."`
	Default bool   `json:"default,omitzero"`
	URL     string `json:"url"`
}

var _ = define(toolkit.Spec{
	Name:        "list_drives",
	Description: "The personal and shared drives that the person can see, where files and folders are stored.",
	Calls:       1,
	Examples: []string{
		"list the drives", "which shared drives can I access", "show my storage locations", "where are our files kept",
		"find my personal drive", "get a drive's id",
	},
}, func(ctx context.Context, call *toolkit.Call, in toolkit.InWorkspace) (driveList, error) {
	drives, err := call.Coline.Drives(in.Workspace).Read(ctx)
	return driveList{convert(drives, func(d upstream.Drive) drive {
		return drive{DriveID: d.ID, Name: d.Name, Kind: d.Kind, Default: d.IsDefault, URL: call.Coline.Link(upstream.DriveLink, in.Workspace, d.ID)}
	})}, err
})

type listFilesInput struct {
	toolkit.InWorkspace
	DriveID  string `json:"drive_id,omitzero" jsonschema:"From list_drives. Needed if there are several."`
	ParentID string `json:"parent_id,omitzero" jsonschema:"A folder's file_id, to list what is in it."`
	Type     string `json:"type,omitzero" jsonschema:"Only this type, such as doc, note or sheet."`
	Trashed  bool   `json:"trashed,omitzero" jsonschema:"List the trash instead."`
	pagedInput
}

type fileList struct {
	Files []driveFile `json:"files"`
	listEnd
	URL string `json:"url"`
}

var _ = define(toolkit.Spec{
	Name: "list_files",
	Description: "Browse the files, folders and uploads in a drive, in one folder, or in the trash. " +
		"To see inside a folder, pass it as parent_id. To find a file by its words, use search.",
	Calls:     1,
	MoreCalls: "One more if no file has the type.",
	Examples: []string{
		"what is in this folder", "list the files in a drive", "show my uploads", "browse a directory", "what is in the trash",
		"show the PDFs and images in the shared drive", "see the subfolders", "show deleted files", "folder contents",
	},
}, func(ctx context.Context, call *toolkit.Call, in listFilesInput) (fileList, error) {
	driveID, parentID, err := placeInDrive(ctx, call, in.Workspace, in.DriveID, in.ParentID)
	if in.DriveID = driveID; err == nil && driveID == "" {
		in.DriveID, err = onlyDrive(ctx, call, in.Workspace)
	}
	if err != nil {
		return fileList{}, err
	}
	filter := upstream.FileFilter{ParentID: parentID, Type: strings.ToLower(strings.TrimPrefix(in.Type, ".")), Trashed: in.Trashed}
	found, err := call.Coline.DriveFiles(ctx, in.Workspace, in.DriveID, filter, in.paging())
	end := endOf(found)
	files := listableFiles(ctx, call, in.Workspace, found.Items, &end)
	return fileList{
		Files:   convert(files, func(f upstream.File) driveFile { return asDriveFile(call, in.Workspace, f) }),
		listEnd: end, URL: call.Coline.Link(upstream.DriveLink, in.Workspace, in.DriveID),
	}, err
})

// placeInDrive reads the arguments drive_id and parent_id, either of which may be empty.
func placeInDrive(ctx context.Context, call *toolkit.Call, workspace, drive, parent string) (driveID, parentID string, err error) {
	driveID, driveErr := itemID(ctx, call, "drive_id", drive, workspace, driveItem)
	parentID, err = itemID(ctx, call, "parent_id", parent, workspace, fileItem)
	return driveID, parentID, cmp.Or(driveErr, err)
}

// onlyDrive does not choose among several, or one drive's files would pass for all of them.
func onlyDrive(ctx context.Context, call *toolkit.Call, workspace string) (string, error) {
	drives, err := call.Coline.Drives(workspace).Consult(ctx, func(known []upstream.Drive) bool { return len(known) == 1 })
	switch {
	case err != nil:
		return "", err
	case len(drives) == 0:
		return "", toolkit.Refuse("drive_id: this person can see no drive in this workspace.")
	case len(drives) > 1:
		choices := convert(drives[:min(len(drives), maxNamesShown)], func(d upstream.Drive) string { return d.ID + " " + suggest.Quote(d.Name) })
		return "", toolkit.Refuse("drive_id: is required, because list_drives has %d drives, such as: %s.", len(drives), strings.Join(choices, ", "))
	}
	return drives[0].ID, nil
}
