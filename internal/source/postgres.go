package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// postgres follows a table by logical replication. All deployments that follow a table share its publication, and each has a slot.
type postgres struct {
	*sql.DB
	config            *pgx.ConnConfig
	table             string
	publication, slot string
	confirmed         atomic.Uint64
}

func openPostgres(spec *Spec, slot string) (*postgres, error) {
	config, err := pgx.ParseConfig(spec.server.String())
	if err != nil {
		return nil, err // pgx masks the password.
	}
	config.DefaultQueryExecMode, config.ConnectTimeout = pgx.QueryExecModeExec, cmp.Or(config.ConnectTimeout, patience/3)
	// A key must be the same text in the log as in a query.
	for name, value := range map[string]string{"application_name": "nearby", "TimeZone": "UTC", "DateStyle": "ISO", "client_encoding": "UTF8"} {
		config.RuntimeParams[name] = cmp.Or(config.RuntimeParams[name], value)
	}
	publication := fmt.Sprintf("nearby_%.4x", sha256.Sum256([]byte(spec.table)))
	return &postgres{DB: stdlib.OpenDB(*config), config: config, table: spec.table, publication: publication, slot: publication + "_" + slot}, nil
}

func (p *postgres) close() { _ = p.Close() } // Nothing was written.

func (p *postgres) confirm(upTo position) { p.confirmed.Store(upTo.offset) }

func (p *postgres) describe(ctx context.Context) (*shape, error) {
	// A rewrite of the table or of a partition gives it a new file.
	const relation = `SELECT c.oid, format('%I.%I', n.nspname, c.relname), c.relkind IN ('r', 'p') AND c.relpersistence = 'p',
			concat_ws(' ', c.oid, c.relfilenode, c.relreplident, (SELECT array_agg(pg_relation_filenode(relid) ORDER BY relid) FROM pg_partition_tree(c.oid)))
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE c.oid = coalesce(to_regclass($1), to_regclass('"' || replace(replace($1, '"', ''), '.', '"."') || '"'))`
	s, oid, logged := &shape{}, 0, false
	switch err := p.QueryRowContext(ctx, relation, p.table).Scan(&oid, &s.name, &logged, &s.identity); {
	case errors.Is(err, sql.ErrNoRows):
		return nil, fmt.Errorf("the database %s has no table %.80q", p.config.Database, p.table)
	case err != nil && strings.Contains(err.Error(), "permission denied for schema"):
		schema, _, _ := strings.Cut(p.table, ".")
		return nil, needs("the user may not look into the schema", "GRANT USAGE ON SCHEMA "+schema+" TO "+p.user())
	case err != nil:
		return nil, err
	case !logged:
		return nil, fmt.Errorf("%s is a view or an unlogged table, whose changes are in no log: follow an ordinary table", s.name)
	}
	const attributes = `SELECT a.attname, format_type(a.atttypid, a.atttypmod), b.typname, b.typcategory IN ('A', 'C'),
			coalesce((SELECT array_position(i.indkey::int2[], a.attnum) FROM pg_index i WHERE i.indrelid = a.attrelid AND i.indisprimary
				AND array_position(i.indkey::int2[], a.attnum) < i.indnkeyatts), -1)
		FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid JOIN pg_type b ON b.oid = coalesce(nullif(t.typbasetype, 0), t.oid)
		WHERE a.attrelid = $1 AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum`
	rows, err := p.QueryContext(ctx, attributes, oid)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var order []int
	for rows.Next() {
		var name, dataType, base string
		var holdsOthers bool
		var inKey int
		if err := rows.Scan(&name, &dataType, &base, &holdsOthers, &inKey); err != nil {
			return nil, err
		} else if inKey >= 0 {
			s.primaryKey = append(s.primaryKey, len(s.columns))
		}
		s.columns, order = append(s.columns, postgresColumn(name, dataType, base, holdsOthers)), append(order, inKey)
	}
	slices.SortFunc(s.primaryKey, func(a, b int) int { return order[a] - order[b] })
	return s, rows.Err()
}

