package upstream

import (
	"context"
	"strings"
)

// Drive holds files.
type Drive struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Kind      string `json:"kind"`
	IsDefault bool   `json:"isDefault"`
}

// Drives lists the drives that the person can see.
func (s *Session) Drives(workspace string) Directory[Drive] {
	return directory(s, routeDrives.at(workspace))
}

// FileFilter selects files in a drive. Empty fields leave the choice to Coline.
type FileFilter struct {
	ParentID string
	// Type has no leading dot.
	Type    string
	Trashed bool
}

// DriveFiles lists a drive's files.
func (s *Session) DriveFiles(ctx context.Context, workspace, driveID string, filter FileFilter, paging Paging) (Listing[File], error) {
	list := func(fileType string) (Listing[File], error) {
		r := routeDriveFiles.at(workspace, driveID).where("parentId", filter.ParentID).where("fileType", fileType)
		if filter.Trashed {
			r = r.where("trashed", "true")
		}
		page, err := fetchPage(ctx, s, r, paging)
		for i := range page.Items {
			page.Items[i].dropTypeDot()
			page.Items[i].IsTrashed = filter.Trashed
		}
		return page, err
	}
	found, err := list(filter.Type)
	if err == nil && filter.Type != "" && len(found.Items) == 0 && found.NextCursor == "" {
		// Coline's sources spell types both ways, and the wrong way would look like an empty drive.
		return list("." + filter.Type)
	}
	return found, err
}

// FileInput sets fields of a file. Zero fields are left as they are.
type FileInput struct {
	Name     string    `json:"name,omitzero"`
	ParentID Clearable `json:"parentId,omitzero"`
	Color    Clearable `json:"color,omitzero"`
}

// UpdateFile renames, moves or colours a file.
func (s *Session) UpdateFile(ctx context.Context, workspace, fileID string, input FileInput) (File, error) {
	return s.oneFile(ctx, routeUpdateFile.at(workspace, fileID).sending(input))
}

// TrashFile moves a file to the trash.
func (s *Session) TrashFile(ctx context.Context, workspace, fileID string) error {
	return s.perform(ctx, routeTrashFile.at(workspace, fileID))
}

// The types of file whose content a route gives.
const (
	DocFile   = "doc"
	NoteFile  = "note"
	SheetFile = "sheet"
)

// File is anything in a drive, without its content.
type File struct {
	ID        string `json:"id"`
	DriveID   string `json:"driveId"`
	ParentID  string `json:"parentId"`
	Color     string `json:"color"`
	Name      string `json:"name"`
	Type      string `json:"fileType"`
	MIMEType  string `json:"mimeType"`
	Size      int64  `json:"sizeBytes"`
	IsTrashed bool   `json:"isTrashed"`
	UpdatedAt string `json:"updatedAt"`
}

// dropTypeDot is needed because Coline's sources spell a type both ways.
func (f *File) dropTypeDot() {
	f.Type = strings.TrimPrefix(f.Type, ".")
}

// File reads what Coline records about a file, also in the trash.
func (s *Session) File(ctx context.Context, workspace, fileID string) (File, error) {
	return s.oneFile(ctx, routeFile.at(workspace, fileID))
}

func (s *Session) oneFile(ctx context.Context, r typedRequest[none, File]) (File, error) {
	file, err := fetch(ctx, s, r)
	file.dropTypeDot()
	return file, err
}
