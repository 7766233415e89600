package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"github.com/nearbydb/nearby/internal/geo"
	"github.com/nearbydb/nearby/internal/index"
	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/store"
)

// Checked is what Check found in one collection.
type Checked struct {
	Collection string
	Items      int               // in the database
	Problems   map[string]string // by the item's id
	Repaired   bool
}

// Check compares the index with the database, while both are in use. To repair a collection is to rebuild it.
func (c *Catalog) Check(ctx context.Context, repair bool) (all []Checked, _ error) {
	c.checking.Lock()
	defer c.checking.Unlock()
	collections, err := c.All(ctx)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(collections, func(a, b model.Collection) int { return strings.Compare(a.Name, b.Name) })
	for _, collection := range collections {
		k := checker{c, collection, Checked{Collection: collection.Name, Problems: map[string]string{}}}
		err := k.run(ctx)
		if k.Repaired = err == nil && repair && len(k.Problems) > 0; k.Repaired {
			err = c.repair(context.WithoutCancel(ctx), collection)
		}
		if err == nil {
			all = append(all, k.Checked)
		} else if !model.NotFound.Has(err) { // deleted meanwhile
			return nil, err
		}
	}
	return all, nil
}

func (c *Catalog) repair(ctx context.Context, collection model.Collection) error {
	if err := c.index.Discard(ctx, collection); err != nil {
		return err
	}
	c.health.suspect()
	for ; ; time.Sleep(followEvery) { // Another node may have taken a part of the work.
		if err := c.rebuild(ctx, collection); err != nil {
			return err
		}
		if lost, err := c.index.Lost(ctx, []model.Collection{collection}); len(lost) == 0 {
			return err
		}
	}
}

type checker struct {
	*Catalog
	collection model.Collection
	Checked
}

func (k *checker) run(ctx context.Context) error {
	for rows, err := range k.storedRows(ctx, k.collection) {
		k.Checked.Items += len(rows)
		if err = cmp.Or(err, k.compare(ctx, rows, k.indexed)); err != nil {
			return err
		}
	}
	for rows, err := range index.All(ctx, k.index, k.collection) {
		stored := func(ctx context.Context, ids []string) (map[string]model.Entry, error) {
			return k.stored(ctx, k.db, ids)
		}
		if err = cmp.Or(err, k.compare(ctx, rows, stored)); err != nil {
			return err
		}
	}
	if k.shared == nil {
		return nil
	}
	damaged, err := k.shared.Damaged(ctx, k.collection)
	for _, id := range damaged {
		k.Problems[id] = cmp.Or(k.Problems[id], "the index disagrees with itself")
	}
	return err
}

// compare holds rows from one side against the other's. Those that differ may just be changing, and get a second look.
func (k *checker) compare(ctx context.Context, rows []index.Row, other func(context.Context, []string) (map[string]model.Entry, error)) error {
	ids := make([]string, len(rows))
	for i := range rows {
		ids[i] = rows[i].ID
	}
	others, err := other(ctx, ids)
	var suspects []string
	for i := range rows {
		if k.kept(rows[i].Entry) != k.kept(others[ids[i]]) && k.Problems[ids[i]] == "" {
			suspects = append(suspects, ids[i])
		}
	}
	if err != nil || len(suspects) == 0 {
		return err
	}
	return k.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return k.recheck(ctx, tx, suspects) })
}

// recheck compares items while nothing else can commit, and passes over those with a change on its way.
func (k *checker) recheck(ctx context.Context, tx *store.Tx, ids []string) error {
	indexed, indexErr := k.indexed(ctx, ids)
	stored, storeErr := k.stored(ctx, tx, ids)
	changing, err := k.changing(ctx, tx)
	if err = cmp.Or(indexErr, storeErr, err); err != nil {
		return err
	}
	for _, id := range ids {
		switch has, wants := k.kept(indexed[id]), k.kept(stored[id]); {
		case has == wants || changing[id]:
		case has.ID == "":
			k.Problems[id] = "missing from the index"
		case wants.ID == "":
			k.Problems[id] = "in the index, but not in the database"
		default:
			k.Problems[id] = "different in the index"
		}
	}
	return nil
}

// kept returns as much of an item as the database keeps.
func (k *checker) kept(e model.Entry) model.Entry {
	if k.collection.Fleeting {
		if e.Position = (model.Optional[geo.Point]{}); e.Version == 0 {
			return model.Entry{}
		}
	}
	return e
}

func (k *checker) indexed(ctx context.Context, ids []string) (map[string]model.Entry, error) {
	entries, err := k.index.Get(ctx, k.collection, ids...)
	found := make(map[string]model.Entry, len(entries))
	for i, e := range entries {
		found[ids[i]] = e
	}
	return found, err
}

func (k *checker) stored(ctx context.Context, q store.Querier, ids []string) (map[string]model.Entry, error) {
	found, err := readEntries(ctx, q, k.collection.ID, ids)
	if err != nil || k.collection.Kind != model.Live {
		return found, err
	}
	return found, store.ForIDs(q, selectPositions+"id IN", store.Args{k.collection.ID}, ids, func(statement string, args store.Args) error {
		return q.Each(ctx, statement, args, func(row *sql.Rows) error {
			r, err := scanPosition(row)
			r.Attrs, r.Version = found[r.ID].Attrs, found[r.ID].Version
			found[r.ID] = r.Entry
			return err
		})
	})
}

// changing returns the ids that the change log or the feed holds.
func (k *checker) changing(ctx context.Context, tx *store.Tx) (map[string]bool, error) {
	ids := map[string]bool{}
	logErr := tx.Each(ctx, "SELECT item_ids, origins FROM changes WHERE collection_id = ?", store.Args{k.collection.ID}, func(row *sql.Rows) error {
		changes, err := scanChanges(row, 0)
		for i := range changes {
			ids[changes[i].ID] = true
		}
		return err
	})
	mark, markErr := readMark(ctx, tx, feedMark)
	fed, _, err := k.index.ReadFeed(ctx, index.Mark(mark))
	for i := range fed {
		ids[fed[i].ID] = ids[fed[i].ID] || fed[i].Collection == k.collection.ID
	}
	return ids, cmp.Or(logErr, markErr, err)
}
