package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"sync"
	"time"

	"github.com/nearbydb/nearby/internal/index"
	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/store"
)

// The change log is an outbox. An entry names the items that a write touched, and stays until the index
// is known to hold them. To replay one is to apply those items' present rows, which is always harmless.

const followEvery = 250 * time.Millisecond

// outbox sorts the entries that this process knows of, by their versions.
type outbox struct {
	mu      sync.Mutex
	applied []model.Version // to be deleted
	owed    []model.Version // to be replayed
}

func (o *outbox) note(entry model.Version, applied bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if applied {
		o.applied = append(o.applied, entry)
	} else {
		o.owed = append(o.owed, entry)
	}
}

func (o *outbox) take(list *[]model.Version) []model.Version {
	o.mu.Lock()
	defer o.mu.Unlock()
	taken := *list
	*list = nil
	return taken
}

// load takes on the entries that an earlier process left.
func (o *outbox) load(ctx context.Context, db *store.DB) error {
	return db.Each(ctx, "SELECT version FROM changes ORDER BY version", nil, func(row *sql.Rows) error {
		var entry model.Version
		err := row.Scan(&entry)
		o.note(entry, false)
		return err
	})
}

// Follow deletes the collections whose time is up, and works off the change log, until ctx ends.
func (c *Catalog) Follow(ctx context.Context) {
	ticker := time.NewTicker(followEvery)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			err := cmp.Or(c.dropEnded(ctx), c.CatchUp(ctx))
			if err != nil && !failing && ctx.Err() == nil {
				c.log.Warn("the change log is held up, and will be retried", "error", err)
			}
			failing = err != nil
		}
	}
}

// CatchUp replays the entries that the index has missed, and deletes those that it has not.
func (c *Catalog) CatchUp(ctx context.Context) (err error) {
	for _, entry := range c.outbox.take(&c.outbox.owed) {
		if err == nil {
			err = c.replay(ctx, entry)
		}
		c.outbox.note(entry, err == nil)
	}
	applied := c.outbox.take(&c.outbox.applied)
	if len(applied) == 0 {
		return err
	}
	deleteErr := c.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		for _, entry := range applied {
			if err := tx.Exec(ctx, "DELETE FROM changes WHERE version = ?", entry); err != nil {
				return err
			}
		}
		return nil
	})
	if deleteErr == nil {
		return err
	}
	for _, entry := range applied {
		c.outbox.note(entry, true)
	}
	return deleteErr
}

func (c *Catalog) replay(ctx context.Context, entry model.Version) error {
	var id model.CollectionID
	var packed model.Unpacker
	err := c.db.Each(ctx, "SELECT collection_id, item_ids FROM changes WHERE version = ?", store.Args{entry},
		func(row *sql.Rows) error { return row.Scan(&id, &packed.Rest) })
	if err != nil || id == 0 {
		return err
	}
	if packed.Rest == "" {
		return c.sweep(ctx, id)
	}
	collections, err := queryCollections(ctx, c.db, "WHERE id = ?", id)
	if err != nil || len(collections) == 0 {
		return err
	}
	var ids []string
	for packed.Rest != "" {
		ids = append(ids, packed.Text())
	}
	items, err := readItems(ctx, c.db, id, ids)
	if err != nil {
		return err
	}
	changes := make([]index.Change, len(ids))
	for i, id := range ids {
		changes[i] = index.Change{Entry: model.Entry{ID: id, Version: entry}, Deleted: true}
		if item, ok := items[id]; ok {
			changes[i] = index.Change{Entry: item.Entry}
		}
	}
	return c.index.Apply(ctx, collections[0], changes)
}

func logChange(ctx context.Context, tx *store.Tx, entry model.Version, collection model.CollectionID, packedIDs []byte) error {
	return tx.Exec(ctx, "INSERT INTO changes (version, collection_id, item_ids) VALUES (?, ?, ?)", entry, collection, packedIDs)
}
