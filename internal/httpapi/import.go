package httpapi

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"reflect"
	"strings"

	"github.com/nearbydb/nearby/internal/access"
	"github.com/nearbydb/nearby/internal/geofile"
	"github.com/nearbydb/nearby/internal/model"
)

type importResult struct {
	Rows      int `json:"rows"`
	Created   int `json:"created"`
	Updated   int `json:"updated"`
	Unchanged int `json:"unchanged"`
	Unplaced  int `json:"unplaced,omitzero" doc:"The rows that gave no position."`
}

func (a *API) importRoutes() []route {
	return []route{{
		method: http.MethodPost, path: "/v1/collections/{c}/import", id: "importFile",
		summary: "Merge the rows of a CSV file, gzipped or not, into a collection", needs: access.Write,
		params: onlyCRS, body: reflect.TypeFor[geofile.File](), reply: reflect.TypeFor[importResult](),
		statuses: []int{http.StatusOK, http.StatusAccepted}, handle: a.importFile,
	}}
}

// importFile copies the body to disk, since all of it is checked before any of it is written.
func (a *API) importFile(c *call) error {
	options := geofile.Options{CRS: c.params.crs(), MaxBytes: a.MaxImportBytes}
	switch {
	case c.params.err != nil:
		return c.params.err
	case c.request.ContentLength > options.MaxBytes:
		return model.InField("file", geofile.TooLarge(options.MaxBytes))
	case strings.HasPrefix(c.request.Header.Get("Content-Type"), "multipart/"):
		return model.Invalid.Errorf("body", "send the file itself and not a form, as curl --data-binary @FILE does")
	}
	spool, err := os.CreateTemp(a.SpoolDir, "upload-*")
	if err != nil {
		return fmt.Errorf("make room for an upload: %w", err)
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	size, err := io.Copy(spool, io.LimitReader(c.request.Body, options.MaxBytes+1))
	if _, onDisk := errors.AsType[*fs.PathError](err); onDisk && !errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("store an upload: %w", err)
	} else if err != nil {
		return model.Invalid.Errorf("body", "it was cut short: %v", err)
	}
	if size > options.MaxBytes {
		return model.InField("file", geofile.TooLarge(options.MaxBytes))
	}

	if options.HasParent, options.Related, err = a.Catalog.Relatives(c.context(), c.collection); err != nil {
		return err
	}
	file, err := geofile.Open(c.context(), spool, options)
	if err != nil {
		return err
	}
	outcome, err := a.Catalog.Import(c.context(), c.collection, file.Patches())
	if err != nil {
		return err
	}
	return reply(c, statusOf(outcome.Pending, http.StatusOK), importResult{file.Rows, outcome.Created, outcome.Updated, outcome.Unchanged, file.Unplaced()})
}
