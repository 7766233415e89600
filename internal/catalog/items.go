package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/nearbydb/nearby/internal/model"
)

// Guard is what a write expects of the item's present state. The zero Guard expects nothing.
type Guard struct {
	Exists   bool
	Absent   bool
	Versions []model.Version // if there are any, the item must be at one of them
}

func (g Guard) check(old model.Item) error {
	switch {
	case g.Absent && old.ID != "":
		return model.Stale.Errorf("", "the item exists already")
	case g.Exists && old.ID == "":
		return model.Stale.Errorf("", "the item does not exist")
	case len(g.Versions) > 0 && !slices.Contains(g.Versions, old.Version):
		return model.Stale.Errorf("", "the item has changed: read it again and retry")
	}
	return nil
}

// Put makes an item just what p describes, but a live one stays where it is unless p gives a position.
// It creates the collection if need be.
func (c *Catalog) Put(ctx context.Context, collection string, p model.Patch, guard Guard) (model.Item, Outcome, error) {
	item, err := p.Whole()
	if err != nil {
		return model.Item{}, Outcome{}, err
	}
	w := write{Catalog: c}
	err = w.run(ctx, 1, func(ctx context.Context) error {
		if err := w.openOrCreate(ctx, collection, model.Places); err != nil {
			return err
		}
		found, err := w.wholeItems(ctx, w.tx, w.collection, []string{p.ID})
		old := found[p.ID]
		if err = cmp.Or(err, guard.check(old)); err != nil {
			return err
		}
		if item.Position.Set {
			w.place(p.ID, item.Position)
		} else if w.collection.Kind == model.Live {
			item.Position = old.Position
		}
		item = w.put(item, old)
		return nil
	})
	return item, w.outcome, err
}

// Patch changes an item that exists.
func (c *Catalog) Patch(ctx context.Context, collection string, p model.Patch, guard Guard) (item model.Item, _ Outcome, _ error) {
	outcome, err := c.alter(ctx, collection, p.ID, guard, func(w *write, old model.Item) (err error) {
		if item, err = p.Apply(old); err != nil {
			return err
		}
		if item = w.put(item, old); p.Moves() {
			w.place(item.ID, item.Position)
		}
		return nil
	})
	return item, outcome, err
}

// Delete removes an item that exists.
func (c *Catalog) Delete(ctx context.Context, collection, id string, guard Guard) (Outcome, error) {
	return c.alter(ctx, collection, id, guard, func(w *write, old model.Item) error {
		w.delete(old)
		return nil
	})
}

func (c *Catalog) alter(ctx context.Context, collection, id string, guard Guard, stage func(*write, model.Item) error) (Outcome, error) {
	w := write{Catalog: c}
	err := w.run(ctx, 1, func(ctx context.Context) error {
		if err := w.open(ctx, collection); err != nil {
			return err
		}
		old, err := w.wholeItem(ctx, w.tx, w.collection, id)
		if err = cmp.Or(err, guard.check(old)); err != nil {
			return err
		}
		return stage(&w, old)
	})
	return w.outcome, err
}

// Merge applies patches in order, all or none. It creates the items, and the collection, that do not exist.
func (c *Catalog) Merge(ctx context.Context, collection string, patches []model.Patch) (Outcome, error) {
	return c.merge(ctx, collection, patches, func(i int) string { return fmt.Sprintf("items[%d]", i) })
}

// merge is Merge, with blame to name a patch that fails.
func (c *Catalog) merge(ctx context.Context, collection string, patches []model.Patch, blame func(int) string) (Outcome, error) {
	w := write{Catalog: c}
	err := w.run(ctx, len(patches), func(ctx context.Context) error {
		if err := w.openOrCreate(ctx, collection, model.Places); err != nil {
			return err
		}
		old, err := w.wholeItems(ctx, w.tx, w.collection, idsOf(patches))
		if err != nil {
			return err
		}
		items, err := applyPatches(patches, old, blame)
		moved := map[string]bool{}
		for i := 0; i < len(patches) && w.collection.Kind == model.Live; i++ {
			moved[patches[i].ID] = moved[patches[i].ID] || patches[i].Moves()
		}
		for _, item := range items {
			if w.put(item, old[item.ID]); moved[item.ID] {
				w.place(item.ID, item.Position)
			}
		}
		return err
	})
	return w.outcome, err
}

func idsOf(patches []model.Patch) []string {
	ids := make([]string, len(patches))
	for i := range patches {
		ids[i] = patches[i].ID
	}
	return ids
}

// applyPatches returns the items that patches make of the old ones, each once, in the order of their first mention.
func applyPatches(patches []model.Patch, old map[string]model.Item, blame func(int) string) ([]model.Item, error) {
	items, places := make([]model.Item, 0, len(patches)), make(map[string]int, len(patches))
	for i := range patches {
		p := &patches[i]
		at, repeated := places[p.ID]
		if !repeated {
			at, places[p.ID], items = len(items), len(items), append(items, old[p.ID])
		}
		var err error
		if items[at], err = p.Apply(items[at]); err != nil {
			return nil, model.InField(blame(i), err)
		}
	}
	return items, nil
}