func postgresColumn(name, dataType, base string, holdsOthers bool) column {
	quoted := pgx.Identifier{name}.Sanitize()
	c := column{name: name, dataType: dataType, value: "to_json(" + quoted + ")::text", asKey: "format('%s', " + quoted + ")"}
	switch {
	case holdsOthers || base == "json" || base == "jsonb":
		c.kind = nested
	case base == "geometry" || base == "geography":
		c.kind, c.value = geometry, fmt.Sprintf("ST_AsGeoJSON(CASE WHEN ST_SRID(%s) IN (0, 4326) THEN %[1]s::geometry ELSE ST_Transform(%[1]s::geometry, 4326) END)", quoted)
	case base == "point":
		c.kind, c.value = geometry, fmt.Sprintf("to_json('POINT(' || %s[0] || ' ' || %[1]s[1] || ')')::text", quoted)
	case base == "bytea" || base == "tsvector" || base == "vector":
		c.kind = binary
	case base == "bpchar":
		c.value, c.asKey, c.padded = "to_json("+quoted+"::text)::text", quoted+"::text", true
	}
	return c
}

func (p *postgres) user() string { return pgx.Identifier{p.config.User}.Sanitize() }

func (p *postgres) verify(ctx context.Context, t *table) error {
	// The identity is what the log tells of a row that is gone. Without any, a publication would make the application's updates fail.
	const query = `SELECT current_setting('wal_level') = 'logical', NOT pg_is_in_recovery(),
			(SELECT rolreplication OR rolsuper OR EXISTS (SELECT FROM pg_roles r WHERE r.rolname = 'rds_replication' AND pg_has_role(r.oid, 'member'))
				FROM pg_roles WHERE rolname = current_user),
			has_table_privilege($1, 'SELECT'), NOT row_security_active($1),
			coalesce((SELECT min(c.oid::regclass::text) FROM pg_class c
				WHERE c.relkind = 'r' AND (c.oid = $1::regclass OR c.oid IN (SELECT relid FROM pg_partition_tree($1::regclass))) AND c.relreplident <> 'f' AND NOT EXISTS (
					SELECT FROM pg_index i WHERE i.indrelid = c.oid AND (i.indisprimary AND c.relreplident = 'd' OR i.indisreplident)
						AND $2::text[] <@ ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum = ANY (i.indkey)))), '')`
	var keyNames []string
	for _, place := range t.key {
		keyNames = append(keyNames, t.columns[place].name)
	}
	var logical, primary, replicates, selects, seesAll bool
	var unidentified string
	err := p.QueryRowContext(ctx, query, t.name, keyNames).Scan(&logical, &primary, &replicates, &selects, &seesAll, &unidentified)
	if err != nil {
		return err
	} else if !primary {
		return errors.New("the server is a standby: follow the primary")
	}
	return errors.Join(
		unless(logical, "the server's wal_level is not logical", "ALTER SYSTEM SET wal_level = logical, and restart it"),
		unless(replicates, "the user may not read the log", "ALTER ROLE "+p.user()+" REPLICATION"),
		unless(selects, "the user may not read the table", "GRANT SELECT ON "+t.name+" TO "+p.user()),
		unless(seesAll, "row security hides rows from the user", "ALTER ROLE "+p.user()+" BYPASSRLS"),
		unless(unidentified == "", "the log would not tell the ids of deleted rows", "ALTER TABLE "+unidentified+" REPLICA IDENTITY FULL"))
}

// publish makes sure that the publication has the table, as it is now.
func (p *postgres) publish(ctx context.Context, t *table) error {
	exists, hasTable, err := p.published(ctx, t)
	statement := "CREATE PUBLICATION " + p.publication + " FOR TABLE " + t.name + " WITH (publish_via_partition_root = true)"
	if err != nil || hasTable {
		return err
	} else if exists {
		statement = "ALTER PUBLICATION " + p.publication + " SET TABLE " + t.name
	}
	if _, err := p.ExecContext(ctx, statement); code(err) == "42501" {
		return needs("the user may not publish the table", statement+" as its owner")
	} else if code(err) != "42710" && code(err) != "23505" { // Another deployment was quicker.
		return err
	}
	return nil
}

