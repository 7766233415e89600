// Package catalog keeps collections and items. SQL holds the truth, and the index follows it.
//
// A write stores its rows and an entry in the change log in one transaction, then applies the
// change to the index, and only then returns, so that a client finds what it has just written.
//
// The positions of live items go the other way: to the index first, and from its feed to SQL.
package catalog

import (
	"context"
	"fmt"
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
	now      func() time.Time
	log      *slog.Logger
	registry *registry
	outbox   outbox
}

// New returns the catalog in db, which fills an empty index.
func New(db *store.DB, x index.Index, now func() time.Time, log *slog.Logger) *Catalog {
	return &Catalog{db: db, index: x, now: now, log: log, registry: newRegistry()}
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

func (c *Catalog) instant() model.Instant { return model.InstantOf(c.now()) }
