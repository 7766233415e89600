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
//
// A live item has two halves, and exists while it has either. Apply writes its attributes, in
// the order of their versions, and Move its position, in the order of time. Neither undoes the other.
type Index interface {
	// Create adds an empty collection. If it is there already, nothing changes.
	Create(ctx context.Context, c model.Collection) error

	// Load is Create for a collection that has items already. It may keep the batches until it
	// returns. The ids must be distinct, and nothing else may write to the collection meanwhile.
	Load(ctx context.Context, c model.Collection, batches iter.Seq2[[]Row, error]) error

	// Drop removes a collection with its items, if it is there.
	Drop(ctx context.Context, c model.Collection) error

	// Apply makes changes visible to every later read. It passes over a change whose version is
	// not above the item's last one, so changes may be repeated and may come in any order.
	// Readers may see some of the changes before the rest.
	Apply(ctx context.Context, c model.Collection, changes []Change) error

	// Move takes reports on the items of a live collection, in order, and fills in their outcomes.
	// Unless the collection is fleeting, those that apply join the feed.
	Move(ctx context.Context, c model.Collection, reports []Report) error

	// Get returns an entry for each id, which is zero if there is no such item.
	Get(ctx context.Context, c model.Collection, ids ...string) ([]model.Entry, error)

	// Scan returns about n items in no set order, and a cursor for more, which is zero at the start and at the end.
	// An item that exists throughout comes at least once, even if it moves.
	Scan(ctx context.Context, c model.Collection, cursor uint64, n int) (rows []Row, next uint64, err error)

	// Len returns the number of items.
	Len(ctx context.Context, c model.Collection) (int, error)

	// Search appends to dst what query.Plain returns for the collection. No item is among the hits twice.
	Search(ctx context.Context, c model.Collection, s *query.Search, dst []query.Hit) ([]query.Hit, error)

	// Tally adds to t what query.PlainTally adds for the collection.
	Tally(ctx context.Context, c model.Collection, s *query.Selection, t *query.Tally) error

	Feed
}

// Row is all that an index holds of an item.
type Row struct {
	model.Entry
	Reported model.Instant // the time of a live item's position
}

// Change is an item's new state. A deletion needs only ID and Version.
type Change struct {
	model.Entry
	Deleted bool
}

// TombstoneLife is how long, at least, an index remembers a deleted item's version.
// A change must be applied within that time of being read from the database.
const TombstoneLife = 10 * time.Minute

// All yields every item of a collection, by Scan.
func All(ctx context.Context, x Index, c model.Collection) iter.Seq2[[]Row, error] {
	return func(yield func([]Row, error) bool) {
		for cursor := uint64(0); ; {
			rows, next, err := x.Scan(ctx, c, cursor, 2000)
			if cursor = next; !yield(rows, err) || err != nil || next == 0 {
				return
			}
		}
	}
}
