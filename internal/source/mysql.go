package source

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	driver "github.com/go-sql-driver/mysql"

	"github.com/nearbydb/nearby/internal/store"
)

// mySQL follows a table of MySQL or MariaDB by its binlog. It makes nothing on the server.
type mySQL struct {
	*sql.DB
	config        *driver.Config
	schema, table string
	maria         bool // known once it has been verified
}

func openMySQL(spec *Spec) (*mySQL, error) {
	config, err := store.MySQLConfig(spec.server)
	if err != nil {
		return nil, err
	}
	m := &mySQL{config: config, schema: config.DBName, table: spec.table}
	if schema, table, qualified := strings.Cut(spec.table, "."); qualified {
		m.schema, m.table = schema, table
	}
	params := map[string]string{"time_zone": "'+00:00'", "innodb_lock_wait_timeout": "1", "net_write_timeout": "600"}
	maps.Copy(params, config.Params)
	config.Params, config.ParseTime = params, false
	connector, err := driver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	m.DB = sql.OpenDB(connector)
	return m, nil
}

func (m *mySQL) close()                      { _ = m.Close() } // Nothing was written.
func (*mySQL) confirm(position)              {}
func (*mySQL) release(context.Context) error { return nil }

func backquote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// number returns that of a server's refusal.
func number(err error) uint16 {
	if refusal, ok := errors.AsType[*driver.MySQLError](err); ok {
		return refusal.Number
	}
	return 0
}

func (m *mySQL) describe(ctx context.Context) (*shape, error) {
	const query = `SELECT c.column_name, c.data_type, c.column_type, coalesce(c.character_set_name, ''), coalesce(c.collation_name, ''), @@server_id,
			coalesce((SELECT seq_in_index FROM information_schema.statistics s
				WHERE s.table_schema = ? AND s.table_name = ? AND s.index_name = 'PRIMARY' AND s.column_name = c.column_name), 0)
		FROM information_schema.columns c WHERE c.table_schema = ? AND c.table_name = ? ORDER BY c.ordinal_position`
	s := &shape{name: backquote(m.schema) + "." + backquote(m.table)}
	missing := func() error {
		return needs("there is no table "+s.name+", or the user may not read it", "GRANT SELECT ON "+s.name+" TO "+m.grantee(ctx)+" if it exists")
	}
	rows, err := m.QueryContext(ctx, query, m.schema, m.table, m.schema, m.table)
	if number(err) == 1044 {
		return nil, missing()
	} else if err != nil {
		return nil, err
	}
	defer rows.Close()
	var order []int
	for rows.Next() {
		var name, base, full, charset, collation string
		var inKey int
		if err := rows.Scan(&name, &base, &full, &charset, &collation, &s.identity, &inKey); err != nil {
			return nil, err
		} else if inKey > 0 {
			s.primaryKey = append(s.primaryKey, len(s.columns))
		}
		s.columns, order = append(s.columns, mySQLColumn(name, base, full, charset, collation)), append(order, inKey)
	}
	slices.SortFunc(s.primaryKey, func(a, b int) int { return order[a] - order[b] })
	if s.columns == nil {
		return nil, cmp.Or(rows.Err(), missing())
	}
	return s, rows.Err()
}

