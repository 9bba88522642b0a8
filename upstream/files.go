package upstream

import (
	"context"
	"regexp"
	"strings"
)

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

func (s *Session) oneFile(ctx context.Context, r request) (File, error) {
	data, err := fetch[struct {
		File File `json:"file"`
	}](ctx, s, r)
	data.File.dropTypeDot()
	return data.File, err
}

// notCSV matches a web page or a JSON reply in place of an export.
var notCSV = regexp.MustCompile(`(?i)^\s*(<!doctype html|<html|\{\s*"data"\s*:)`)

// SheetCSV exports a sheet.
func (s *Session) SheetCSV(ctx context.Context, workspace, sheetID string) (csv string, err error) {
	err = s.call(ctx, routeExportSheet.at(workspace, sheetID).where("format", "csv"), func(body []byte) bool {
		csv = strings.ToValidUTF8(strings.TrimPrefix(string(body), "\ufeff"), "\ufffd")
		return !notCSV.MatchString(csv)
	})
	return csv, err
}
