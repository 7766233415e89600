package source

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
	"golang.org/x/text/encoding/htmlindex"
)

// tryLog reads the binlog's first event, which takes a privilege that nothing else shows.
func (m *mySQL) tryLog(ctx context.Context, t *table) error {
	enough := errors.New("that will do")
	end, err := m.end(ctx)
	if err == nil {
		err = m.tail(ctx, t, end, func(change) error { return enough })
	}
	if errors.Is(err, enough) || errors.Is(err, errStale) {
		return nil
	}
	return err
}

func (m *mySQL) tail(ctx context.Context, t *table, from position, tell func(change) error) error {
	r := &binlogReader{
		mySQL: m, table: t, tell: tell, file: from.file,
		mentions: regexp.MustCompile(`(?is)^(\s|/\*.*?\*/|(--|#)[^\n]*\n)*(alter|truncate|drop|rename|create|insert|update|delete|replace|load)\b.*?(^|[^\w$])` + regexp.QuoteMeta(m.table) + `($|[^\w$])`),
	}
	for _, place := range t.key {
		read, _ := keyReader(&t.columns[place]) // It has been verified.
		r.readers = append(r.readers, read)
	}
	syncer := replication.NewBinlogSyncer(m.syncerConfig(r))
	defer syncer.Close()
	events, err := syncer.StartSync(mysql.Position{Name: from.file, Pos: uint32(from.offset)})
	for err == nil {
		var e *replication.BinlogEvent
		if e, err = events.GetEvent(ctx); err == nil {
			err = r.take(e)
		}
	}
	refusal, refused := errors.AsType[*mysql.MyError](err)
	if !refused {
		return err
	} else if refusal.Code == mysql.ER_MASTER_FATAL_ERROR_READING_BINLOG {
		return stale("the binlog is lost (%s)", refusal.Message)
	}
	return m.explain(ctx, refusal.Code, err)
}

func (m *mySQL) syncerConfig(r *binlogReader) replication.BinlogSyncerConfig {
	host, port, _ := net.SplitHostPort(m.config.Addr)
	portNumber, _ := strconv.ParseUint(port, 10, 16)
	var dialled atomic.Bool
	config := replication.BinlogSyncerConfig{
		ServerID: 1<<31 | rand.Uint32(), Flavor: mysql.MySQLFlavor, Host: host, Port: uint16(portNumber), User: m.config.User, Password: m.config.Passwd, TLSConfig: m.config.TLS,
		HeartbeatPeriod: time.Second, ReadTimeout: patience, DisableRetrySync: true, EventCacheCount: 64, TimestampStringLocation: time.UTC, Logger: slog.New(slog.DiscardHandler),
		// To close, the library would connect again and KILL its connection's id, which after a restart of the server is another's.
		Dialer: func(ctx context.Context, network, address string) (net.Conn, error) {
			if dialled.Swap(true) {
				return nil, net.ErrClosed
			}
			return (&net.Dialer{Timeout: m.config.Timeout}).DialContext(ctx, network, address)
		},
		RowsEventDecodeFunc: func(e *replication.RowsEvent, data []byte) error {
			start, err := e.DecodeHeader(data)
			if err != nil || !r.isOurs(e.Table) {
				return err
			}
			return e.DecodeData(start, data)
		},
	}
	if m.maria {
		config.Flavor = mysql.MariaDBFlavor
	}
	return config
}

// binlogReader turns events into changes.
type binlogReader struct {
	*mySQL
	table    *table
	tell     func(change) error
	mentions *regexp.Regexp // matches a statement that may change the table without rows in the log
	readers  []func(value any) string
	file     string
}

func (r *binlogReader) isOurs(t *replication.TableMapEvent) bool {
	return strings.EqualFold(string(t.Schema), r.schema) && strings.EqualFold(string(t.Table), r.mySQL.table)
}

