package catalog

import (
	"context"
	"database/sql"
	"errors"

	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/store"
)

const selectItems = `SELECT i.entry, p.data FROM items i
	LEFT JOIN payloads p ON p.collection_id = i.collection_id AND p.id = i.id
	WHERE i.collection_id = ? AND `

// Item returns one item.
func (c *Catalog) Item(ctx context.Context, collection model.Collection, id string) (model.Item, error) {
	return readItem(ctx, c.db, collection, id)
}

// ItemsByID returns those of the items that exist.
func (c *Catalog) ItemsByID(ctx context.Context, collection model.Collection, ids []string) (map[string]model.Item, error) {
	return readItems(ctx, c.db, collection.ID, ids)
}

// Items returns the items whose ids come after the given one, in the order of their bytes, and
// whether more remain. It stops at limit items, or sooner if they are large.
func (c *Catalog) Items(ctx context.Context, collection model.Collection, after string, limit int) (items []model.Item, more bool, err error) {
	const pageBytes = 32 << 20
	size, errFull := 0, errors.New("the page is full")
	scan := scanItems(func(item model.Item) { items, size = append(items, item), size+len(item.Attrs)+len(item.Data) })
	err = c.db.Each(ctx, selectItems+"i.id > ? ORDER BY i.id LIMIT ?", store.Args{collection.ID, []byte(after), limit + 1},
		func(row *sql.Rows) error {
			if len(items) == limit || size >= pageBytes {
				return errFull
			}
			return scan(row)
		})
	if errors.Is(err, errFull) {
		return items, true, nil
	}
	return items, false, err
}

func readItem(ctx context.Context, q store.Querier, collection model.Collection, id string) (model.Item, error) {
	found, err := readItems(ctx, q, collection.ID, []string{id})
	item, ok := found[id]
	if err == nil && !ok {
		err = model.NoItem(collection.Name, id)
	}
	return item, err
}

func readItems(ctx context.Context, q store.Querier, collection model.CollectionID, ids []string) (map[string]model.Item, error) {
	found := map[string]model.Item{}
	scan := scanItems(func(item model.Item) { found[item.ID] = item })
	err := store.ForIDs(selectItems+"i.id IN", store.Args{collection}, ids, func(query string, args store.Args) error {
		return q.Each(ctx, query, args, scan)
	})
	return found, err
}

func scanItems(found func(model.Item)) func(*sql.Rows) error {
	return func(row *sql.Rows) (err error) {
		var packed string
		var item model.Item
		if err = row.Scan(&packed, &item.Data); err != nil {
			return err
		}
		if item.Entry, err = model.UnpackEntry(packed); err == nil {
			found(item)
		}
		return err
	}
}
