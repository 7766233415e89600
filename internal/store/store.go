// Package store is the SQL handle: connections, transactions and migrations.
// It knows no tables. Each feature holds its own SQL.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

//go:embed migrations
var migrations embed.FS

// DB is an open database. Reads run in parallel, and see every write that has returned.
type DB struct {
	readers *sql.DB
	writer  *writer
	lock    *flock.Flock
}

// OpenFolder opens the SQLite database in dir, which it makes or upgrades as needed.
// It holds the folder until Close, or until the process ends.
func OpenFolder(ctx context.Context, dir string) (*DB, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("make the data folder: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "nearby.lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the data folder: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("the data folder %s is in use by another server: stop that one, or choose another folder with --data", dir)
	}
	path := filepath.Join(dir, "nearby.db")
	db, err := openSQLite(ctx, path)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), lock.Unlock())
	}
	db.lock = lock
	return db, nil
}

func openSQLite(ctx context.Context, path string) (*DB, error) {
	open := func(pragmas ...string) (*sql.DB, error) {
		query := url.Values{"_pragma": append(pragmas, "busy_timeout(10000)")}
		source := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query.Encode()}
		return sql.Open("sqlite", source.String())
	}
	// With FULL (and fullfsync, on macOS) a commit survives the loss of power.
	writes, err := open("journal_mode(WAL)", "synchronous(FULL)", "fullfsync(1)", "temp_store(MEMORY)",
		"cache_size(-16000)", "wal_autocheckpoint(8000)", "journal_size_limit(67108864)")
	if err != nil {
		return nil, err
	}
	if err := migrate(ctx, writes); err != nil {
		return nil, errors.Join(err, writes.Close())
	}
	readers, err := open("query_only(1)")
	if err != nil {
		return nil, errors.Join(err, writes.Close())
	}
	readers.SetMaxOpenConns(2 * runtime.GOMAXPROCS(0))
	readers.SetMaxIdleConns(2 * runtime.GOMAXPROCS(0))
	w, err := startWriter(ctx, writes)
	if err != nil {
		return nil, errors.Join(err, readers.Close(), writes.Close())
	}
	return &DB{readers: readers, writer: w}, nil
}

func migrate(ctx context.Context, db *sql.DB) error {
	files, err := fs.Sub(migrations, "migrations/sqlite")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, files)
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("it has format %d, and this release reads formats up to %d: use a newer release", stored, known)
	}
	_, err = provider.Up(ctx)
	return err
}

// Close waits for the writes under way, and releases the database.
func (db *DB) Close() error {
	return errors.Join(db.readers.Close(), db.writer.close(), db.lock.Unlock())
}

// Querier runs queries, in a transaction or outside one.
type Querier interface {
	// Each calls row for each row of the result, until that returns an error.
	Each(ctx context.Context, query string, args Args, row func(*sql.Rows) error) error
}

// Args are the arguments of a statement, one for each ? in it.
type Args = []any

// Each implements Querier.
func (db *DB) Each(ctx context.Context, query string, args Args, row func(*sql.Rows) error) error {
	rows, err := db.readers.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	return each(rows, row)
}

func each(rows *sql.Rows, row func(*sql.Rows) error) error {
	defer rows.Close()
	for rows.Next() {
		if err := row(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
