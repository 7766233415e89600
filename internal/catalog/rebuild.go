package catalog

import (
	"context"
	"database/sql"
	"iter"

	"github.com/nearbydb/nearby/internal/index"
	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/store"
)

// rebuild fills the index with a collection's items.
func (c *Catalog) rebuild(ctx context.Context, collection model.Collection) (items int, err error) {
	if err := c.index.Load(ctx, collection, c.storedRows(ctx, collection)); err != nil {
		return 0, err
	}
	return c.index.Len(ctx, collection)
}

// storedRows yields what SQL holds of a collection, in batches. It reads ahead on another core.
func (c *Catalog) storedRows(ctx context.Context, collection model.Collection) iter.Seq2[[]index.Row, error] {
	return func(yield func([]index.Row, error) bool) {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		batches := make(chan []index.Row, 4)
		var err error
		go func() {
			defer close(batches)
			err = c.sendRows(ctx, collection, batches)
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

func (c *Catalog) sendRows(ctx context.Context, collection model.Collection, batches chan<- []index.Row) error {
	const batchSize = 4096
	var batch []index.Row
	send := func() error {
		select {
		case batches <- batch:
			batch = make([]index.Row, 0, len(batch))
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	each := c.eachEntry
	if collection.Kind == model.Live {
		each = c.eachLiveRow
	}
	err := each(ctx, collection, func(row index.Row) error {
		if batch = append(batch, row); len(batch) < batchSize {
			return nil
		}
		return send()
	})
	if err != nil {
		return err
	}
	return send()
}

func (c *Catalog) eachEntry(ctx context.Context, collection model.Collection, found func(index.Row) error) error {
	var packed string
	return c.db.Each(ctx, "SELECT entry FROM items WHERE collection_id = ?", store.Args{collection.ID}, func(row *sql.Rows) error {
		if err := row.Scan(&packed); err != nil {
			return err
		}
		entry, err := model.UnpackEntry(packed)
		if err != nil {
			return err
		}
		return found(index.Row{Entry: entry})
	})
}

// eachLiveRow joins the two halves of live items, either of which may be missing.
func (c *Catalog) eachLiveRow(ctx context.Context, collection model.Collection, found func(index.Row) error) error {
	unplaced := map[string]model.Entry{}
	err := c.eachEntry(ctx, collection, func(row index.Row) error {
		unplaced[row.ID] = row.Entry
		return nil
	})
	if err != nil {
		return err
	}
	err = eachPosition(ctx, c.db, collection.ID, func(fix index.Fix) error {
		entry := unplaced[fix.ID]
		delete(unplaced, fix.ID)
		entry.ID, entry.Position = fix.ID, fix.Position
		return found(index.Row{Entry: entry, Reported: fix.At})
	})
	for _, entry := range unplaced {
		if err == nil {
			err = found(index.Row{Entry: entry})
		}
	}
	return err
}
