// Package catalog keeps collections and items. SQL holds the truth, and the index follows it.
//
// A write stores its rows and an entry in the change log in one transaction, then applies the
// change to the index, and only then returns, so that a client finds what it has just written.
package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nearbydb/nearby/internal/index"
	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/store"
)

// Catalog is safe for concurrent use, once Load has returned.
type Catalog struct {
	db       *store.DB
	index    index.Index
	log      *slog.Logger
	registry registry
	outbox   outbox
}

// New returns the catalog in db, which fills an empty index.
func New(db *store.DB, x index.Index, log *slog.Logger) *Catalog {
	return &Catalog{db: db, index: x, log: log, registry: registry{named: map[string]*registered{}}}
}

// Load reads the collections, and rebuilds the index from their items.
func (c *Catalog) Load(ctx context.Context) error {
	collections, err := c.loadRegistry(ctx)
	if err != nil {
		return fmt.Errorf("read the collections: %w", err)
	}
	for _, collection := range collections {
		start := time.Now()
		n, err := c.rebuild(ctx, collection)
		if err != nil {
			return fmt.Errorf("index the collection %q: %w", collection.Name, err)
		}
		c.log.Info("indexed", "collection", collection.Name, "items", n, "took", time.Since(start).Round(time.Millisecond))
	}
	return c.outbox.load(ctx, c.db)
}

// rebuild reads a collection's items on one core while it indexes them on another.
func (c *Catalog) rebuild(ctx context.Context, collection model.Collection) (items int, err error) {
	const batchSize = 4096
	if err := c.index.Create(ctx, collection); err != nil {
		return 0, err
	}
	batches := make(chan []index.Change, 4)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(batches)
		var batch []index.Change
		send := func() error {
			select {
			case batches <- batch:
				batch = make([]index.Change, 0, len(batch))
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		var packed string
		err := c.db.Each(ctx, "SELECT entry FROM items WHERE collection_id = ?", store.Args{collection.ID}, func(row *sql.Rows) error {
			if err := row.Scan(&packed); err != nil {
				return err
			}
			entry, err := model.UnpackEntry(packed)
			if batch = append(batch, index.Change{Entry: entry}); err != nil || len(batch) < batchSize {
				return err
			}
			return send()
		})
		if err != nil {
			return err
		}
		return send()
	})
	group.Go(func() error {
		for batch := range batches {
			if err := c.index.Apply(ctx, collection, batch); err != nil {
				return err
			}
			items += len(batch)
		}
		return nil
	})
	err = group.Wait()
	return items, err
}
