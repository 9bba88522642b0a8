package upstream

import (
	"context"
	"errors"
	"strconv"
)

// Upload names and places a new file.
type Upload struct {
	Name     string `json:"fileName"`
	MIMEType string `json:"mimeType"`
	DriveID  string `json:"driveId"`
	ParentID string `json:"parentId,omitzero"`
}

type newUploadBody struct {
	Upload
	Size int `json:"sizeBytes"`
}

type newUploadReply struct {
	UploadID  string `json:"uploadId"`
	PartCount int    `json:"partCount"`
}

type uploadedPart struct {
	ETag   string `json:"etag"`
	Number int    `json:"partNumber"`
}

type finishedUploadBody struct {
	UploadID string         `json:"uploadId"`
	Parts    []uploadedPart `json:"parts"`
}

// UploadFile stores content as a new file, in as many parts as Coline asks for.
func (s *Session) UploadFile(ctx context.Context, workspace string, upload Upload, content []byte) (File, error) {
	body, err := s.uploadParts(ctx, workspace, upload, content)
	if err != nil {
		if failure, ok := errors.AsType[*Error](err); ok {
			failure.MayHaveApplied = false // there is no file until the last request
		}
		return File{}, err
	}
	return s.oneFile(ctx, routeCompleteUpload.at(workspace).sending(body))
}

func (s *Session) uploadParts(ctx context.Context, workspace string, upload Upload, content []byte) (finishedUploadBody, error) {
	begun, err := fetch(ctx, s, routeBeginUpload.at(workspace).sending(newUploadBody{upload, len(content)}))
	if err == nil && (begun.PartCount < 1 || begun.PartCount > len(content)) {
		err = &Error{Route: routeBeginUpload.Route, Fault: Unreadable}
	}
	body := finishedUploadBody{UploadID: begun.UploadID}
	for i := 0; err == nil && i < begun.PartCount; i++ {
		r := routeUploadPart.at(workspace).where("uploadId", begun.UploadID).where("partNumber", strconv.Itoa(i+1))
		r.body = octets(content[i*len(content)/begun.PartCount : (i+1)*len(content)/begun.PartCount])
		var part uploadedPart
		part, err = fetch(ctx, s, r)
		body.Parts = append(body.Parts, part)
	}
	return body, err
}
