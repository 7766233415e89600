package catalog

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/store"
)

// Settings are what a caller may say about a collection. Those left at zero are kept.
type Settings struct{ Kind model.Kind }

// PutCollection makes a collection or changes its settings, and reports whether it is new.
func (c *Catalog) PutCollection(ctx context.Context, name string, settings Settings) (_ model.Collection, created bool, _ error) {
	w := write{Catalog: c}
	err := w.run(ctx, 0, func(ctx context.Context) error {
		return w.openOrCreate(ctx, name, cmp.Or(settings.Kind, model.Places))
	})
	return w.collection, w.created, err
}

// DeleteCollection removes a collection. Unless cascade is set, it must be empty.
// It returns at once however many items there were: their rows are swept up later.
func (c *Catalog) DeleteCollection(ctx context.Context, name string, cascade bool) error {
	w := write{Catalog: c}
	return w.run(ctx, 0, func(ctx context.Context) error {
		if err := w.open(ctx, name); err != nil {
			return err
		}
		id := w.collection.ID
		if !cascade {
			err := w.tx.Each(ctx, "SELECT 1 FROM items WHERE collection_id = ? LIMIT 1", store.Args{id}, func(*sql.Rows) error {
				return model.Conflict.Errorf("cascade", "collection %.80q has items: add cascade=true to delete them with it", name)
			})
			if err != nil {
				return err
			}
		}
		w.dropped = true
		w.tx.OnCommit(func() { c.registry.remove(name) })
		return w.tx.Exec(ctx, "DELETE FROM collections WHERE id = ?", id)
	})
}

// Collections returns up to limit collections whose names come after the given one.
func (c *Catalog) Collections(ctx context.Context, after string, limit int) ([]model.Collection, error) {
	return queryCollections(ctx, c.db, "WHERE name > ? ORDER BY name LIMIT ?", []byte(after), limit)
}

// Count returns the number of items in a collection.
func (c *Catalog) Count(ctx context.Context, collection model.Collection) (int, error) {
	return c.index.Len(ctx, collection)
}

func queryCollections(ctx context.Context, q store.Querier, clauses string, args ...any) (found []model.Collection, err error) {
	err = q.Each(ctx, "SELECT id, name, kind FROM collections "+clauses, args, func(row *sql.Rows) error {
		var c model.Collection
		err := row.Scan(&c.ID, &c.Name, &c.Kind)
		found = append(found, c)
		return err
	})
	return found, err
}

// open sets the collection that w writes to.
func (w *write) open(ctx context.Context, name string) error {
	if err := model.CheckName("collection", name); err != nil {
		return err
	}
	found, err := queryCollections(ctx, w.tx, "WHERE name = ?", []byte(name))
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return model.NoCollection(name)
	}
	w.collection = found[0]
	return nil
}

// openOrCreate is open, but makes a collection of the given kind if there is none.
func (w *write) openOrCreate(ctx context.Context, name string, kind model.Kind) error {
	if err := w.open(ctx, name); !model.NotFound.Has(err) {
		return err
	}
	w.collection, w.created = model.Collection{ID: model.CollectionID(w.nextVersion()), Name: name, Kind: kind}, true
	w.tx.OnCommit(func() {
		if err := w.index.Create(ctx, w.collection); err != nil {
			w.log.Error("the index could not make a collection", "collection", name, "error", err)
		}
		w.registry.add(w.collection)
	})
	return w.tx.Exec(ctx, "INSERT INTO collections (id, name, kind) VALUES (?, ?, ?)", w.collection.ID, []byte(name), string(kind))
}
