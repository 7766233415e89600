// Package index defines what Nearby asks of a search index. Package indextest checks an implementation.
package index

import (
	"context"
	"iter"
	"time"

	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/query"
)

// Index holds a disposable copy of the items, and searches it. It is safe for concurrent use.
//
// A read is exact for every item that does not change while it runs, or it is an error.
// A method given a collection that the index does not hold returns a model.NotFound error.
type Index interface {
	// Create adds an empty collection. If it is there already, nothing changes.
	Create(ctx context.Context, c model.Collection) error

	// Load is Create for a collection that has items already. It may keep the batches until it
	// returns. The ids must be distinct, and nothing else may write to the collection meanwhile.
	Load(ctx context.Context, c model.Collection, batches iter.Seq2[[]model.Entry, error]) error

	// Drop removes a collection with its items, if it is there.
	Drop(ctx context.Context, c model.Collection) error

	// Apply makes changes visible to every later read. It passes over a change whose version is
	// not above the item's last one, so changes may be repeated and may come in any order.
	// Readers may see some of the changes before the rest.
	Apply(ctx context.Context, c model.Collection, changes []Change) error

	// Get returns an item's entry, and whether there is one.
	Get(ctx context.Context, c model.Collection, id string) (model.Entry, bool, error)

	// Len returns the number of items.
	Len(ctx context.Context, c model.Collection) (int, error)

	// Search appends to dst what query.Plain returns for the collection. No item is among the hits twice.
	Search(ctx context.Context, c model.Collection, s *query.Search, dst []query.Hit) ([]query.Hit, error)

	// Tally adds to t what query.PlainTally adds for the collection.
	Tally(ctx context.Context, c model.Collection, s *query.Selection, t *query.Tally) error
}

// Change is an item's new state. A deletion needs only ID and Version.
type Change struct {
	model.Entry
	Deleted bool
}

// TombstoneLife is how long, at least, an index remembers a deleted item's version.
// A change must be applied within that time of being read from the database.
const TombstoneLife = 10 * time.Minute
