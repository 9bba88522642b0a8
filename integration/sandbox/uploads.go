package sandbox

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
)

// Coline publishes no part size. This one is the least that S3 takes.
const (
	uploadPartSize = 5 << 20
	maxUploadSize  = 500 << 20
)

var errUploadNotFound = notFound("UPLOAD_NOT_FOUND", "Upload")

// upload is a file whose parts are still arriving.
type upload struct {
	FileName  string  `json:"fileName"`
	MIMEType  string  `json:"mimeType"`
	SizeBytes int     `json:"sizeBytes"`
	DriveID   string  `json:"driveId"`
	ParentID  *string `json:"parentId"`

	id    string
	owner *person
	parts [][]byte
}

type uploadPart struct {
	Number int    `json:"partNumber"`
	ETag   string `json:"etag"`
}

func (u *upload) part(number int) uploadPart {
	return uploadPart{number, fmt.Sprintf(`"%.16x"`, sha256.Sum256(u.parts[number-1]))}
}

func (c *call) upload(id string) *upload {
	return find(c.workspace.uploads, func(u *upload) bool { return u.id == id && u.owner == c.person })
}

func (c *call) beginUpload() (any, error) {
	u := &upload{owner: c.person}
	if err := c.decode(u); err != nil {
		return nil, err
	}
	switch err := cmp.Or(required("fileName", u.FileName), required("mimeType", u.MIMEType), required("driveId", u.DriveID)); {
	case err != nil:
		return nil, err
	case u.SizeBytes < 1 || u.SizeBytes > maxUploadSize:
		return nil, invalid("sizeBytes", "must be from 1 byte to 500 MiB")
	case u.DriveID != c.workspace.driveID:
		return nil, errDriveNotFound
	case u.ParentID != nil:
		return nil, errParentNotFound
	}
	u.id, u.parts = c.server.newID("upl"), make([][]byte, (u.SizeBytes+uploadPartSize-1)/uploadPartSize)
	c.workspace.uploads = append(c.workspace.uploads, u)
	return created{struct {
		UploadID  string `json:"uploadId"`
		PartCount int    `json:"partCount"`
	}{u.id, len(u.parts)}}, nil
}

func (c *call) storeUploadPart() (any, error) {
	u := c.upload(c.query.Get("uploadId"))
	switch number, _ := strconv.Atoi(c.query.Get("partNumber")); {
	case u == nil:
		return nil, errUploadNotFound
	case number < 1 || number > len(u.parts):
		return nil, invalid("partNumber", "must be from 1 to partCount")
	case c.Header.Get("Content-Type") != "application/octet-stream":
		return nil, badRequest("The body must be sent as application/octet-stream.")
	default:
		u.parts[number-1] = c.body
		return u.part(number), nil
	}
}

func (c *call) completeUpload() (any, error) {
	var in struct {
		UploadID string       `json:"uploadId"`
		Parts    []uploadPart `json:"parts"`
	}
	if err := c.decode(&in); err != nil {
		return nil, err
	}
	u := c.upload(in.UploadID)
	if u == nil {
		return nil, errUploadNotFound
	}
	var stored []uploadPart
	for i := range u.parts {
		stored = append(stored, u.part(i+1))
	}
	content := bytes.Join(u.parts, nil)
	if !slices.Equal(in.Parts, stored) || len(content) != u.SizeBytes {
		return nil, invalid("parts", "must be all that were uploaded, with sizeBytes in all")
	}
	f := &file{fileType: "upload", mimeType: u.MIMEType, size: len(content)}
	if err := c.addFile(f, newFileInput{Title: optional[string]{true, u.FileName}}); err != nil {
		return nil, err
	}
	c.workspace.uploads = filter(c.workspace.uploads, func(other *upload) bool { return other != u })
	return named[fileRow]{"file": f.asFile()}, nil
}