func (r *binlogReader) take(e *replication.BinlogEvent) (err error) {
	upTo := position{r.file, uint64(e.Header.LogPos)}
	switch event := e.Event.(type) {
	case *replication.RowsEvent:
		return r.tellKeys(event)
	case *replication.TableMapEvent, *replication.HeartbeatEvent: // No reader can start right behind these.
		return nil
	case *replication.RotateEvent:
		r.file = string(event.NextLogName)
		upTo = position{r.file, event.Position}
	case *replication.TransactionPayloadEvent:
		for i := 0; i < len(event.Events) && err == nil; i++ {
			event.Events[i].Header.LogPos = 0
			err = r.take(event.Events[i])
		}
	case *replication.QueryEvent:
		if r.mentions.Match(event.Query) && (strings.EqualFold(string(event.Schema), r.schema) || strings.Contains(string(event.Query), r.schema)) {
			return stale("the binlog has a statement on the table")
		}
	}
	if err != nil || upTo.offset == 0 {
		return err
	}
	return r.tell(change{upTo: upTo})
}

func (r *binlogReader) tellKeys(e *replication.RowsEvent) error {
	var before key
	for i, values := range e.Rows {
		if len(values) < len(r.table.columns) {
			return stale("the binlog has other columns than the table")
		}
		k := make(key, 0, len(r.readers))
		for n, place := range r.table.key {
			switch skipped := slices.Contains(e.SkippedColumns[i], place); {
			case values[place] != nil:
				k = append(k, r.readers[n](values[place]))
			case skipped && i%2 == 1 && e.Type() == replication.EnumRowsEventTypeUpdate && len(before) == cap(k):
				k = append(k, before[n]) // A minimal image has only what changed.
			case skipped:
				return stale("the binlog lacks the id of a row, since its writer's binlog_row_image is not FULL")
			}
		}
		before = k
		if len(k) == cap(k) {
			if err := r.tell(change{key: k}); err != nil {
				return err
			}
		}
	}
	return nil
}

var (
	integerType = regexp.MustCompile(`^(tiny|small|medium|big)?int(?:\((\d+)\))?( unsigned)?( zerofill)?$`)
	fixedBinary = regexp.MustCompile(`^binary\((\d+)\)$`)
)

// keyReader returns the function that writes a value of the binlog as a query gives the column's key.
func keyReader(c *column) (func(value any) string, error) {
	bytesOf := func(value any) string { return fmt.Sprintf("%s", value) }
	// The binlog drops the zeros at the end of a fixed length.
	padded := func(value any, length int) string {
		return hex.EncodeToString([]byte(bytesOf(value) + strings.Repeat("\x00", max(length-len(bytesOf(value)), 0))))
	}
	switch integer := integerType.FindStringSubmatch(c.dataType); {
	case integer != nil && integer[3] == "":
		return func(value any) string { return fmt.Sprint(value) }, nil
	case integer != nil: // The binlog may not say that it is unsigned.
		bits, width := cmp.Or(map[string]int{"tiny": 8, "small": 16, "medium": 24, "big": 64}[integer[1]], 32), 0
		if integer[4] != "" {
			width, _ = strconv.Atoi(integer[2])
		}
		return func(value any) string {
			if n, err := strconv.ParseInt(fmt.Sprint(value), 10, 64); err == nil {
				value = uint64(n) << (64 - bits) >> (64 - bits)
			}
			return fmt.Sprintf("%0*d", width, value)
		}, nil
	case c.kind == binary:
		length, _ := strconv.Atoi(fixedBinary.ReplaceAllString(c.dataType, "$1"))
		return func(value any) string { return padded(value, length) }, nil
	case c.dataType == "uuid":
		return func(value any) string {
			h := padded(value, 16)
			return h[:8] + "-" + h[8:12] + "-" + h[12:16] + "-" + h[16:20] + "-" + h[20:]
		}, nil
	case c.dataType == "date" || strings.Contains(c.dataType, "char(") && slices.Contains([]string{"utf8", "utf8mb3", "utf8mb4", "ascii"}, c.charset):
		return bytesOf, nil
	}
	if encoding, err := htmlindex.Get(c.charset); err == nil && strings.Contains(c.dataType, "char(") {
		return func(value any) string { text, _ := encoding.NewDecoder().String(bytesOf(value)); return text }, nil
	}
	return nil, fmt.Errorf("the key %s is of type %s: name a unique column of integers, text, bytes or UUIDs with &column=id=COLUMN", backquote(c.name), c.dataType)
}
