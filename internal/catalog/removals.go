package catalog

import (
	"context"
	"sync/atomic"
)

// removalsCounter counts the writes that delete stored items or collections, or give items other parents.
const removalsCounter = "removals"

// removals tells caches when their answers may list what is gone, or is no longer the caller's to see.
type removals struct {
	heard  atomic.Uint64
	polled [2]uint64 // the counter, at the last two polls
}

// Removals returns a number that changes with each such write: at once on this node, and within a second on the others.
func (c *Catalog) Removals() uint64 { return c.removals.heard.Load() }

// poll changes the number twice for a write, since the first poll that sees it may come before the index has it.
func (r *removals) poll(counter uint64) {
	if counter != r.polled[0] {
		r.heard.Add(1)
	}
	r.polled = [2]uint64{r.polled[1], counter}
}

func (w *write) noteRemoval(ctx context.Context) error {
	w.removes = true
	_, err := w.tx.Take(ctx, removalsCounter, 1)
	return err
}
