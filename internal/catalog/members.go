package catalog

import (
	"context"
	"slices"

	"github.com/nearbydb/nearby/internal/index"
	"github.com/nearbydb/nearby/internal/model"
)

// Place is index.Index.Move for a collection of places: a durable write that changes nothing but positions.
func (c *Catalog) Place(ctx context.Context, collection model.Collection, reports []index.Report) (Outcome, error) {
	ids := make([]string, len(reports))
	for i := range reports {
		ids[i] = reports[i].ID
	}
	w := write{Catalog: c}
	err := w.run(ctx, len(reports), func(ctx context.Context) error {
		if err := w.reopen(ctx, collection); err != nil {
			return err
		}
		old, err := w.wholeItems(ctx, w.tx, w.collection, ids)
		moved := map[string]model.Item{}
		for i := range reports {
			r := &reports[i]
			item, again := moved[r.ID]
			if !again {
				item = old[r.ID]
			}
			if r.Decide(item.Position, 0); r.Applied {
				item.ID, item.Position = r.ID, r.Position
				moved[r.ID] = item
			}
		}
		for _, id := range ids {
			if item, ok := moved[id]; ok {
				delete(moved, id)
				w.put(item, old[id])
			}
		}
		return err
	})
	return w.outcome, err
}

// DeletePlaced deletes those of the items that have a position, and reports for each id whether it did.
func (c *Catalog) DeletePlaced(ctx context.Context, collection model.Collection, ids []string) ([]bool, error) {
	deleted := make([]bool, len(ids))
	entries, err := c.index.Get(ctx, collection, ids...)
	if err != nil || !slices.ContainsFunc(entries, func(e model.Entry) bool { return e.Position.Set }) {
		return deleted, err
	}
	if collection.Fleeting && !slices.ContainsFunc(entries, func(e model.Entry) bool { return e.Version != 0 }) {
		return c.forget(ctx, collection, ids)
	}
	w := write{Catalog: c}
	return deleted, w.run(ctx, len(ids), func(ctx context.Context) error {
		if err := w.reopen(ctx, collection); err != nil {
			return err
		}
		old, err := w.wholeItems(ctx, w.tx, w.collection, ids)
		for i, id := range ids {
			if deleted[i] = old[id].Position.Set; deleted[i] {
				w.delete(old[id])
				delete(old, id)
			}
		}
		return err
	})
}

// forget deletes items of which SQL knows nothing.
func (c *Catalog) forget(ctx context.Context, collection model.Collection, ids []string) ([]bool, error) {
	reports, deleted := make([]index.Report, len(ids)), make([]bool, len(ids))
	for i, id := range ids {
		reports[i].Fix = index.Fix{ID: id, At: c.instant()}
	}
	err := c.index.Move(ctx, collection, reports)
	for i := range reports {
		deleted[i] = reports[i].Applied
	}
	return deleted, err
}
