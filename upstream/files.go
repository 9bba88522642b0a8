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
	Name      string `json:"name"`
	Type      string `json:"fileType"`
	MIMEType  string `json:"mimeType"`
	Size      int64  `json:"sizeBytes"`
	IsTrashed bool   `json:"isTrashed"`
	UpdatedAt string `json:"updatedAt"`
}

// File reads what Coline records about a file.
func (s *Session) File(ctx context.Context, workspace, fileID string) (File, error) {
	data, err := fetch[struct {
		File File `json:"file"`
	}](ctx, s, routeFile.at(workspace, fileID))
	data.File.Type = strings.TrimPrefix(data.File.Type, ".") // Coline's sources spell it both ways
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
