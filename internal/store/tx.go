package store

import (
	"context"
	"database/sql"
	"slices"
	"strings"
)

// Tx is a write transaction. It keeps its statements prepared, so their text must come from a fixed set.
type Tx struct {
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	onCommit []func()
}

func (tx *Tx) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	if stmt := tx.prepared[query]; stmt != nil {
		return stmt, nil
	}
	stmt, err := tx.conn.PrepareContext(ctx, query)
	if err == nil {
		tx.prepared[query] = stmt
	}
	return stmt, err
}

// Exec runs a statement.
func (tx *Tx) Exec(ctx context.Context, query string, args ...any) error {
	stmt, err := tx.prepare(ctx, query)
	if err == nil {
		_, err = stmt.ExecContext(ctx, args...)
	}
	return err
}

// Each implements Querier.
func (tx *Tx) Each(ctx context.Context, query string, args Args, row func(*sql.Rows) error) error {
	stmt, err := tx.prepare(ctx, query)
	if err != nil {
		return err
	}
	rows, err := stmt.QueryContext(ctx, args...)
	if err != nil {
		return err
	}
	return each(rows, row)
}

// OnCommit has hook run if the transaction commits. Hooks run in the order of their writes, and must be quick.
func (tx *Tx) OnCommit(hook func()) { tx.onCommit = append(tx.onCommit, hook) }

// Take reserves the next n numbers of a counter, and returns the one before them.
func (tx *Tx) Take(ctx context.Context, counter string, n int) (before uint64, err error) {
	err = tx.Each(ctx, "UPDATE counters SET value = value + ? WHERE name = ? RETURNING value", Args{n, counter},
		func(row *sql.Rows) error { return row.Scan(&before) })
	return before - uint64(n), err
}

// rowsPerStatement is where longer statements stop paying.
const rowsPerStatement = 32

// Table describes a table whose rows are written in bulk.
type Table struct {
	Name   string
	Key    []string // the columns of its primary key
	Values []string // the others
}

// Upsert inserts rows, or replaces those with the same key. cells holds
// the rows one after another, each with its key and then its values.
func (tx *Tx) Upsert(ctx context.Context, t Table, cells Args) error {
	columns := slices.Concat(t.Key, t.Values)
	conflict := "NOTHING"
	if len(t.Values) > 0 {
		conflict = "UPDATE SET (" + strings.Join(t.Values, ", ") + ") = (excluded." + strings.Join(t.Values, ", excluded.") + ")"
	}
	var query string
	for i, chunk := range slices.Collect(slices.Chunk(cells, rowsPerStatement*len(columns))) {
		if rows := len(chunk) / len(columns); i == 0 || rows < rowsPerStatement {
			query = "INSERT INTO " + t.Name + " (" + strings.Join(columns, ", ") + ") VALUES " +
				repeat("("+repeat("?", len(columns))+")", rows) + " ON CONFLICT DO " + conflict
		}
		if err := tx.Exec(ctx, query, chunk...); err != nil {
			return err
		}
	}
	return nil
}

// ForIDs calls run for a few ids at a time. It passes query, completed
// by a list such as "(?, ?)", and the arguments: first, and then those ids.
func ForIDs(query string, first Args, ids []string, run func(query string, args Args) error) error {
	for chunk := range slices.Chunk(ids, rowsPerStatement) {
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

func repeat(s string, n int) string { return s + strings.Repeat(", "+s, n-1) }
