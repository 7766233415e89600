package source

import (
	"context"
	"database/sql"
	"errors"

	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/store"
)

// record is what is stored of a source.
type record struct {
	slot       string             // made up, and a part of the name of PostgreSQL's slot
	collection model.CollectionID // zero once it is removed, until its slot is too
	address    string
	run        string // made up by the follower that may write

	fingerprint string
	position    position // up to which the items show the log; none during a snapshot
	synced      model.Instant
	checked     model.Instant // when the follower last gave a sign of life
	badRows     int64
	lastBadRow  string
	failure     string
}

var recordsTable = store.Table{
	Name: "nearby_sources", Key: []string{"slot"},
	Values: []string{"collection_id", "address", "run", "fingerprint", "log_position", "synced", "checked", "bad_rows", "last_bad_row", "failure"},
}

func readRecords(ctx context.Context, q store.Querier) (all []record, err error) {
	const query = "SELECT slot, collection_id, address, run, fingerprint, log_position, synced, checked, bad_rows, last_bad_row, failure FROM nearby_sources"
	err = q.Each(ctx, query, nil, func(row *sql.Rows) error {
		var r record
		var at string
		err := row.Scan(&r.slot, &r.collection, &r.address, &r.run, &r.fingerprint, &at, &r.synced, &r.checked, &r.badRows, &r.lastBadRow, &r.failure)
		r.position = parsePosition(at)
		all = append(all, r)
		return err
	})
	return all, err
}

// recordOf returns a collection's record, which is zero if it has none.
func recordOf(ctx context.Context, q store.Querier, collection model.CollectionID) (record, error) {
	all, err := readRecords(ctx, q)
	for _, r := range all {
		if r.collection == collection && collection != 0 {
			return r, err
		}
	}
	return record{}, err
}

func (r *record) write(ctx context.Context, tx *store.Tx) error {
	return tx.Upsert(ctx, recordsTable, store.Args{
		[]byte(r.slot), r.collection, []byte(r.address), []byte(r.run), []byte(r.fingerprint), []byte(r.position.String()),
		r.synced, r.checked, r.badRows, []byte(r.lastBadRow), []byte(r.failure),
	})
}

var errDisplaced = errors.New("another node has taken over the source, or removed it")

// rewrite stores r unless another follower has begun since, so that a node that hung cannot write rows that it read long ago.
func (r *record) rewrite(ctx context.Context, tx *store.Tx) error {
	if stored, err := recordOf(ctx, tx, r.collection); err != nil {
		return err
	} else if stored.run != r.run {
		return errDisplaced
	}
	return r.write(ctx, tx)
}

// Status is how a source stands.
type Status struct {
	Table string
	State string // snapshot, following or failing
	// Synced is a time up to which the items show all changes, or zero before the first snapshot has ended.
	Synced     model.Instant
	BadRows    int64 // since the last snapshot began
	LastBadRow string
	Failure    string
}

// Status returns how a collection's source stands, which is nil if it has none.
func (s *Sources) Status(ctx context.Context, collection model.Collection) (*Status, error) {
	if !collection.Followed.Active() {
		return nil, nil
	}
	r, err := recordOf(ctx, s.DB, collection.ID)
	if err != nil || r.slot == "" {
		return nil, err
	}
	spec, _ := parseAddress(r.address) // It was read before it was stored.
	status := &Status{spec.table, "following", r.synced, r.badRows, r.lastBadRow, r.failure}
	if r.failure != "" {
		status.State = "failing"
	} else if r.position == (position{}) {
		status.State = "snapshot"
	}
	return status, nil
}
