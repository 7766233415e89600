package source

import (
	"cmp"
	"context"
	"slices"

	"github.com/nearbydb/nearby/internal/catalog"
	"github.com/nearbydb/nearby/internal/model"
)

// snapshot makes the items what the table's rows are now. Searches go on meanwhile, and see each item in its old state or its new one.
func (f *follower) snapshot(ctx context.Context) error {
	began, b, seen := f.instant(), &batch{}, map[string]bool{}
	// Until it is over, the parts that were followed before are too, so that a dropped column leaves the items.
	if err := f.follow(ctx, true); err != nil {
		return err
	} else if err := f.store(ctx, nil, func(r *record) { r.position, r.badRows, r.lastBadRow = position{}, 0, "" }); err != nil {
		return err
	}
	storeIfFull := func() error {
		if !b.full() {
			return nil
		}
		return f.store(ctx, b, func(*record) {})
	}
	start, err := f.db.snapshot(ctx, f.table, func(cells []string) error {
		if id, ok := b.add(f.table, cells); ok {
			seen[id] = true
		}
		return storeIfFull()
	})
	if err != nil {
		return err
	}
	for item, err := range f.Catalog.Every(ctx, f.collection) {
		if err == nil && !seen[item.ID] {
			b.gone = append(b.gone, item.ID)
			err = storeIfFull()
		}
		if err != nil {
			return err
		}
	}
	if err := f.store(ctx, b, func(*record) {}); err != nil {
		return err
	} else if err := f.follow(ctx, false); err != nil {
		return err
	}
	f.log.Info("took a snapshot", "rows", len(seen), "bad", f.record.badRows, "took", f.instant().Since(began))
	return f.store(ctx, nil, func(r *record) { r.position, r.fingerprint, r.synced = start, f.table.fingerprint, began })
}

// follow has the collection follow the table's parts, and perhaps still those that it did.
func (f *follower) follow(ctx context.Context, andFormer bool) error {
	_, err := f.Catalog.Transact(ctx, func(ctx context.Context, tx catalog.Tx) error {
		collection, err := tx.Collection(ctx, f.collection.ID)
		parts := slices.Collect(f.table.followed.Parts())
		for part := range collection.Followed.Parts() {
			if andFormer && !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
		}
		return cmp.Or(err, f.record.rewrite(ctx, tx.Tx), tx.SetFollowed(ctx, f.collection, model.Follow(parts...)))
	})
	return err
}
