package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime/debug"
	"time"
)

// groupTime is how long a transaction keeps taking in more writes.
const groupTime = 10 * time.Millisecond

// writer runs all writes on one connection. Writes that wait together
// commit together, so that they share the cost of flushing the disk.
type writer struct {
	pool     *sql.DB
	tx       Tx
	queue    chan *write
	stopping chan struct{}
	stopped  chan struct{}
}

type write struct {
	run  func(context.Context, *Tx) error
	err  error
	done chan struct{}
}

// try runs the write. A panic in it fails only that write, as it would on the caller's own goroutine in net/http.
func (job *write) try(ctx context.Context, tx *Tx) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return job.run(ctx, tx)
}

func startWriter(ctx context.Context, pool *sql.DB) (*writer, error) {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	w := &writer{pool, Tx{conn: conn, prepared: map[string]*sql.Stmt{}}, make(chan *write), make(chan struct{}), make(chan struct{})}
	go w.serve(context.WithoutCancel(ctx))
	return w, nil
}

// Write runs fn in a transaction, and returns once that is durable. If fn returns an error, nothing
// it did is kept. Writes run one at a time. One that has begun runs to its end even if ctx ends.
func (db *DB) Write(ctx context.Context, fn func(context.Context, *Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	job := &write{run: fn, done: make(chan struct{})}
	select {
	case db.writer.queue <- job:
		<-job.done
		return job.err
	case <-db.writer.stopping:
		return errors.New("the database is closed")
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *writer) serve(ctx context.Context) {
	defer close(w.stopped)
	for {
		select {
		case first := <-w.queue:
			group, err := w.transact(ctx, first)
			if err != nil {
				// After some failures SQLite has rolled back already, and then this fails too.
				_ = w.tx.Exec(ctx, "ROLLBACK")
			} else {
				for _, hook := range w.tx.onCommit {
					hook()
				}
			}
			w.tx.onCommit = nil
			for _, job := range group {
				if err != nil && job.err == nil {
					job.err = fmt.Errorf("write to the database: %w", err)
				}
				close(job.done)
			}
		case <-w.stopping:
			return
		}
	}
}

// transact runs first, and the writes that wait behind it. Its error is that of the whole group.
func (w *writer) transact(ctx context.Context, first *write) ([]*write, error) {
	group, start := []*write{first}, time.Now()
	if err := w.tx.Exec(ctx, "BEGIN IMMEDIATE"); err != nil {
		return group, err
	}
	// Nothing else is at stake yet, so the first write needs no savepoint.
	if first.err = first.try(ctx, &w.tx); first.err != nil {
		return group, first.err
	}
	for time.Since(start) < groupTime {
		select {
		case job := <-w.queue:
			group = append(group, job)
			if err := w.attempt(ctx, job); err != nil {
				return group, err
			}
		default:
			return group, w.tx.Exec(ctx, "COMMIT")
		}
	}
	return group, w.tx.Exec(ctx, "COMMIT")
}

// attempt runs a write so that its failure undoes only itself.
func (w *writer) attempt(ctx context.Context, job *write) error {
	if err := w.tx.Exec(ctx, "SAVEPOINT attempt"); err != nil {
		return err
	}
	hooks := len(w.tx.onCommit)
	if job.err = job.try(ctx, &w.tx); job.err != nil {
		w.tx.onCommit = w.tx.onCommit[:hooks]
		if err := w.tx.Exec(ctx, "ROLLBACK TO attempt"); err != nil {
			return err
		}
	}
	return w.tx.Exec(ctx, "RELEASE attempt")
}

func (w *writer) close() error {
	close(w.stopping)
	<-w.stopped
	var errs []error
	for _, stmt := range w.tx.prepared {
		errs = append(errs, stmt.Close())
	}
	return errors.Join(append(errs, w.tx.conn.Close(), w.pool.Close())...)
}
