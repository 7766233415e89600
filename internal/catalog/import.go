package catalog

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"github.com/nearbydb/nearby/internal/model"
)

// An import writes this much at a time, so that other writers get their turn.
const (
	importItems = 2000
	importBytes = 4 << 20
)

// Import merges any number of patches into a collection, which it creates if need be. It runs through
// them twice: first to check them all, so that a bad one stops it before anything is written, and then
// to write them a part at a time. If it is interrupted, running it again completes it.
func (c *Catalog) Import(ctx context.Context, name string, patches iter.Seq2[model.Patch, error]) (total Outcome, _ error) {
	if err := model.CheckName("collection", name); err != nil {
		return total, err
	}
	existing, err := c.Collection(ctx, name) // zero if there is none
	if err != nil && !model.NotFound.Has(err) {
		return total, err
	}
	err = inParts(patches, func(part []model.Patch) (err error) {
		var old map[string]model.Item
		if existing.ID != 0 {
			if old, err = c.ItemsByID(ctx, existing, idsOf(part)); err != nil {
				return err
			}
		}
		edits, err := applyPatches(part, old, blameID(part))
		return cmp.Or(err, joinParents(ctx, c.db, existing, edits, blameParent(part, blameID(part))), ctx.Err())
	})
	if err != nil {
		return total, err
	}
	err = inParts(patches, func(part []model.Patch) error {
		outcome, err := c.merge(ctx, name, part, blameID(part))
		if err == nil {
			total = Outcome{
				total.Created + outcome.Created, total.Updated + outcome.Updated,
				total.Unchanged + outcome.Unchanged, total.Pending || outcome.Pending,
			}
		}
		return err
	})
	if err != nil && total.Created+total.Updated > 0 && ctx.Err() == nil {
		// No longer the caller's kind of error, which promises that nothing was written.
		err = model.Unavailable.Errorf("", "the import stopped partway, and running it again will complete it: %v", err)
	}
	return total, err
}

func blameID(patches []model.Patch) func(int) string {
	return func(i int) string {
		if p := &patches[i]; p.Line != 0 {
			return fmt.Sprintf("line %d: item %.80q", p.Line, p.ID)
		}
		return fmt.Sprintf("item %.80q", patches[i].ID)
	}
}

// inParts calls handle for each part of patches. The last part may be empty.
func inParts(patches iter.Seq2[model.Patch, error], handle func([]model.Patch) error) error {
	var part []model.Patch
	size := 0
	for p, err := range patches {
		if err != nil {
			return err
		}
		if part, size = append(part, p), size+p.Size(); len(part) == importItems || size >= importBytes {
			if err := handle(part); err != nil {
				return err
			}
			part, size = part[:0], 0
		}
	}
	return handle(part)
}
