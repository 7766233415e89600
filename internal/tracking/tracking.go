// Package tracking takes position reports. They go to the index and are acknowledged
// from there, and the index's feed then carries them to SQL.
package tracking

import (
	"context"
	"log/slog"
	"time"

	"github.com/nearbydb/nearby/internal/catalog"
	"github.com/nearbydb/nearby/internal/index"
	"github.com/nearbydb/nearby/internal/model"
)

// storeEvery is how long a position waits for others, so that they share a transaction.
const storeEvery = 500 * time.Millisecond

// Tracker is safe for concurrent use.
type Tracker struct {
	catalog *catalog.Catalog
	index   index.Index
	log     *slog.Logger
}

// New returns the tracker of a catalog, whose index is x.
func New(c *catalog.Catalog, x index.Index, log *slog.Logger) *Tracker {
	return &Tracker{c, x, log}
}

// Report moves items of a live collection, and fills in the outcomes. While the database lags far behind, it waits.
func (t *Tracker) Report(ctx context.Context, collection model.Collection, reports []index.Report) error {
	if !collection.Fleeting {
		if err := t.index.AwaitRoom(ctx); err != nil {
			return err
		}
	}
	return t.index.Move(ctx, collection, reports)
}

// Follow stores what the feed brings, until ctx ends.
func (t *Tracker) Follow(ctx context.Context) {
	ticker := time.NewTicker(storeEvery)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-t.index.Filled():
		}
		err := t.catalog.StoreFeed(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			t.log.Warn("positions are not reaching the database, and will be retried", "error", err)
		}
		failing = err != nil
	}
}
