// Package source has collections follow users' own tables, by change data capture.
//
// The log only tells which keys have changed. Their rows are then read again, so a change may be told twice, and the log's form of a value never matters.
// The position in the log commits with the items.
package source

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nearbydb/nearby/internal/catalog"
	"github.com/nearbydb/nearby/internal/chore"
	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/store"
)

// Config is what the sources stand on.
type Config struct {
	Specs   []Spec
	DB      *store.DB
	Catalog *catalog.Catalog
	// Grace is how long no node must have followed a source before one that does not name it removes it. It is zero for a node that is alone.
	Grace time.Duration
	Now   func() time.Time
	Log   *slog.Logger
}

// Sources is safe for concurrent use.
type Sources struct {
	Config
	failures chan error  // of a first snapshot
	awaited  atomic.Bool // whether Await has returned
}

// New returns the sources, which do nothing yet.
func New(config Config) *Sources { return &Sources{Config: config, failures: make(chan error, 1)} }

func (s *Sources) instant() model.Instant { return model.InstantOf(s.Now()) }

// Follow follows each source, whenever this node has its lease, until ctx ends.
func (s *Sources) Follow(ctx context.Context) {
	var tasks sync.WaitGroup
	for _, spec := range s.Specs {
		tasks.Go(func() {
			s.DB.OnOneNode(ctx, fmt.Sprintf("source %.16x", sha256.Sum256([]byte(spec.Collection))), func(ctx context.Context) {
				f := &follower{Sources: s, spec: spec, log: s.Log.With("collection", spec.Collection, "source", spec.target())}
				f.persist(ctx)
			})
		})
	}
	tasks.Wait()
}

// Await returns once every source has had its first snapshot, or with the reason why one cannot. One that fails later is retried.
func (s *Sources) Await(ctx context.Context) error {
	defer s.awaited.Store(true)
	for _, spec := range s.Specs {
		for {
			collection, _ := s.Catalog.Collection(ctx, spec.Collection)
			if r, err := recordOf(ctx, s.DB, collection.ID); err == nil && r.synced != 0 && r.sameTable(&spec) {
				break
			}
			select {
			case <-ctx.Done():
				return ctx.Err()
			case err := <-s.failures:
				return err
			case <-time.After(50 * time.Millisecond):
			}
		}
	}
	return nil
}

func (r *record) sameTable(spec *Spec) bool {
	stored, err := parseAddress(r.address)
	return err == nil && stored.target() == spec.target()
}

// enrol makes the collection and the record if need be, and takes the right to write.
func (s *Sources) enrol(ctx context.Context, spec *Spec) (collection model.Collection, r record, err error) {
	_, err = s.Catalog.Transact(ctx, func(ctx context.Context, tx catalog.Tx) (err error) {
		if collection, err = tx.Ensure(ctx, spec.Collection, model.Places); err != nil {
			return err
		} else if r, err = recordOf(ctx, tx, collection.ID); err != nil {
			return err
		}
		if r.slot != "" && !r.sameTable(spec) {
			r.collection = 0
			r, err = record{}, r.write(ctx, tx.Tx)
		}
		r.slot, r.collection, r.address, r.run, r.checked = cmp.Or(r.slot, strings.ToLower(rand.Text()[:12])), collection.ID, spec.address, rand.Text(), s.instant()
		return cmp.Or(err, r.write(ctx, tx.Tx))
	})
	return collection, r, err
}

// remove ends a source. The items stay, and take direct writes again.
func (s *Sources) remove(ctx context.Context, r record) error {
	_, err := s.Catalog.Transact(ctx, func(ctx context.Context, tx catalog.Tx) error {
		if current, err := recordOf(ctx, tx, r.collection); err != nil || current.run != r.run {
			return err
		}
		collection, err := tx.Collection(ctx, r.collection)
		r.collection = 0
		if err == nil && collection.Followed.Active() {
			err = tx.SetFollowed(ctx, collection, model.Follow())
		}
		return cmp.Or(err, r.write(ctx, tx.Tx))
	})
	return err
}

// release removes what a removed source has made on its server, and then forgets it.
func (s *Sources) release(ctx context.Context, r record) error {
	spec, err := parseAddress(r.address)
	if err != nil {
		return err
	}
	db, err := spec.open(r.slot)
	if err != nil {
		return err
	}
	defer db.close()
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := db.release(limited); err != nil {
		return fmt.Errorf("%s: %w", spec.target(), err)
	}
	if r.synced != 0 {
		s.Log.Info("removed a source", "source", spec.target())
	}
	return s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		return tx.Exec(ctx, "DELETE FROM nearby_sources WHERE slot = ?", []byte(r.slot))
	})
}

// sweeper removes the sources that nobody follows.
type sweeper struct {
	*Sources
	idle map[record]time.Time // since when it has seen each unchanged
}

func (w *sweeper) sweep(ctx context.Context, release bool) (failure error) {
	all, err := readRecords(ctx, w.DB)
	before := w.idle
	w.idle = map[record]time.Time{}
	if err != nil {
		return err
	}
	for _, r := range all {
		name := w.Catalog.ByID(r.collection).Name
		w.idle[r] = cmp.Or(before[r], time.Now())
		if r.collection == 0 && release {
			failure = cmp.Or(failure, w.release(ctx, r))
		} else if r.collection != 0 && time.Since(w.idle[r]) >= w.Grace && !slices.ContainsFunc(w.Specs, func(s Spec) bool { return s.Collection == name }) {
			failure = cmp.Or(failure, w.remove(ctx, r))
		}
	}
	return failure
}

// Forget removes at once the sources that need no grace, so that their collections take writes from the start.
func (s *Sources) Forget(ctx context.Context) error { return (&sweeper{Sources: s}).sweep(ctx, false) }

// Tend removes the sources that nobody follows, with their slots, until ctx ends. One node at a time is enough.
func (s *Sources) Tend(ctx context.Context) {
	w := &sweeper{Sources: s}
	chore.Chore{Name: "removing sources", Every: 2 * time.Second, Job: func(ctx context.Context) error { return w.sweep(ctx, true) }}.Repeat(ctx, s.Log)
}
