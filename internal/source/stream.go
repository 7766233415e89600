package source

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nearbydb/nearby/internal/model"
)

// probe is where the log ended at some time. Once that is reached, the items show all changes up to then.
type probe struct {
	end position
	at  model.Instant
}

// stream applies the log's changes until that fails.
func (f *follower) stream(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	changes, from := make(chan change, stintRows), f.record.position
	f.db.confirm(from)
	group.Go(func() error {
		return f.db.tail(ctx, f.table, from, func(c change) error {
			select {
			case changes <- c:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	group.Go(func() (err error) {
		s := &streamer{follower: f, keys: map[string]key{}, reached: from}
		for ticks := time.Tick(checkEvery); err == nil; {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-ticks:
				err = s.check(ctx)
			case c := <-changes:
				for s.note(c); len(changes) > 0 && len(s.keys) < stintRows; {
					s.note(<-changes)
				}
				if len(s.keys) > 0 {
					err = s.apply(ctx)
				}
			}
		}
		return err
	})
	return group.Wait()
}

type streamer struct {
	*follower
	keys    map[string]key // that have changed, by id
	reached position       // up to which all keys are stored, or among those
	probes  []probe        // that are not yet reached, the oldest first
}

func (s *streamer) note(c change) {
	if c.key != nil {
		s.keys[c.key.id()] = c.key
	} else if s.reached.before(c.upTo) {
		s.reached = c.upTo
	}
}

// check notices a change of the table's definition, which the log may not show, and measures the lag.
func (s *streamer) check(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	now, err := s.describe(limited)
	if err != nil {
		return err
	} else if now.fingerprint != s.table.fingerprint {
		return stale("the table's definition has changed")
	}
	p := probe{at: s.instant()}
	if p.end, err = s.db.end(limited); err != nil {
		return err
	} else if p.end.before(s.record.position) {
		return stale("the log has gone back")
	}
	const mostProbes = 10_000
	s.probes = append(s.probes[:min(len(s.probes), mostProbes)], p)
	return s.apply(ctx)
}

// apply reads the rows of the changed keys, and stores them with the position.
func (s *streamer) apply(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	b := &batch{}
	for keys := range slices.Chunk(slices.Collect(maps.Values(s.keys)), 500) {
		if err := s.db.read(limited, s.table, keys, func(cells []string) error { b.add(s.table, cells); return nil }); err != nil {
			return err
		}
	}
	for _, id := range slices.Sorted(maps.Keys(s.keys)) {
		if _, found := b.places[id]; !found && model.CheckName("", id) == nil {
			b.gone = append(b.gone, id)
		}
	}
	clear(s.keys)
	err := s.store(ctx, b, func(r *record) {
		for r.position = s.reached; len(s.probes) > 0 && !s.reached.before(s.probes[0].end); s.probes = s.probes[1:] {
			r.synced = s.probes[0].at
		}
	})
	s.db.confirm(s.record.position)
	return err
}
