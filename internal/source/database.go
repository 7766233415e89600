package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// database is the server that has a user's table.
type database interface {
	// describe returns the table as it is now.
	describe(ctx context.Context) (*shape, error)
	// verify returns an error, with the statement that mends it, unless the server will log the changes of the key and let us read them.
	verify(ctx context.Context, t *table) error
	// snapshot reads all rows as of one moment, and returns a position from which the log has every later change.
	snapshot(ctx context.Context, t *table, row func(cells []string) error) (position, error)
	// read reads the rows of some keys, no earlier than the changes that tail has told of.
	read(ctx context.Context, t *table, keys []key, row func(cells []string) error) error
	// tail tells of the log from a position on, until that fails or ctx ends.
	tail(ctx context.Context, t *table, from position, tell func(change) error) error
	// end returns where the log ends now.
	end(ctx context.Context) (position, error)
	// confirm lets the server forget its log up to a position.
	confirm(position)
	// release removes all that was made on the server.
	release(ctx context.Context) error
	close()
}

// errStale says that the log cannot bring the items up to date, and only a new snapshot can.
var errStale = errors.New("it takes a new snapshot")

func stale(format string, args ...any) error {
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), errStale)
}

// change is a key whose row may have changed or, without one, a position up to which all keys have been told.
type change struct {
	key  key
	upTo position
}

// position is a place in a log. The zero position is none.
type position struct {
	file   string // only MySQL has any
	offset uint64
}

func (p position) before(o position) bool {
	return cmp.Or(cmp.Compare(len(p.file), len(o.file)), strings.Compare(p.file, o.file), cmp.Compare(p.offset, o.offset)) < 0
}

func (p position) String() string { return fmt.Sprint(p.offset, " ", p.file) }

func parsePosition(s string) position {
	offset, file, _ := strings.Cut(s, " ")
	n, _ := strconv.ParseUint(offset, 10, 64)
	return position{file, n}
}

// key is a row's values in the columns of its key, as text.
type key []string

var keyEscaper = strings.NewReplacer(`\`, `\\`, ":", `\:`)

// id joins the values of several columns with colons.
func (k key) id() string {
	if len(k) == 1 {
		return k[0]
	}
	parts := make([]string, len(k))
	for i, value := range k {
		parts[i] = keyEscaper.Replace(value)
	}
	return strings.Join(parts, ":")
}

// needs is the error for a setting or a privilege that is missing.
func needs(what, statement string) error { return fmt.Errorf("%s: run %s", what, statement) }

func unless(fine bool, what, statement string) error {
	if fine {
		return nil
	}
	return needs(what, statement)
}
