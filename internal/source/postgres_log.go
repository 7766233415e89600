package source

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// code returns the SQLSTATE of a server's refusal.
func code(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}

// checkSlot returns an error unless the slot still has the log from a position on.
func (p *postgres) checkSlot(ctx context.Context, t *table, from position) error {
	start, err := p.position(ctx, "SELECT confirmed_flush_lsn FROM pg_replication_slots WHERE slot_name = $1 AND wal_status <> 'lost'", p.slot)
	if errors.Is(err, sql.ErrNoRows) || err == nil && from.before(start) {
		return stale("the replication slot is lost")
	}
	_, hasTable, publishedErr := p.published(ctx, t)
	if err = cmp.Or(err, publishedErr); err == nil && !hasTable {
		return stale("the publication is lost")
	}
	return err
}

func (p *postgres) tail(ctx context.Context, t *table, from position, tell func(change) error) error {
	if err := cmp.Or(p.checkSlot(ctx, t, from), p.evict(ctx)); err != nil {
		return err
	}
	config := p.config.Config.Copy()
	config.RuntimeParams["replication"] = "database"
	conn, err := pgconn.ConnectConfig(ctx, config)
	if code(err) == "53300" && strings.Contains(err.Error(), "max_wal_senders") {
		return needs("the server has no free sender for its log", "ALTER SYSTEM SET max_wal_senders = 20, or more, and restart it")
	} else if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	options := pglogrepl.StartReplicationOptions{Mode: pglogrepl.LogicalReplication, PluginArgs: []string{"proto_version '1'", "publication_names '" + p.publication + "'"}}
	if err := pglogrepl.StartReplication(ctx, conn, p.slot, pglogrepl.LSN(from.offset), options); err != nil {
		return err
	}
	r := &walReader{postgres: p, conn: conn, table: t, tell: tell, places: map[uint32][]int{}, heard: time.Now()}
	for err == nil {
		err = r.listen(ctx)
	}
	if code(err) == "42704" {
		return stale("the publication is lost")
	}
	return err
}

// walReader turns the messages of a replication connection into changes.
type walReader struct {
	*postgres
	conn  *pgconn.PgConn
	table *table
	tell  func(change) error

	heard   time.Time
	places  map[uint32][]int // of the key's columns, for each relation
	within  bool             // a transaction
	visible visibility
}

// listen tells the server how far we are, asks it the same, and takes its messages for a while.
func (r *walReader) listen(ctx context.Context) error {
	if time.Since(r.heard) > patience {
		return errors.New("the server has stopped sending its log")
	}
	status := pglogrepl.StandbyStatusUpdate{WALWritePosition: pglogrepl.LSN(r.confirmed.Load()), ReplyRequested: true}
	if err := pglogrepl.SendStandbyStatusUpdate(ctx, r.conn, status); err != nil {
		return err
	}
	while, cancel := context.WithTimeout(ctx, checkEvery/2)
	defer cancel()
	for {
		message, err := r.conn.ReceiveMessage(while)
		if err != nil && while.Err() != nil {
			return ctx.Err()
		}
		switch m := message.(type) {
		case *pgproto3.ErrorResponse:
			err = pgconn.ErrorResponseToPgError(m)
		case *pgproto3.CopyDone, *pgproto3.CommandComplete:
			err = errors.New("the server has ended its log")
		case *pgproto3.CopyData:
			err = r.take(ctx, m.Data[0], m.Data[1:])
		}
		r.heard = time.Now()
		if err != nil {
			return err
		}
	}
}

func (r *walReader) take(ctx context.Context, kind byte, data []byte) error {
	if kind == pglogrepl.PrimaryKeepaliveMessageByteID {
		alive, err := pglogrepl.ParsePrimaryKeepaliveMessage(data)
		if err != nil || r.within {
			return err
		}
		return r.tell(change{upTo: position{offset: uint64(alive.ServerWALEnd)}})
	}
	logged, err := pglogrepl.ParseXLogData(data)
	if err != nil {
		return err
	}
	message, err := pglogrepl.Parse(logged.WALData)
	switch m := message.(type) {
	case *pglogrepl.RelationMessage:
		r.places[m.RelationID] = nil
		for _, place := range r.table.key {
			named := func(c *pglogrepl.RelationMessageColumn) bool { return c.Name == r.table.columns[place].name }
			r.places[m.RelationID] = append(r.places[m.RelationID], slices.IndexFunc(m.Columns, named))
		}
	case *pglogrepl.BeginMessage:
		r.within = true
		return r.awaitVisible(ctx, m.Xid)
	case *pglogrepl.CommitMessage:
		r.within = false
		return r.tell(change{upTo: position{offset: uint64(m.TransactionEndLSN)}})
	case *pglogrepl.InsertMessage:
		return r.tellKeys(m.RelationID, m.Tuple)
	case *pglogrepl.UpdateMessage:
		return r.tellKeys(m.RelationID, m.OldTuple, m.NewTuple)
	case *pglogrepl.DeleteMessage:
		return r.tellKeys(m.RelationID, m.OldTuple)
	case *pglogrepl.TruncateMessage:
		return stale("the table was truncated")
	}
	return err
}

func (r *walReader) tellKeys(relation uint32, tuples ...*pglogrepl.TupleData) error {
	for _, tuple := range slices.DeleteFunc(tuples, func(t *pglogrepl.TupleData) bool { return t == nil }) {
		var k key
		for i, place := range r.places[relation] {
			if place < 0 || place >= len(tuple.Columns) {
				return stale("the log lacks a column of the key")
			} else if c := tuple.Columns[place]; c.DataType == pglogrepl.TupleDataTypeText && r.table.columns[r.table.key[i]].padded {
				k = append(k, strings.TrimRight(string(c.Data), " "))
			} else if c.DataType == pglogrepl.TupleDataTypeText {
				k = append(k, string(c.Data))
			}
		}
		if len(k) == len(r.table.key) {
			if err := r.tell(change{key: k}); err != nil {
				return err
			}
		}
	}
	return nil
}

// visibility is which transactions a query sees: those before next, but for some that still run.
type visibility struct {
	next    uint32
	running []uint32
}

// awaitVisible is needed since a commit is in the log a little before queries see it, or much before if it waits for a standby.
func (r *walReader) awaitVisible(ctx context.Context, transaction uint32) error {
	for pause := time.Duration(0); r.visible.next == 0 || int32(transaction-r.visible.next) >= 0 || slices.Contains(r.visible.running, transaction); pause = min(2*pause+time.Millisecond, checkEvery) {
		time.Sleep(pause)
		var snapshot string // first:next:running,running
		if err := r.QueryRowContext(ctx, "SELECT pg_current_snapshot()::text").Scan(&snapshot); err != nil {
			return err
		}
		var ids []uint32
		for _, text := range strings.FieldsFunc(snapshot, func(c rune) bool { return c == ':' || c == ',' }) {
			id, _ := strconv.ParseUint(text, 10, 64)
			ids = append(ids, uint32(id)) // The log has only the low half.
		}
		r.visible = visibility{ids[1], ids[2:]}
	}
	return nil
}