func (p *postgres) published(ctx context.Context, t *table) (exists, hasTable bool, err error) {
	const query = `SELECT count(*) > 0, count(r.prrelid) > 0 FROM pg_publication p
		LEFT JOIN pg_publication_rel r ON r.prpubid = p.oid AND r.prrelid = to_regclass($2) WHERE p.pubname = $1`
	err = p.QueryRowContext(ctx, query, p.publication, t.name).Scan(&exists, &hasTable)
	return exists, hasTable, err
}

func (p *postgres) snapshot(ctx context.Context, t *table, row func([]string) error) (position, error) {
	if err := p.publish(ctx, t); err != nil {
		return position{}, err
	} else if err := p.evict(ctx); err != nil {
		return position{}, err
	} else if err := p.dropSlot(ctx); err != nil {
		return position{}, err
	}
	// This waits for the transactions under way, so the query after it sees all that the log will not tell.
	start, err := p.position(ctx, "SELECT lsn FROM pg_create_logical_replication_slot($1, 'pgoutput')", p.slot)
	if code(err) == "53400" || code(err) == "55000" && strings.Contains(err.Error(), "max_replication_slots") {
		return start, needs("the server has no free replication slot", "ALTER SYSTEM SET max_replication_slots = 20, or more, and restart it")
	} else if err != nil {
		return start, err
	}
	rows, err := p.QueryContext(ctx, t.selection())
	return start, t.each(rows, err, row)
}

func (p *postgres) position(ctx context.Context, query string, args ...any) (position, error) {
	var lsn pglogrepl.LSN
	err := p.QueryRowContext(ctx, query, args...).Scan(&lsn)
	return position{offset: uint64(lsn)}, err
}

func (p *postgres) end(ctx context.Context) (position, error) {
	return p.position(ctx, "SELECT pg_current_wal_flush_lsn()")
}

func (p *postgres) read(ctx context.Context, t *table, keys []key, row func([]string) error) error {
	var names, values, lists []string
	var args []any
	for i, place := range t.key {
		c, texts := &t.columns[place], make([]string, len(keys))
		for k := range keys {
			texts[k] = keys[k][i]
		}
		names, values = append(names, pgx.Identifier{c.name}.Sanitize()), append(values, fmt.Sprintf("k%d::%s", i, c.dataType))
		lists, args = append(lists, fmt.Sprintf("unnest($%d::text[]) AS k%d", i+1, i)), append(args, texts)
	}
	query := fmt.Sprintf("%s WHERE (%s) IN (SELECT %s FROM (SELECT %s) AS keys)", t.selection(), strings.Join(names, ", "), strings.Join(values, ", "), strings.Join(lists, ", "))
	rows, err := p.QueryContext(ctx, query, args...)
	return t.each(rows, err, row)
}

// evict ends the connection by which a node that died or hung still holds our slot.
func (p *postgres) evict(ctx context.Context) error {
	_, err := p.ExecContext(ctx, "SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots WHERE slot_name = $1 AND active", p.slot)
	for active := true; active && err == nil; {
		err = p.QueryRowContext(ctx, "SELECT count(*) > 0 FROM (SELECT pg_sleep(0.02) FROM pg_replication_slots WHERE slot_name = $1 AND active) AS held", p.slot).Scan(&active)
	}
	return err
}

func (p *postgres) dropSlot(ctx context.Context) error {
	_, err := p.ExecContext(ctx, "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = $1", p.slot)
	return err
}

// release leaves a slot that is in use, as by the deployment of which this one is a copy, and a publication that is another's.
func (p *postgres) release(ctx context.Context) error {
	if err := p.dropSlot(ctx); err != nil {
		return fmt.Errorf("%w: the slot fills the server's disk until it is dropped, as by SELECT pg_drop_replication_slot('%s')", err, p.slot)
	}
	var unused bool
	const query = `SELECT count(*) > 0 FROM pg_publication WHERE pubname = $1::text AND pg_has_role(pubowner, 'usage')
		AND NOT EXISTS (SELECT FROM pg_replication_slots WHERE database = current_database() AND starts_with(slot_name, $1::text))`
	err := p.QueryRowContext(ctx, query, p.publication).Scan(&unused)
	if unused {
		_, err = p.ExecContext(ctx, "DROP PUBLICATION IF EXISTS "+p.publication)
	}
	return err
}
