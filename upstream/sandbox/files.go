package sandbox

import (
	"cmp"
	"net/http"
	"time"
)

// Coline's sources spell file types both with and without a dot, so the sandbox does too.
const (
	docType   = "doc"
	noteType  = ".note"
	sheetType = "sheet"
)

// file is a doc, a note, a sheet or an upload.
type file struct {
	id, driveID, name string
	fileType          string
	text              string  // a doc's plain text, a note's body or a sheet's CSV
	content           docNode // of a doc
	mimeType          string  // of an upload
	size              int     // of an upload
	audience          audience
	creator           *person
	created, updated  time.Time
}

type filePlace struct {
	ID       string  `json:"id"`
	DriveID  string  `json:"driveId"`
	ParentID *string `json:"parentId"`
}

// fileBasics is what the replies for files, docs and notes share.
type fileBasics struct {
	filePlace
	Color     *string   `json:"color"`
	CreatorID string    `json:"createdByUserId"`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// newFileInput is what the bodies that create a doc and a note share.
type newFileInput struct {
	Title    optional[string] `json:"title"`
	DriveID  optional[string] `json:"driveId"`
	ParentID optional[string] `json:"parentId"`
}

func (f *file) place() filePlace { return filePlace{ID: f.id, DriveID: f.driveID} }

func (f *file) basics() fileBasics {
	return fileBasics{filePlace: f.place(), CreatorID: f.creator.ID, CreatedAt: f.created, UpdatedAt: f.updated}
}

func (c *call) visibleFiles() []*file {
	return filter(c.workspace.files, func(f *file) bool { return f.audience.includes(c.person) })
}

func (c *call) fileByID(id string) *file {
	return find(c.visibleFiles(), func(f *file) bool { return f.id == id })
}

func (c *call) fileOfType(fileType string) (*file, error) {
	f := c.fileByID(c.PathValue("file"))
	if f == nil || f.fileType != fileType {
		return nil, missing("File")
	}
	return f, nil
}

// addFile puts a file in the workspace's one drive, which has no folders.
func (c *call) addFile(f *file, in newFileInput) error {
	if in.DriveID.given && in.DriveID.value != c.workspace.driveID {
		return notFound("DRIVE_NOT_FOUND", "Drive")
	}
	if in.ParentID.given {
		return &apiError{http.StatusBadRequest, "PARENT_NOT_FOUND", "Parent folder not found."}
	}
	f.id, f.driveID, f.name = c.server.newID("file"), c.workspace.driveID, cmp.Or(in.Title.value, "Untitled")
	f.creator, f.created = c.person, c.server.stamp()
	f.updated = f.created
	c.workspace.files = append(c.workspace.files, f)
	return nil
}

func (c *call) getFile() (any, error) {
	f := c.fileByID(c.PathValue("file"))
	if f == nil {
		return nil, notFound("FILE_NOT_FOUND", "File")
	}
	type detail struct {
		fileBasics
		Name       string  `json:"name"`
		Type       string  `json:"fileType"`
		MIMEType   *string `json:"mimeType"`
		Size       *int    `json:"sizeBytes"`
		AccessMode string  `json:"accessMode"`
		IsTrashed  bool    `json:"isTrashed"`
	}
	access := "workspace_default"
	if f.audience != nil {
		access = "restricted"
	}
	return named[detail]{"file": {f.basics(), f.name, f.fileType, orNull(f.mimeType), orNull(f.size), access, false}}, nil
}

func (c *call) exportSheet() (any, error) {
	f, err := c.fileOfType(sheetType)
	if err != nil {
		return nil, err
	}
	return newReply(http.StatusOK, "text/csv; charset=utf-8", []byte(f.text)), oneOf("format", c.query.Get("format"), "csv")
}
