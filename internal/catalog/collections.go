package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"strings"

	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/store"
)

// Settings are what a caller may say about a collection. Those left at zero are kept.
type Settings struct {
	Kind    model.Kind
	Persist model.Optional[bool]
}

// apply returns c as s leaves it.
func (s Settings) apply(c model.Collection) (model.Collection, error) {
	switch {
	case s.Kind != "" && s.Kind != c.Kind:
		return c, model.Conflict.Errorf("kind", "collection %.80q is of kind %s, and a kind never changes", c.Name, c.Kind)
	case s.Persist.Set && c.Kind != model.Live:
		return c, model.Invalid.Errorf("persist", "only a live collection has this setting: places are always stored")
	}
	c.Fleeting = !s.Persist.Or(!c.Fleeting)
	return c, nil
}

// PutCollection makes a collection or changes its settings, and reports whether it is new.
func (c *Catalog) PutCollection(ctx context.Context, name string, settings Settings) (_ model.Collection, created bool, _ error) {
	if settings.Persist.Value {
		// Fixes from before the collection was fleeting would otherwise be stored over later ones.
		if err := c.StoreFeed(ctx); err != nil {
			return model.Collection{}, false, err
		}
	}
	w, wasFleeting := write{Catalog: c}, false
	err := w.run(ctx, 0, func(ctx context.Context) error {
		if err := w.openOrCreate(ctx, name, cmp.Or(settings.Kind, model.Places)); err != nil {
			return err
		}
		changed, err := settings.apply(w.collection)
		if wasFleeting = w.collection.Fleeting; err == nil && changed.Fleeting && !wasFleeting {
			err = w.tx.Exec(ctx, "DELETE FROM positions WHERE collection_id = ?", changed.ID)
		}
		if err != nil {
			return err
		}
		return w.update(ctx, changed)
	})
	if err == nil && wasFleeting && !w.collection.Fleeting {
		err = c.persistPositions(context.WithoutCancel(ctx), w.collection)
	}
	return w.collection, w.created, err
}

// Ensure returns the collection of a name. If there is none, it makes one of the given kind.
func (c *Catalog) Ensure(ctx context.Context, name string, kind model.Kind) (model.Collection, error) {
	w := write{Catalog: c}
	err := w.run(ctx, 0, func(ctx context.Context) error { return w.openOrCreate(ctx, name, kind) })
	return w.collection, err
}

// Rename gives a collection another name. A collection that has that name is deleted, if mayReplace agrees.
func (c *Catalog) Rename(ctx context.Context, collection model.Collection, name string, mayReplace func(model.Collection) error) error {
	// The one that is replaced goes for good, so a crash must not lose the positions that take its place.
	if err := c.StoreFeed(ctx); err != nil {
		return err
	}
	w := write{Catalog: c}
	return w.run(ctx, 0, func(ctx context.Context) error {
		err := w.open(ctx, name)
		if err == nil && w.collection.ID != collection.ID {
			if err = mayReplace(w.collection); err == nil {
				err = w.drop(ctx, w.collection)
			}
		}
		if err != nil && !model.NotFound.Has(err) {
			return err
		}
		if err := w.reopen(ctx, collection); err != nil {
			return err
		}
		renamed := w.collection
		renamed.Name = strings.Clone(name)
		return w.update(ctx, renamed)
	})
}

// Collections returns up to limit collections whose names come after the given one.
func (c *Catalog) Collections(ctx context.Context, after string, limit int) ([]model.Collection, error) {
	return queryCollections(ctx, c.db, "WHERE name > ? AND (ends = 0 OR ends > ?) ORDER BY name LIMIT ?", []byte(after), c.instant(), limit)
}

// Count returns the number of items in a collection.
func (c *Catalog) Count(ctx context.Context, collection model.Collection) (int, error) {
	return c.index.Len(ctx, collection)
}

func queryCollections(ctx context.Context, q store.Querier, clauses string, args ...any) (found []model.Collection, err error) {
	err = q.Each(ctx, "SELECT id, name, kind, fleeting, ends FROM collections "+clauses, args, func(row *sql.Rows) error {
		var c model.Collection
		err := row.Scan(&c.ID, &c.Name, &c.Kind, &c.Fleeting, &c.Ends)
		found = append(found, c)
		return err
	})
	return found, err
}

// open sets the collection that w writes to. If its time is up, it frees the name instead.
func (w *write) open(ctx context.Context, name string) error {
	if err := model.CheckName("collection", name); err != nil {
		return err
	}
	found, err := queryCollections(ctx, w.tx, "WHERE name = ?", []byte(name))
	switch {
	case err != nil || len(found) == 0:
		return cmp.Or(err, model.NoCollection(name))
	case found[0].Ends.Passed(w.instant()):
		return cmp.Or(w.drop(ctx, found[0]), model.NoCollection(name))
	}
	w.collection = found[0]
	return nil
}

// reopen is open for a collection that the caller has looked up already, whatever its name is by now.
func (w *write) reopen(ctx context.Context, collection model.Collection) error {
	found, err := queryCollections(ctx, w.tx, "WHERE id = ?", collection.ID)
	if err != nil || len(found) == 0 {
		return cmp.Or(err, model.NoCollection(collection.Name))
	}
	w.collection = found[0]
	return nil
}

// openOrCreate is open, but makes a collection of the given kind if there is none.
func (w *write) openOrCreate(ctx context.Context, name string, kind model.Kind) error {
	if err := w.open(ctx, name); !model.NotFound.Has(err) {
		return err
	}
	w.collection, w.created = model.Collection{ID: model.CollectionID(w.nextVersion()), Name: strings.Clone(name), Kind: kind}, true
	if err := w.register(ctx); err != nil {
		return err
	}
	return w.tx.Exec(ctx, "INSERT INTO collections (id, name, kind) VALUES (?, ?, ?)", w.collection.ID, []byte(name), string(kind))
}

// update stores the open collection's new name and settings.
func (w *write) update(ctx context.Context, c model.Collection) error {
	if c == w.collection {
		return nil
	}
	w.collection = c
	if err := w.register(ctx); err != nil {
		return err
	}
	return w.tx.Exec(ctx, "UPDATE collections SET name = ?, fleeting = ?, ends = ? WHERE id = ?", []byte(c.Name), c.Fleeting, c.Ends, c.ID)
}

func (w *write) register(ctx context.Context) error {
	c := w.collection
	return w.amend(ctx, func(r *roster) { r.put(c) })
}