func mySQLColumn(name, base, full, charset, collation string) column {
	quoted := backquote(name)
	c := column{name: name, dataType: full, charset: charset, value: quoted, asKey: quoted, toJSON: quote}
	switch {
	case full == "tinyint(1)" || full == "bit(1)":
		c.value, c.toJSON = quoted+" <> 0", func(cell string) string { return strconv.FormatBool(cell == "1") }
	case strings.HasSuffix(full, "zerofill"):
		c.value, c.asKey = "CONCAT("+quoted+")", "CONCAT("+quoted+")"
	case base == "float": // As text it has only six digits, and as a double some that it never had.
		c.value, c.toJSON = "CONCAT("+quoted+" + 0)", func(cell string) string {
			n, _ := strconv.ParseFloat(cell, 32)
			return strconv.FormatFloat(n, 'g', -1, 32)
		}
	case strings.HasSuffix(base, "int") && !strings.HasSuffix(base, "point") || slices.Contains([]string{"decimal", "double", "year", "bit"}, base):
		c.value, c.toJSON = "CONCAT("+quoted+" + 0)", nil
	case base == "json" || base == "longtext" && collation == "utf8mb4_bin": // The second is MariaDB's JSON.
		c.kind, c.toJSON = nested, func(cell string) string {
			if cell = strings.TrimSpace(cell); jsontext.Value(cell).IsValid() {
				return cell
			}
			return quote(cell)
		}
	case base == "set":
		c.kind, c.toJSON = nested, func(cell string) string {
			return strings.Replace("["+strings.ReplaceAll(quote(cell), ",", `","`)+"]", `[""]`, "[]", 1)
		}
	case strings.Contains(base, "geom") || strings.HasSuffix(base, "point") || strings.HasSuffix(base, "linestring") || strings.HasSuffix(base, "polygon"):
		c.kind, c.value, c.toJSON = geometry, "ST_AsGeoJSON("+quoted+")", nil
	case strings.HasSuffix(base, "blob") || strings.HasSuffix(base, "binary") || base == "vector":
		c.kind, c.value, c.asKey = binary, "LOWER(HEX("+quoted+"))", "LOWER(HEX("+quoted+"))"
	}
	return c
}

func (m *mySQL) verify(ctx context.Context, t *table) error {
	const query = `SELECT @@log_bin, @@global.binlog_format = 'ROW', @@global.binlog_row_image = 'FULL', VERSION() LIKE '%MariaDB%',
		(SELECT count(*) FROM information_schema.tables WHERE table_schema = ? AND table_name = ? AND table_type = 'VIEW')`
	var logs, byRow, whole, view bool
	if err := m.QueryRowContext(ctx, query, m.schema, m.table).Scan(&logs, &byRow, &whole, &m.maria, &view); err != nil {
		return err
	} else if view {
		return fmt.Errorf("%s is a view, whose changes are in no log: follow a table", t.name)
	} else if !logs {
		return errors.New("the server keeps no binlog: add log_bin and binlog_format = ROW under [mysqld] in its configuration, and restart it")
	}
	for _, place := range t.key {
		if _, err := keyReader(&t.columns[place]); err != nil {
			return err
		}
	}
	_, endErr := m.end(ctx)
	_, selectErr := m.ExecContext(ctx, t.selection()+" LIMIT 0")
	if number(selectErr) == 1142 || number(selectErr) == 1143 {
		selectErr = needs("the user may not read the table", "GRANT SELECT ON "+t.name+" TO "+m.grantee(ctx))
	}
	const andKeepIt = ", put that in the configuration too, and have the application reconnect"
	err := errors.Join(endErr, selectErr,
		unless(byRow, "the binlog is not by rows", "SET GLOBAL binlog_format = 'ROW'"+andKeepIt),
		unless(whole || slices.Equal(t.key, t.primaryKey), "the binlog would not tell the ids of deleted rows", "SET GLOBAL binlog_row_image = 'FULL'"+andKeepIt))
	return cmp.Or(err, m.tryLog(ctx, t))
}

var account = regexp.MustCompile(`'[^']*'@'[^']*'`)

// grantee returns the user as GRANT names them. If they may not enter the database, the refusal does.
func (m *mySQL) grantee(ctx context.Context) (user string) {
	if err := m.QueryRowContext(ctx, "SELECT CURRENT_USER()").Scan(&user); err != nil {
		return cmp.Or(account.FindString(err.Error()), backquote(m.config.User))
	}
	at := strings.LastIndexByte(user, '@')
	return "'" + user[:at] + "'@'" + user[at+1:] + "'"
}

