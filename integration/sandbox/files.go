package sandbox

import (
	"cmp"
	"strings"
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
	text              string    // a doc's plain text, a note's body or a sheet's CSV
	content           docNode   // of a doc
	embeds            []docNode // of a note: blocks that its body does not show
	searchable        searchText
	layout            docLayout   // of a doc
	table             *sheetTable // of a sheet
	mimeType          string      // of an upload
	size              int         // of an upload
	color             *string
	trashed           bool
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

type fileRow struct {
	fileBasics
	Name     string  `json:"name"`
	Type     string  `json:"fileType"`
	MIMEType *string `json:"mimeType"`
	Size     *int    `json:"sizeBytes"`
}

// newFileInput is what the bodies that create a doc and a note share.
type newFileInput struct {
	Title    optional[string] `json:"title"`
	DriveID  optional[string] `json:"driveId"`
	ParentID *string          `json:"parentId"`
}

func (f *file) place() filePlace { return filePlace{ID: f.id, DriveID: f.driveID} }

func (f *file) basics() fileBasics {
	return fileBasics{filePlace: f.place(), Color: f.color, CreatorID: f.creator.ID, CreatedAt: f.created, UpdatedAt: f.updated}
}

func (f *file) asFile() fileRow {
	return fileRow{f.basics(), f.name, f.fileType, orNull(f.mimeType), orNull(f.size)}
}

func (f *file) rank() string { return newestFirst(f.updated, f.id) }

// files lists what the person may see, either in the trash or outside it.
func (c *call) files(trashed bool) []*file {
	return filter(c.workspace.files, func(f *file) bool { return f.audience.includes(c.person) && f.trashed == trashed })
}

func (c *call) visibleFiles() []*file { return c.files(false) }

// filesOfType keeps those that match the query's q, if it has one.
func (c *call) filesOfType(fileType string) []*file {
	words := strings.Fields(strings.ToLower(c.query.Get("q")))
	return filter(c.visibleFiles(), func(f *file) bool {
		return f.fileType == fileType && f.searchable.matches(f.name, f.text, words)
	})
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
		return errDriveNotFound
	}
	if in.ParentID != nil {
		return errParentNotFound
	}
	f.id, f.driveID, f.name = c.server.newID("file"), c.workspace.driveID, cmp.Or(in.Title.value, "Untitled")
	f.creator, f.created = c.person, c.server.stamp()
	f.updated = f.created
	c.workspace.files = append(c.workspace.files, f)
	c.record("file.created", f.id, "")
	return nil
}

// file returns the one in the path. Unlike a doc or a note, it is found in the trash too.
func (c *call) file() (*file, error) {
	f := find(c.workspace.files, func(f *file) bool { return f.id == c.PathValue("file") })
	if f == nil || !f.audience.includes(c.person) {
		return nil, notFound("FILE_NOT_FOUND", "File")
	}
	return f, nil
}

func (c *call) getFile() (any, error) {
	f, err := c.file()
	if err != nil {
		return nil, err
	}
	type detail struct {
		fileRow
		AccessMode string `json:"accessMode"`
		IsTrashed  bool   `json:"isTrashed"`
	}
	access := "workspace_default"
	if f.audience != nil {
		access = "restricted"
	}
	return named[detail]{"file": {f.asFile(), access, f.trashed}}, nil
}

func (c *call) updateFile() (any, error) {
	var in struct {
		Name     optional[string]  `json:"name"`
		ParentID *string           `json:"parentId"`
		Color    optional[*string] `json:"color"`
	}
	f, err := c.file()
	if err = cmp.Or(err, c.decode(&in)); err != nil {
		return nil, err
	}
	if in.ParentID != nil {
		return nil, errParentNotFound
	}
	if in.Name.given {
		err = required("name", in.Name.value)
	}
	if in.Color.value != nil {
		err = cmp.Or(err, oneOf("color", *in.Color.value, "red", "orange", "yellow", "green", "blue", "purple", "pink", "gray"))
	}
	if err != nil {
		return nil, err
	}
	in.Name.applyTo(&f.name)
	in.Color.applyTo(&f.color)
	f.updated = c.server.stamp()
	c.record("file.updated", f.id, "")
	return c.getFile()
}

func (c *call) deleteFile() (any, error) { return c.trash(c.file()) }

func (c *call) trash(f *file, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	f.trashed = true
	c.record("file.deleted", f.id, "")
	return acknowledged, nil
}
