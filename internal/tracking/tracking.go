// Package tracking takes position reports. They go to the index and are acknowledged
// from there, and the index's feed then carries them to SQL.
package tracking

import (
	"context"
	"database/sql"
	"log/slog"
	"time"

	"github.com/nearbydb/nearby/internal/catalog"
	"github.com/nearbydb/nearby/internal/index"
	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/store"
)

// storeEvery is how long a position waits for others, so that they share a transaction.
const storeEvery = 500 * time.Millisecond

var marksTable = store.Table{Name: "marks", Key: []string{"name"}, Values: []string{"mark"}}

const feedMark = "feed"

// Tracker is safe for concurrent use.
type Tracker struct {
	db      *store.DB
	catalog *catalog.Catalog
	index   index.Index
	log     *slog.Logger
}

// New returns the tracker of a catalog, whose database and index are db and x.
func New(db *store.DB, c *catalog.Catalog, x index.Index, log *slog.Logger) *Tracker {
	return &Tracker{db, c, x, log}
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
		err := t.Flush(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			t.log.Warn("positions are not reaching the database, and will be retried", "error", err)
		}
		failing = err != nil
	}
}

// Flush stores all that the feed holds.
func (t *Tracker) Flush(ctx context.Context) error {
	if waiting, err := t.index.Backlog(ctx); waiting == 0 || err != nil {
		return err
	}
	var end index.Mark
	err := t.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		var start index.Mark
		err := tx.Each(ctx, "SELECT mark FROM marks WHERE name = ?", store.Args{feedMark}, func(row *sql.Rows) error { return row.Scan(&start) })
		if err != nil {
			return err
		}
		var fed []index.Fed
		if fed, end, err = t.index.ReadFeed(ctx, start); err != nil {
			return err
		}
		if err := t.catalog.StorePositions(ctx, tx, fed); err != nil {
			return err
		}
		return tx.Upsert(ctx, marksTable, store.Args{feedMark, []byte(end)})
	})
	if err != nil {
		return err
	}
	return t.index.TrimFeed(ctx, end)
}
