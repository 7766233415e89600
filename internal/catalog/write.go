package catalog

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/nearbydb/nearby/internal/geo"
	"github.com/nearbydb/nearby/internal/index"
	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/store"
)

var (
	itemsTable    = store.Table{Name: "items", Key: []string{"collection_id", "id"}, Values: []string{"entry"}}
	payloadsTable = store.Table{Name: "payloads", Key: []string{"collection_id", "id"}, Values: []string{"data"}}
	fieldsTable   = store.Table{Name: "fields", Key: []string{"collection_id", "name"}}
)

// versionCounter numbers the writes.
const versionCounter = "version"

// Outcome says what a write did.
type Outcome struct {
	Created, Updated, Unchanged int
	// Pending says that the write is stored, but not yet searchable.
	Pending bool
}

// write is one transaction on one collection.
type write struct {
	*Catalog
	tx         *store.Tx
	version    model.Version // the last one used
	collection model.Collection
	created    bool
	dropped    []model.Collection
	outcome    Outcome

	changes     []index.Change
	reports     []index.Report // the positions of live items
	dataCells   store.Args     // cells of payloadsTable
	unloadedIDs []string       // of items that lose their payload
}

// run calls body, which may change up to n items, each once. It stores what body staged, and applies it to the index.
func (w *write) run(ctx context.Context, n int, body func(context.Context) error) error {
	err := w.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		before, err := tx.Take(ctx, versionCounter, n+1)
		if err != nil {
			return err
		}
		w.tx, w.version = tx, model.Version(before)
		if err := body(ctx); err != nil {
			return err
		}
		if err := w.flush(ctx); err != nil {
			return err
		}
		if w.created { // The next write may use it before this one has committed.
			if err := w.index.Create(ctx, w.collection); err != nil {
				return err
			}
		}
		return w.movePositions(ctx)
	})
	if err == nil {
		w.publish(context.WithoutCancel(ctx))
	}
	return err
}

func (w *write) nextVersion() model.Version {
	w.version++
	return w.version
}

// put stages an item in place of old, which is zero if there was none. It returns the item with its versions.
func (w *write) put(item, old model.Item) model.Item {
	item.Created, item.Version = old.Created, old.Version
	sameData := bytes.Equal(item.Data, old.Data)
	if item.Entry == old.Entry && sameData && old.Version != 0 {
		w.outcome.Unchanged++
		return item
	}
	if item.Version = w.nextVersion(); old.ID == "" {
		item.Created = item.Version
		w.outcome.Created++
	} else {
		w.outcome.Updated++
	}
	change := index.Change{Entry: item.Entry, Was: index.Origin{Existed: old.ID != "", Position: old.Position}}
	if w.collection.Kind == model.Live {
		change.Created, change.Position = 0, model.Optional[geo.Point]{}
	}
	w.changes = append(w.changes, change)
	switch {
	case sameData:
	case item.Data == nil:
		w.unloadedIDs = append(w.unloadedIDs, item.ID)
	default:
		w.dataCells = append(w.dataCells, w.collection.ID, []byte(item.ID), item.Data)
	}
	return item
}

// place stages a live item's position, which put leaves alone.
func (w *write) place(id string, position model.Optional[geo.Point]) {
	if w.collection.Kind == model.Live {
		w.reports = append(w.reports, index.Report{Fix: index.Fix{ID: id, Position: position, At: w.instant()}})
	}
}

// delete stages the removal of an item.
func (w *write) delete(old model.Item) {
	if w.place(old.ID, model.Optional[geo.Point]{}); old.Version == 0 {
		return
	}
	was := index.Origin{Existed: true, Position: old.Position}
	w.changes = append(w.changes, index.Change{Entry: model.Entry{ID: old.ID, Version: w.nextVersion()}, Deleted: true, Was: was})
	if old.Data != nil {
		w.unloadedIDs = append(w.unloadedIDs, old.ID)
	}
}

// flush stores what was staged, and its entries in the change log.
func (w *write) flush(ctx context.Context) error {
	if len(w.changes) == 0 {
		return nil
	}
	var deletedIDs []string
	items := make(store.Args, 0, 3*len(w.changes))
	for i := range w.changes {
		if change := &w.changes[i]; change.Deleted {
			deletedIDs = append(deletedIDs, change.ID)
		} else {
			items = append(items, w.collection.ID, []byte(change.ID), change.AppendTo(make([]byte, 0, 32+len(change.ID)+len(change.Attrs))))
		}
	}
	for _, step := range []func() error{
		func() error { return w.tx.Upsert(ctx, itemsTable, items) },
		func() error { return w.tx.Upsert(ctx, payloadsTable, w.dataCells) },
		func() error { return w.tx.Delete(ctx, itemsTable, uint64(w.collection.ID), deletedIDs) },
		func() error { return w.tx.Delete(ctx, payloadsTable, uint64(w.collection.ID), w.unloadedIDs) },
		func() error { return w.noteFields(ctx) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	for entry, changes := range w.entries {
		if err := logChanges(ctx, w.tx, entry, changes); err != nil {
			return err
		}
	}
	return nil
}

// entries yields the write's entries in the change log, each with its changes.
func (w *write) entries(yield func(logEntry, []index.Change) bool) {
	const mostChanges = 2000
	for changes := range slices.Chunk(w.changes, mostChanges) {
		if !yield(logEntry{changes[len(changes)-1].Version, w.collection.ID}, changes) {
			return
		}
	}
}

// noteFields stores the names of fields that are new to the collection.
func (w *write) noteFields(ctx context.Context) error {
	used := map[string]bool{}
	for i := range w.changes {
		for name := range w.changes[i].Attrs.Fields() {
			used[name] = true
		}
	}
	fresh := slices.DeleteFunc(slices.Sorted(maps.Keys(used)), func(name string) bool { return w.HasHadField(name, w.collection) })
	var cells store.Args
	for _, name := range fresh {
		cells = append(cells, w.collection.ID, []byte(name))
	}
	if len(fresh) == 0 {
		return nil
	}
	if err := w.amend(ctx, func(r *roster) { r.addFields(w.collection.ID, fresh) }); err != nil {
		return err
	}
	return w.tx.Upsert(ctx, fieldsTable, cells)
}

// publish brings the index up to date with the committed write, or leaves that to Follow.
func (w *write) publish(ctx context.Context) {
	for _, collection := range w.dropped {
		_ = w.index.Drop(ctx, collection) // Follow drops it again as it sweeps, and reports a failure.
	}
	for entry, changes := range w.entries {
		err := w.outbox.try(entry, func() error {
			if w.outcome.Pending {
				return index.ErrLost // The rest need not wait to fail.
			}
			return w.index.Apply(ctx, w.collection, changes)
		})
		w.outcome.Pending = err != nil
	}
	if w.payloads != nil && !w.outcome.Pending {
		w.payloads.Forget(ctx, w.collection.ID, w.unloadedIDs)
	}
}
