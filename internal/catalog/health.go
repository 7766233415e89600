package catalog

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nearbydb/nearby/internal/index"
	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/store"
)

const (
	// trustTime is how long after a poll its finding holds, and so the longest that a loss can go unnoticed.
	trustTime = 2 * time.Second
	// auditEvery is how often the index is asked for lost collections when nothing suggests any, and
	// auditEach is added to that for each collection.
	auditEvery, auditEach = 2 * time.Second, 10 * time.Millisecond
)

// health is what the polls of a remote database and a shared index have found.
type health struct {
	last atomic.Pointer[finding]
	era  uint64 // of the index, at the last poll

	mu        sync.Mutex
	suspected int // how often something has suggested that collections are lost
	cleared   int // how many of those an audit has put to rest
	audited   time.Time
}

type finding struct {
	err      error
	at       time.Time
	outdated chan struct{} // closed by the next finding
}

func (h *health) init() {
	h.last.Store(&finding{outdated: make(chan struct{})})
	h.suspected = 1
}

func (h *health) find(err error, at time.Time) {
	close(h.last.Swap(&finding{err, at, make(chan struct{})}).outdated)
}

func (h *health) suspect() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.suspected++
}

// Available returns an error while the database or the index is away, or may disagree with the other.
func (c *Catalog) Available() error {
	if !c.db.Remote() {
		return nil
	}
	found := c.health.last.Load()
	if found.err == nil && time.Since(found.at) > trustTime {
		select {
		case <-found.outdated:
			found = c.health.last.Load()
		case <-time.After(trustTime):
			return model.Unavailable.Errorf("", "the database or Redis is slow to answer: a retry is safe")
		}
	}
	return found.err
}

// Whole is Available, and returns an error too while a collection is being rebuilt.
func (c *Catalog) Whole() error {
	if err := c.Available(); err != nil || c.shared == nil {
		return err
	}
	c.health.mu.Lock()
	defer c.health.mu.Unlock()
	if c.health.cleared < c.health.suspected {
		return index.ErrLost
	}
	return nil
}

// poll looks for what other nodes, or a failure, have changed.
func (c *Catalog) poll(ctx context.Context) (err error) {
	start := time.Now()
	defer func() { c.health.find(err, start) }()
	limited, cancel := context.WithTimeout(ctx, trustTime)
	defer cancel()
	if err := c.db.CheckLease(limited); err != nil {
		return err
	}
	counters, err := store.Counters(limited, c.db)
	if err == nil {
		c.removals.poll(counters[removalsCounter])
	}
	if err == nil && counters[epochCounter] != c.registry.epoch.Load() {
		err = c.reloadRegistry(ctx)
	}
	if err != nil || c.shared == nil {
		return err
	}
	return c.pollIndex(ctx, counters)
}

func (c *Catalog) pollIndex(ctx context.Context, counters map[string]uint64) error {
	status, err := c.shared.Status(ctx, index.Checkpoint{Database: c.identity, Stamp: counters[stampCounter]})
	if err != nil {
		return err
	}
	if status.Era != c.health.era {
		c.health.era = status.Era
		c.health.suspect()
	}
	if status.Current && status.Epoch == counters[epochCounter] {
		return nil
	}
	if later, err := store.Counters(ctx, c.db); err != nil || later[stampCounter] != counters[stampCounter] {
		return err // Whoever stamped the index meanwhile has checked it.
	}
	if !status.Current {
		c.health.find(index.ErrLost, time.Now())
	}
	return c.restamp(ctx)
}

// restore rebuilds the collections that a shared index has lost. Nodes that do so at once share the work.
func (c *Catalog) restore(ctx context.Context) error {
	h, collections := &c.health, c.registry.all()
	h.mu.Lock()
	suspected, due := h.suspected, h.cleared < h.suspected || time.Since(h.audited) > auditEvery+auditEach*time.Duration(len(collections))
	h.mu.Unlock()
	if !due || h.last.Load().err != nil {
		return nil
	}
	lost, err := c.index.Lost(ctx, collections)
	if err != nil {
		return err
	} else if len(lost) == 0 {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.cleared, h.audited = suspected, time.Now()
		return nil
	}
	h.suspect()
	for _, collection := range lost {
		if err := c.rebuild(ctx, collection); err != nil {
			return err
		}
	}
	return nil
}
