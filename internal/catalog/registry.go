package catalog

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"sync"

	"github.com/nearbydb/nearby/internal/model"
)

// registry is a copy of the collections and their fields' names, so that a search reads no SQL.
// It changes only in commit hooks, and so in the order of commits.
type registry struct {
	mu    sync.RWMutex
	named map[string]*registered
	byID  map[model.CollectionID]*registered
}

type registered struct {
	model.Collection
	fields map[string]bool
}

func newRegistry() *registry {
	return &registry{named: map[string]*registered{}, byID: map[model.CollectionID]*registered{}}
}

func (c *Catalog) loadRegistry(ctx context.Context) ([]model.Collection, error) {
	collections, err := queryCollections(ctx, c.db, "ORDER BY id")
	if err != nil {
		return nil, err
	}
	for _, collection := range collections {
		c.registry.put(collection)
	}
	return collections, c.db.Each(ctx, "SELECT collection_id, name FROM fields", nil, func(row *sql.Rows) error {
		var collection model.CollectionID
		var field string
		err := row.Scan(&collection, &field)
		c.registry.addFields(collection, []string{field})
		return err
	})
}

// put adds a collection, or takes its new name and settings.
func (r *registry) put(c model.Collection) {
	r.mu.Lock()
	defer r.mu.Unlock()
	entry := r.byID[c.ID]
	if entry == nil {
		entry = &registered{fields: map[string]bool{}}
	} else {
		delete(r.named, entry.Name)
	}
	entry.Collection, r.byID[c.ID], r.named[c.Name] = c, entry, entry
}

func (r *registry) remove(id model.CollectionID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if entry := r.byID[id]; entry != nil {
		delete(r.named, entry.Name)
		delete(r.byID, id)
	}
}

func (r *registry) addFields(collection model.CollectionID, fields []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if found := r.byID[collection]; found != nil {
		for _, field := range fields {
			found.fields[strings.Clone(field)] = true
		}
	}
}

// where returns the collections that meet a condition, in no order.
func (r *registry) where(meets func(*model.Collection) bool) (found []model.Collection) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, entry := range r.byID {
		if meets(&entry.Collection) {
			found = append(found, entry.Collection)
		}
	}
	return found
}

func (r *registry) ended(now model.Instant) []model.Collection {
	return r.where(func(c *model.Collection) bool { return c.Ends.Passed(now) })
}

// All returns every collection, in no order.
func (c *Catalog) All() []model.Collection {
	now := c.instant()
	return c.registry.where(func(c *model.Collection) bool { return !c.Ends.Passed(now) })
}

// Collection returns the collection of a name.
func (c *Catalog) Collection(name string) (model.Collection, error) {
	c.registry.mu.RLock()
	defer c.registry.mu.RUnlock()
	if found := c.registry.named[name]; found != nil && (found.Ends == 0 || !found.Ends.Passed(c.instant())) {
		return found.Collection, nil
	}
	return model.Collection{}, model.NoCollection(name)
}

// HasHadField reports whether any item of the collections has, or once had, a field.
func (c *Catalog) HasHadField(field string, collections ...model.Collection) bool {
	c.registry.mu.RLock()
	defer c.registry.mu.RUnlock()
	return slices.ContainsFunc(collections, func(collection model.Collection) bool {
		found := c.registry.byID[collection.ID]
		return found != nil && found.fields[field]
	})
}
