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
}

type registered struct {
	model.Collection
	fields map[string]bool
}

func (c *Catalog) loadRegistry(ctx context.Context) ([]model.Collection, error) {
	collections, err := queryCollections(ctx, c.db, "ORDER BY id")
	if err != nil {
		return nil, err
	}
	for _, collection := range collections {
		c.registry.add(collection)
	}
	return collections, c.db.Each(ctx, "SELECT c.name, f.name FROM fields f JOIN collections c ON c.id = f.collection_id", nil,
		func(row *sql.Rows) error {
			var collection, field string
			err := row.Scan(&collection, &field)
			c.registry.addFields(collection, []string{field})
			return err
		})
}

func (r *registry) add(c model.Collection) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.named[c.Name] = &registered{c, map[string]bool{}}
}

func (r *registry) remove(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.named, name)
}

func (r *registry) addFields(collection string, fields []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if found := r.named[collection]; found != nil {
		for _, field := range fields {
			found.fields[strings.Clone(field)] = true
		}
	}
}

// Collection returns the collection of a name.
func (c *Catalog) Collection(name string) (model.Collection, error) {
	c.registry.mu.RLock()
	defer c.registry.mu.RUnlock()
	if found := c.registry.named[name]; found != nil {
		return found.Collection, nil
	}
	return model.Collection{}, model.NoCollection(name)
}

// HasHadField reports whether any item of the collections has, or once had, a field.
func (c *Catalog) HasHadField(field string, collections ...model.Collection) bool {
	c.registry.mu.RLock()
	defer c.registry.mu.RUnlock()
	return slices.ContainsFunc(collections, func(collection model.Collection) bool {
		found := c.registry.named[collection.Name]
		return found != nil && found.ID == collection.ID && found.fields[field]
	})
}
