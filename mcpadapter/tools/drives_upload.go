package tools

import (
	"cmp"
	"context"
	"encoding/base64"
	"mime"
	"net/http"
	"path"
	"strings"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// uploadWrites is how many requests an upload of one part takes.
const uploadWrites = 3

type uploadFileInput struct {
	toolkit.InWorkspace
	Name          string `json:"name" max:"255" jsonschema:"With its extension, as in report.csv."`
	Content       string `json:"content,omitzero" max:"3000000" jsonschema:"Text, stored as UTF-8 with LF line ends."`
	ContentBase64 string `json:"content_base64,omitzero" max:"4000000" jsonschema:"Exact bytes, in place of content."`
	MIMEType      string `json:"mime_type,omitzero" max:"127" jsonschema:"Default: by the name's extension."`
	DriveID       string `json:"drive_id,omitzero" jsonschema:"From list_drives. Default: the folder's drive, or the only one."`
	ParentID      string `json:"parent_id,omitzero" jsonschema:"A folder's file_id."`
	repeatable
}

type uploadedFile struct {
	driveFile
	repeated
}

var _ = define(toolkit.Spec{
	Name:        "upload_file",
	Description: "Upload or save a new file of up to 3 MB to a drive, such as a CSV, PDF or image, from text or base64. For a doc or note, use create_doc or create_note.",
	Does:        toolkit.Does(upstream.Create, upstream.KindFile),
	Calls:       uploadWrites,
	MoreCalls:   "One more for parent_id without drive_id.",
	Examples: []string{
		"upload a file", "save this CSV to the drive", "store an image in a folder", "put a PDF in the shared drive",
		"add an attachment to my files", "create a text file", "upload a screenshot or photo", "write the output to a new file",
		"save the export as JSON",
	},
}, func(ctx context.Context, call *toolkit.Call, in uploadFileInput) (uploadedFile, error) {
	content, err := in.bytes()
	if err != nil {
		return uploadedFile{}, err
	}
	upload := upstream.Upload{Name: in.Name, MIMEType: cmp.Or(in.MIMEType, mime.TypeByExtension(path.Ext(in.Name)), http.DetectContentType(content))}
	if upload.MIMEType, _, err = mime.ParseMediaType(upload.MIMEType); err != nil || !strings.Contains(upload.MIMEType, "/") {
		return uploadedFile{}, toolkit.Refuse("mime_type: is not a media type such as text/csv.")
	}
	if upload.DriveID, upload.ParentID, err = in.place(ctx, call); err != nil {
		return uploadedFile{}, err
	}
	var file upstream.File
	repeat, err := in.createOnce(ctx, call, "file", in, func(ctx context.Context) (_ string, err error) {
		if err = call.ReserveWrites(ctx, uploadWrites); err == nil {
			file, err = call.Coline.UploadFile(ctx, in.Workspace, upload, content)
		}
		return file.ID, err
	}, func(id string) (err error) {
		file, err = call.Coline.File(ctx, in.Workspace, id)
		return err
	})
	return uploadedFile{asDriveFile(call, in.Workspace, file), repeat}, err
})

func (in uploadFileInput) bytes() ([]byte, error) {
	if (in.Content == "") == (in.ContentBase64 == "") {
		return nil, toolkit.Refuse("content: pass either content or content_base64. Coline takes no empty file.")
	}
	if in.Content != "" {
		return []byte(in.Content), nil
	}
	content, err := base64.RawStdEncoding.DecodeString(strings.Trim(in.ContentBase64, "= \n"))
	if err != nil || len(content) == 0 {
		return nil, toolkit.Refuse("content_base64: is not standard base64. Pass the encoded bytes alone, with no data: prefix.")
	}
	return content, nil
}

// place never guesses among drives, since the drive decides who can see the file.
func (in uploadFileInput) place(ctx context.Context, call *toolkit.Call) (driveID, parentID string, err error) {
	driveID, parentID, err = placeInDrive(ctx, call, in.Workspace, in.DriveID, in.ParentID)
	switch {
	case err != nil || driveID != "":
	case parentID != "":
		var folder upstream.File
		folder, err = call.Coline.File(ctx, in.Workspace, parentID)
		driveID = folder.DriveID
	default:
		driveID, err = onlyDrive(ctx, call, in.Workspace)
	}
	return driveID, parentID, err
}
