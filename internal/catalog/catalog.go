// Package catalog keeps collections and items. SQL holds the truth, and the index follows it.
//
// A write stores its rows and an entry in the change log in one transaction, then applies the
// change to the index, and only then returns, so that a client finds what it has just written.
package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"iter"
	"log/slog"
	"time"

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

// rebuild fills the index with a collection's items.
func (c *Catalog) rebuild(ctx context.Context, collection model.Collection) (items int, err error) {
	if err := c.index.Load(ctx, collection, c.entries(ctx, collection)); err != nil {
		return 0, err
	}
	return c.index.Len(ctx, collection)
}

// entries yields a collection's entries in batches. It reads ahead on another core.
func (c *Catalog) entries(ctx context.Context, collection model.Collection) iter.Seq2[[]model.Entry, error] {
	return func(yield func([]model.Entry, error) bool) {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		batches := make(chan []model.Entry, 4)
		var err error
		go func() {
			defer close(batches)
			err = c.readEntries(ctx, collection, batches)
		}()
		for batch := range batches {
			if !yield(batch, nil) {
				return
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func (c *Catalog) readEntries(ctx context.Context, collection model.Collection, batches chan<- []model.Entry) error {
	const batchSize = 4096
	var batch []model.Entry
	send := func() error {
		select {
		case batches <- batch:
			batch = make([]model.Entry, 0, len(batch))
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
		if batch = append(batch, entry); err != nil || len(batch) < batchSize {
			return err
		}
		return send()
	})
	if err != nil {
		return err
	}
	return send()
}
