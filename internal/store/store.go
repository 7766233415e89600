// Package store is the SQL handle: connections, dialects, transactions, migrations and the lease.
// Each feature holds its own SQL, written once for SQLite, PostgreSQL and MySQL.
package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
)

// DB is an open database. Reads run in parallel, and see every write that has returned.
type DB struct {
	dialect *dialect
	readers *sql.DB
	writer  *writer
	release func() error // lets another server have the database
}

// Close waits for the writes under way, and releases the database.
func (db *DB) Close() error {
	return errors.Join(db.writer.close(), db.release(), db.readers.Close())
}

// Remote reports whether the database is a server. That may be away, and may commit a write without saying so.
func (db *DB) Remote() bool { return db.dialect != sqlite }

// Querier runs queries, in a transaction or outside one.
type Querier interface {
	// Each calls row for each row of the result, until that returns an error.
	// A server has a few seconds for all of that, so long results are read in pages.
	Each(ctx context.Context, query string, args Args, row func(*sql.Rows) error) error

	speaks() *dialect
}

// Args are the arguments of a statement, one for each ? in it.
type Args = []any

// Each implements Querier.
func (db *DB) Each(ctx context.Context, query string, args Args, row func(*sql.Rows) error) error {
	return db.dialect.each(ctx, db.readers, query, args, row)
}

func (db *DB) speaks() *dialect { return db.dialect }

// Counters returns the value of each counter, by its name.
func Counters(ctx context.Context, q Querier) (map[string]uint64, error) {
	values := map[string]uint64{}
	return values, q.Each(ctx, "SELECT name, value FROM counters", nil, func(row *sql.Rows) error {
		var name string
		var value uint64
		err := row.Scan(&name, &value)
		values[name] = value
		return err
	})
}

// ForIDs calls run for as many ids at a time as suits q. It passes query, completed
// by a list such as "(?, ?)", and the arguments: first, and then those ids.
func ForIDs(q Querier, query string, first Args, ids []string, run func(query string, args Args) error) error {
	for chunk := range slices.Chunk(ids, q.speaks().rowsPerStatement) {
		args := slices.Grow(slices.Clip(first), len(chunk))
		for _, id := range chunk {
			args = append(args, []byte(id))
		}
		if err := run(query+" ("+repeat("?", len(chunk))+")", args); err != nil {
			return err
		}
	}
	return nil
}

// ForNumbers is ForIDs for numbers, which are the only arguments.
func ForNumbers[N ~uint64](q Querier, query string, numbers []N, run func(query string, args Args) error) error {
	for chunk := range slices.Chunk(numbers, q.speaks().rowsPerStatement) {
		args := make(Args, len(chunk))
		for i, n := range chunk {
			args[i] = n
		}
		if err := run(query+" ("+repeat("?", len(chunk))+")", args); err != nil {
			return err
		}
	}
	return nil
}
