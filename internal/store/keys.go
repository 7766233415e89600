package store

import (
	"context"
	"database/sql"
	"slices"
)

// PostgreSQL takes a collection that is newer than its statistics to be tiny, and would read all of it to find a list
// of ids. So there each key gets a lookup of its own, and OFFSET 0 keeps the planner from merging those into a join.
func lookUpEach(query string) string {
	return "SELECT found.* FROM unnest(?::bytea[]) AS wanted (one), LATERAL (" + query + " = wanted.one OFFSET 0) AS found"
}

// forKeys calls run for as many keys at a time as suits the dialect. It passes the statement, which
// ends with the keys' column, completed by a list of them, or else PostgreSQL's own, and all the arguments.
func (d *dialect) forKeys(statement string, args Args, keys []string, forPostgres string, run func(string, Args) error) error {
	for chunk := range slices.Chunk(keys, d.rowsPerStatement) {
		var err error
		if d == postgres {
			err = run(forPostgres, append(Args{blobsOf(chunk)}, args...))
		} else {
			all := slices.Grow(slices.Clip(args), len(chunk))
			for _, key := range chunk {
				all = append(all, []byte(key))
			}
			err = run(statement+" IN ("+repeat("?", len(chunk))+")", all)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func blobsOf(keys []string) [][]byte {
	blobs := make([][]byte, len(keys))
	for i, key := range keys {
		blobs[i] = []byte(key)
	}
	return blobs
}

// EachOf is Each for a query that ends with a column, such as "… WHERE collection_id = ? AND id". It selects the rows that have one of the keys there.
func EachOf(ctx context.Context, q Querier, query string, args Args, keys []string, row func(*sql.Rows) error) error {
	return q.speaks().forKeys(query, args, keys, lookUpEach(query), func(query string, args Args) error { return q.Each(ctx, query, args, row) })
}

// Delete deletes rows of a table whose key is a number, such as a collection's, and then one of the keys.
func (tx *Tx) Delete(ctx context.Context, t Table, number uint64, keys []string) error {
	from := " FROM " + t.Name + " WHERE " + t.Key[0] + " = ? AND " + t.Key[1]
	forPostgres := "DELETE FROM " + t.Name + " WHERE ctid = ANY (ARRAY (" + lookUpEach("SELECT ctid"+from) + "))"
	return tx.dialect.forKeys("DELETE"+from, Args{number}, keys, forPostgres, func(query string, args Args) error { return tx.Exec(ctx, query, args...) })
}

// DeleteNumbered deletes the rows of a table that have one of some numbers as their key.
func (tx *Tx) DeleteNumbered(ctx context.Context, t Table, numbers Args) error {
	for chunk := range slices.Chunk(numbers, tx.dialect.rowsPerStatement) {
		if err := tx.Exec(ctx, "DELETE FROM "+t.Name+" WHERE "+t.Key[0]+" IN ("+repeat("?", len(chunk))+")", chunk...); err != nil {
			return err
		}
	}
	return nil
}
