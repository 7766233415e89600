package server

import (
	"context"
	"fmt"
	"github.com/nearbydb/nearby/internal/model"
	"os"
	"time"

	"github.com/nearbydb/nearby/internal/demo"
	"github.com/nearbydb/nearby/internal/geofile"
)

// seed imports the demo and the files that the server was started with.
func (s *Server) seed(ctx context.Context) error {
	if s.config.Demo {
		if err := demo.Fill(ctx, s.catalog, s.directory, s.guard.Admin()); err != nil {
			return fmt.Errorf("make the demo: %w", err)
		}
		s.traffic = &demo.Traffic{Catalog: s.catalog, Tracker: s.tracker, Jobs: s.jobs, Guard: s.guard}
		if err := s.traffic.Muster(ctx); model.Conflict.Has(err) { // The name is a user's.
			s.config.Log.Warn("the demo goes without riders", "error", err)
		} else if err != nil {
			return fmt.Errorf("make the demo's riders: %w", err)
		}
	}
	for _, path := range s.config.Files {
		if err := s.importFile(ctx, path); err != nil {
			return fmt.Errorf("import %s: %w", path, err)
		}
	}
	return nil
}

func (s *Server) importFile(ctx context.Context, path string) error {
	start, collection := time.Now(), geofile.CollectionName(path)
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer source.Close()
	options := geofile.Options{MaxBytes: s.config.MaxImportBytes}
	if options.HasParent, options.Related, err = s.catalog.Relatives(ctx, collection); err != nil {
		return err
	}
	file, err := geofile.Open(ctx, source, options)
	if err != nil {
		return err
	}
	outcome, err := s.catalog.Import(ctx, collection, file.Patches())
	if ctx.Err() != nil && outcome.Created+outcome.Updated > 0 {
		s.config.Log.Warn("the import was interrupted: run it again to complete it", "collection", collection, "file", path)
	}
	if err == nil {
		s.config.Log.Info("imported", "collection", collection, "rows", file.Rows, "created", outcome.Created,
			"updated", outcome.Updated, "unchanged", outcome.Unchanged, "took", time.Since(start).Round(time.Millisecond))
	}
	return err
}