// explain gives the statement for a privilege that is missing.
func (m *mySQL) explain(ctx context.Context, number uint16, err error) error {
	if number == 1227 || number == 1045 && m.PingContext(ctx) == nil {
		return needs("the user may not read the binlog", "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO "+m.grantee(ctx))
	}
	return err
}

func (m *mySQL) end(ctx context.Context) (p position, err error) {
	rows, err := m.QueryContext(ctx, "SHOW MASTER STATUS")
	if number(err) == 1064 { // MySQL 8.4 has renamed it.
		rows, err = m.QueryContext(ctx, "SHOW BINARY LOG STATUS")
	}
	if err != nil {
		return p, m.explain(ctx, number(err), err)
	}
	defer rows.Close()
	names, _ := rows.Columns()
	if !rows.Next() {
		return p, cmp.Or(rows.Err(), errors.New("the server keeps no binlog"))
	}
	var only, never, other sql.NullString
	if err := rows.Scan([]any{&p.file, &p.offset, &only, &never, &other}[:len(names)]...); err != nil {
		return p, err
	}
	if only.String != "" && !slices.Contains(strings.Split(only.String, ","), m.schema) || slices.Contains(strings.Split(never.String, ","), m.schema) {
		return p, fmt.Errorf("the binlog leaves out the database %s: change binlog_do_db or binlog_ignore_db in the server's configuration, and restart it", m.schema)
	}
	return p, nil
}

// A commit is in the binlog a little before queries see it. MariaDB tells where a snapshot stands in the binlog, and MySQL gets this long.
const settleTime = time.Second

func (m *mySQL) snapshot(ctx context.Context, t *table, row func([]string) error) (start position, _ error) {
	conn, err := m.Conn(ctx)
	if err != nil {
		return start, err
	}
	defer conn.Close()
	if !m.maria {
		start, err = m.end(ctx)
		time.Sleep(settleTime)
	}
	for _, statement := range []string{"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "START TRANSACTION WITH CONSISTENT SNAPSHOT"} {
		if err == nil {
			_, err = conn.ExecContext(ctx, statement)
		}
	}
	defer conn.ExecContext(ctx, "ROLLBACK") //nolint:errcheck // A connection that fails is not used again.
	if m.maria && err == nil {
		const status = "(SELECT variable_value FROM information_schema.session_status WHERE variable_name = 'binlog_snapshot_%s')"
		err = conn.QueryRowContext(ctx, fmt.Sprintf("SELECT "+status+", "+status, "file", "position")).Scan(&start.file, &start.offset)
	}
	if err != nil {
		return start, err
	}
	rows, err := conn.QueryContext(ctx, t.selection())
	return start, t.each(rows, err, row)
}

// read waits for the rows' locks, which their writers hold until their commits are seen. If a later writer holds one, the earlier is done.
func (m *mySQL) read(ctx context.Context, t *table, keys []key, row func([]string) error) error {
	var terms []string
	for _, place := range t.key {
		if c := &t.columns[place]; c.kind == binary {
			terms = append(terms, backquote(c.name)+" = UNHEX(?)")
		} else if strings.Contains(c.dataType, "int") {
			terms = append(terms, backquote(c.name)+" = CAST(? AS DECIMAL(20))") // As text, it would be compared as a float.
		} else {
			terms = append(terms, backquote(c.name)+" = ?")
		}
	}
	var args []any
	for _, value := range slices.Concat(keys...) {
		args = append(args, value)
	}
	query := t.selection() + " WHERE " + strings.Join(slices.Repeat([]string{"(" + strings.Join(terms, " AND ") + ")"}, len(keys)), " OR ")
	tx, err := m.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted}) // which locks no gaps
	if err != nil {
		return err
	}
	rows, err := tx.QueryContext(ctx, query+" LOCK IN SHARE MODE", args...)
	if err, _ = t.each(rows, err, row), tx.Rollback(); number(err) == 1205 || number(err) == 1213 {
		rows, err = m.QueryContext(ctx, query, args...)
		return t.each(rows, err, row)
	}
	return err
}
