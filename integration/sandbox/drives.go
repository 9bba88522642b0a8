package sandbox

import (
	"cmp"
	"net/http"
	"strings"
	"time"
)

var (
	errDriveNotFound  = notFound("DRIVE_NOT_FOUND", "Drive")
	errParentNotFound = &apiError{http.StatusBadRequest, "PARENT_NOT_FOUND", "Parent folder not found."}
)

// listDrives gives the workspace's one drive, which has no folders.
func (c *call) listDrives() (any, error) {
	type mount struct {
		Type        string  `json:"type"`
		ProviderKey *string `json:"providerKey"`
		SyncStatus  string  `json:"syncStatus"`
	}
	type row struct {
		ID          string    `json:"id"`
		Name        string    `json:"name"`
		Slug        string    `json:"slug"`
		Kind        string    `json:"kind"`
		AccessMode  string    `json:"accessMode"`
		IsDefault   bool      `json:"isDefault"`
		OwnerUserID *string   `json:"ownerUserId"`
		Mount       mount     `json:"mount"`
		CreatedAt   time.Time `json:"createdAt"`
		UpdatedAt   time.Time `json:"updatedAt"`
	}
	w := c.workspace
	return named[[]row]{"drives": {{
		ID: w.driveID, Name: "Shared", Slug: "shared", Kind: "shared", AccessMode: "workspace_default", IsDefault: true,
		Mount: mount{Type: "native", SyncStatus: "idle"}, CreatedAt: w.created, UpdatedAt: w.created,
	}}}, nil
}

func (c *call) listDriveFiles() (any, error) {
	if c.PathValue("drive") != c.workspace.driveID {
		return nil, errDriveNotFound
	}
	if c.query.Has("parentId") {
		return nil, errParentNotFound
	}
	fileType, trashed := strings.TrimPrefix(c.query.Get("fileType"), "."), cmp.Or(c.query.Get("trashed"), "false")
	if err := oneOf("trashed", trashed, "true", "false"); err != nil {
		return nil, err
	}
	return listPage(c, "files", filter(c.files(trashed == "true"), func(f *file) bool {
		return fileType == "" || fileType == strings.TrimPrefix(f.fileType, ".")
	}), (*file).asFile)
}
