package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"

	"github.com/nearbydb/nearby/internal/index"
	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/store"
)

// Whoever writes a live item's position to SQL reads it from the index, or its feed, within the same
// transaction. Transactions take turns, so a row never goes back to an earlier position, nor outlives a deletion.

var positionsTable = store.Table{Name: "positions", Key: []string{"collection_id", "id"}, Values: []string{"lon", "lat", "at"}}

// StoreFeed stores all that the index's feed holds, and trims the feed.
func (c *Catalog) StoreFeed(ctx context.Context) error {
	if waiting, err := c.index.Backlog(ctx); waiting == 0 || err != nil {
		return err
	}
	var end index.Mark
	err := c.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		start, err := readMark(ctx, tx, feedMark)
		if err != nil {
			return err
		}
		var fed []index.Fed
		if fed, end, err = c.index.ReadFeed(ctx, index.Mark(start)); err != nil {
			return err
		}
		if len(fed) == 0 { // Another node has stored them.
			return nil
		}
		c.stampAtCommit(tx)
		if err := storeFed(ctx, tx, fed); err != nil {
			return err
		}
		return tx.Upsert(ctx, marksTable, store.Args{feedMark, []byte(end)})
	})
	if err != nil {
		return err
	}
	return c.index.TrimFeed(ctx, end)
}

// storeFed stores the last fix of each item.
func storeFed(ctx context.Context, tx *store.Tx, fed []index.Fed) error {
	fixes := map[model.CollectionID][]index.Fix{}
	for i := range fed {
		fixes[fed[i].Collection] = append(fixes[fed[i].Collection], fed[i].Fix)
	}
	for _, id := range slices.Sorted(maps.Keys(fixes)) {
		found, err := queryCollections(ctx, tx, "WHERE id = ?", id)
		if len(found) > 0 {
			err = cmp.Or(err, storeFixes(ctx, tx, found[0], fixes[id]))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// storeFixes stores the last fix of each item, in the order of the table's key, which touches each page once.
func storeFixes(ctx context.Context, tx *store.Tx, collection model.Collection, fixes []index.Fix) error {
	if collection.Fleeting {
		return nil
	}
	last := make(map[string]*index.Fix, len(fixes))
	for i := range fixes {
		last[fixes[i].ID] = &fixes[i]
	}
	var gone []string
	cells := make(store.Args, 0, 5*len(last))
	for _, fix := range slices.SortedFunc(maps.Values(last), func(a, b *index.Fix) int { return strings.Compare(a.ID, b.ID) }) {
		if at := fix.Position.Value; fix.Position.Set {
			cells = append(cells, int64(collection.ID), []byte(fix.ID), int64(at.Lon), int64(at.Lat), int64(fix.At))
		} else {
			gone = append(gone, fix.ID)
		}
	}
	if err := tx.Upsert(ctx, positionsTable, cells); err != nil {
		return err
	}
	return tx.Delete(ctx, positionsTable, uint64(collection.ID), gone)
}

const selectPositions = "SELECT id, lon, lat, at FROM positions WHERE collection_id = ? AND "

func scanPosition(row *sql.Rows) (r index.Row, err error) {
	r.Position.Set = true
	err = row.Scan(&r.ID, &r.Position.Value.Lon, &r.Position.Value.Lat, &r.Reported)
	return r, err
}

// movePositions carries out the reports that a write staged. It comes last, since a rollback cannot undo it.
func (w *write) movePositions(ctx context.Context) error {
	for _, s := range w.sheets {
		if len(s.reports) == 0 {
			continue
		}
		if err := w.index.Move(ctx, s.collection, s.reports); err != nil {
			return err
		}
		w.stampAtCommit(w.tx)
		fixes := make([]index.Fix, len(s.reports))
		for i := range s.reports {
			fixes[i] = s.reports[i].Fix
		}
		if err := storeFixes(ctx, w.tx, s.collection, fixes); err != nil {
			return err
		}
	}
	return nil
}

// persistPositions stores, a part at a time, the positions that a collection gathered while it was fleeting.
func (c *Catalog) persistPositions(ctx context.Context, collection model.Collection) error {
	for cursor := uint64(0); ; {
		w := write{Catalog: c}
		err := w.run(ctx, func(ctx context.Context) error {
			if err := w.reopen(ctx, collection); err != nil {
				return err
			}
			rows, next, err := c.index.Scan(ctx, collection, cursor, sweepRows)
			fixes := make([]index.Fix, len(rows))
			for i, row := range rows {
				fixes[i] = index.Fix{ID: row.ID, Position: row.Position, At: row.Reported}
			}
			cursor = next
			w.stampAtCommit(w.tx)
			return cmp.Or(err, storeFixes(ctx, w.tx, w.collection, fixes))
		})
		if err != nil || cursor == 0 {
			return err
		}
	}
}
