package source

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nearbydb/nearby/internal/catalog"
	"github.com/nearbydb/nearby/internal/geofile"
	"github.com/nearbydb/nearby/internal/model"
)

const (
	// checkEvery is how often a follower looks at the table's definition and at the end of the log, and retries after a failure.
	checkEvery = 500 * time.Millisecond
	// patience is how long the table's server may be silent.
	patience = 30 * time.Second
)

// follower keeps one collection in step with its table.
type follower struct {
	*Sources
	spec Spec
	log  *slog.Logger

	collection model.Collection
	record     record // as it is stored
	db         database
	table      *table
}

// persist follows the table until ctx ends, and begins afresh after any failure.
func (f *follower) persist(ctx context.Context) {
	for last := ""; ctx.Err() == nil; {
		err := f.run(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case errors.Is(err, errStale):
			f.log.Info("following afresh", "reason", err)
			if err = f.store(ctx, nil, func(r *record) { r.position = position{} }); err == nil {
				continue
			}
		case f.record.synced == 0 && !model.Unavailable.Has(err) && !errors.Is(err, errDisplaced) && f.fail(ctx, err):
			return
		}
		if err.Error() != last || f.record.failure == "" {
			f.log.Warn("cannot follow the table, and retrying", "error", err)
		}
		last = err.Error()
		_ = f.store(ctx, nil, func(r *record) { r.failure = last }) // The log has it in any case.
		select {
		case <-ctx.Done():
		case <-time.After(checkEvery):
		}
	}
}

// fail gives up a source that has never worked, so that no slot is left behind, and reports whether the server's start will hear of it.
func (f *follower) fail(ctx context.Context, reason error) bool {
	if f.awaited.Load() {
		return false
	}
	if f.record.slot != "" && f.remove(ctx, f.record) == nil {
		reason = errors.Join(reason, f.release(ctx, f.record))
	}
	select {
	case f.failures <- fmt.Errorf("--source %s: %w", f.spec.Collection, reason):
	default:
	}
	return true
}

func (f *follower) run(ctx context.Context) error {
	if err := f.connect(ctx); err != nil {
		return err
	}
	defer f.db.close()
	if f.record.position == (position{}) || f.record.fingerprint != f.table.fingerprint {
		if err := f.snapshot(ctx); err != nil {
			return err
		}
	}
	return f.stream(ctx)
}

// connect checks the table before anything is made for a source that is new.
func (f *follower) connect(ctx context.Context) error {
	existing, err := f.Catalog.Collection(ctx, f.spec.Collection)
	if existing.Kind == model.Live {
		return errors.New("it is a live collection, and only places can follow a table")
	} else if err != nil && !model.NotFound.Has(err) {
		return err
	}
	known, err := recordOf(ctx, f.DB, existing.ID)
	if err == nil && !known.sameTable(&f.spec) {
		if err = f.open(ctx, ""); err == nil {
			f.db.close()
		}
	}
	if err != nil {
		return err
	}
	collection, r, err := f.enrol(ctx, &f.spec)
	if err != nil {
		return err
	}
	f.collection, f.record = collection, r
	return f.open(ctx, r.slot)
}

func (f *follower) open(ctx context.Context, slot string) (err error) {
	if f.db, err = f.spec.open(slot); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if f.table, err = f.describe(ctx); err == nil {
		err = f.db.verify(ctx, f.table)
	}
	if err != nil {
		f.db.close()
	}
	return err
}

func (f *follower) describe(ctx context.Context) (_ *table, err error) {
	options := geofile.Options{CRS: f.spec.CRS, Columns: f.spec.Columns}
	if options.HasParent, options.Related, err = f.Catalog.Relatives(ctx, f.spec.Collection); err != nil {
		return nil, err
	}
	s, err := f.db.describe(ctx)
	if err != nil {
		return nil, err
	}
	return newTable(s, options)
}

// store commits a batch, which may be nil, together with a change to the record.
func (f *follower) store(ctx context.Context, b *batch, change func(*record)) error {
	if b == nil {
		b = &batch{}
	}
	r := f.record
	_, err := f.Catalog.Transact(ctx, func(ctx context.Context, tx catalog.Tx) error {
		if r.slot == "" {
			return errDisplaced
		} else if err := tx.Mirror(ctx, f.collection, b.rows, b.gone, b.refuse); err != nil {
			return err
		}
		r.checked, r.failure, r.badRows = f.instant(), "", r.badRows+int64(len(b.bad))
		if b.bad != nil {
			r.lastBadRow = b.bad[len(b.bad)-1]
		}
		change(&r)
		return r.rewrite(ctx, tx.Tx)
	})
	if err != nil {
		return err
	} else if f.record.failure != "" && r.failure == "" {
		f.log.Info("following again")
	}
	const mostLogged = 20
	for _, reason := range b.bad[:min(len(b.bad), mostLogged)] {
		f.log.Warn("left out a bad row", "reason", reason)
	}
	f.record, *b = r, batch{}
	return nil
}
