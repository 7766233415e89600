package tracking

import (
	"cmp"
	"context"
	"math"

	"github.com/nearbydb/nearby/internal/catalog"
	"github.com/nearbydb/nearby/internal/chore"
	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/store"
)

// pruneStint is how many points one transaction prunes.
const pruneStint = 10_000

// prune deletes the whole minutes of trails that are past their history, and the trails of collections that are gone.
func (t *Tracker) prune(ctx context.Context) error {
	ids, failure := store.FirstKeys(ctx, t.DB, trailsTable)
	for _, id := range ids {
		failure = cmp.Or(failure, chore.InSteps(ctx, func(ctx context.Context) (more bool, _ error) {
			first, err := t.firstMinute(ctx, model.CollectionID(id), 0)
			if err != nil || !first.Set || first.Value >= t.firstKept(t.Catalog.ByID(model.CollectionID(id))) {
				return false, err
			}
			_, err = t.Catalog.Transact(ctx, func(ctx context.Context, tx catalog.Tx) (err error) {
				more, err = t.pruneSome(ctx, tx, model.CollectionID(id))
				return err
			})
			return more, err
		}))
	}
	return failure
}

// firstKept returns the first minute of a collection's trails that stays.
func (t *Tracker) firstKept(collection model.Collection) int64 {
	if collection.History == 0 {
		return math.MaxInt64
	}
	return minuteOf(t.instant().Add(-collection.History))
}

// pruneSome archives and deletes the oldest points. No late report can come between the two, since this transaction has the turn.
func (t *Tracker) pruneSome(ctx context.Context, tx catalog.Tx, id model.CollectionID) (more bool, _ error) {
	collection, err := tx.Collection(ctx, id)
	if err != nil {
		return false, err
	}
	var points []TrailPoint
	err = tx.Each(ctx, selectTrails+"minute < ? ORDER BY minute, item, at LIMIT ?", store.Args{id, t.firstKept(collection), pruneStint}, appendPoints(&points))
	if err != nil || len(points) == 0 {
		return false, err
	}
	if t.Archive != "" && collection.ID != 0 {
		if err := t.archive(collection, points); err != nil {
			return false, err
		}
	}
	const from = "DELETE FROM nearby_trails WHERE collection_id = ? AND "
	last := &points[len(points)-1]
	minute, item := minuteOf(last.At), []byte(last.Item)
	return len(points) == pruneStint, cmp.Or(
		tx.Exec(ctx, from+"minute < ?", id, minute),
		tx.Exec(ctx, from+"minute = ? AND item < ?", id, minute, item),
		tx.Exec(ctx, from+"minute = ? AND item = ? AND at <= ?", id, minute, item, last.At))
}
