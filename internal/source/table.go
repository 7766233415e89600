package source

import (
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nearbydb/nearby/internal/geofile"
	"github.com/nearbydb/nearby/internal/model"
)

// shape is a table's definition.
type shape struct {
	name       string // as SQL takes it
	columns    []column
	primaryKey []int
	// identity differs when the table is another, or has been rewritten.
	identity string
}

type column struct {
	name, dataType string
	charset        string // only MySQL has any
	padded         bool   // with spaces, which are left out
	kind           kind
	value, asKey   string                   // the expressions that select it
	toJSON         func(cell string) string // of the value; nil if that is JSON already
}

type kind int

const (
	scalar kind = iota
	nested      // JSON, or an array
	geometry
	binary // left out, unless it is the key
)

// table is a shape whose columns have their roles. A row's cells are its key, and then the columns that are read.
type table struct {
	*shape
	key, read   []int // places among the columns
	layout      *geofile.Layout
	followed    model.Followed
	fingerprint string // of all that the items depend on
}

// keyHeader is that of the ids, which no real column can have.
const keyHeader = "\x00id"

func newTable(s *shape, options geofile.Options) (*table, error) {
	t := &table{shape: s}
	options, err := t.chooseKey(options)
	if err != nil {
		return nil, err
	}
	named := func(c column) bool {
		return slices.ContainsFunc(options.Columns, func(a string) bool { _, header, _ := strings.Cut(a, "="); return strings.EqualFold(header, c.name) })
	}
	for place, c := range s.columns {
		if named(c) || c.kind != binary && c.kind != geometry && (len(t.key) > 1 || place != t.key[0]) {
			t.read = append(t.read, place)
		}
	}
	err = t.lay(options)
	if first := slices.IndexFunc(s.columns, func(c column) bool { return c.kind == geometry }); first >= 0 && (err != nil || !t.layout.Located()) && !named(s.columns[first]) {
		t.read, options.Columns = append(t.read, first), append(options.Columns, "point="+s.columns[first].name)
		err = t.lay(options)
	}
	if err != nil {
		return nil, err
	}
	t.followed = model.Follow(t.layout.Parts(func(i int) bool { return i > 0 && s.columns[t.read[i-1]].kind == nested })...)
	t.fingerprint = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, s.identity, t.selection(), t.describeColumns(), options)))
	return t, nil
}

// chooseKey takes the column that is named as the id, or else one headed id, or else the primary key. That also wins if it has more columns than id.
func (t *table) chooseKey(options geofile.Options) (geofile.Options, error) {
	header, given, others := "id", false, []string{"id=" + keyHeader}
	for _, assignment := range options.Columns {
		if name, isID := strings.CutPrefix(assignment, "id="); isID {
			header, given = name, true
		} else {
			others = append(others, assignment)
		}
	}
	place := slices.IndexFunc(t.columns, func(c column) bool { return strings.EqualFold(c.name, header) })
	switch options.Columns, t.key = others, []int{place}; {
	case place < 0 && given:
		return options, fmt.Errorf("%s has no column %.80q", t.name, header)
	case place < 0 && t.primaryKey == nil:
		return options, needs(t.name+" has neither a primary key nor a column id", "ALTER TABLE "+t.name+" ADD PRIMARY KEY (…), or name a unique column with &column=id=COLUMN")
	case place < 0 || !given && slices.Contains(t.primaryKey, place):
		t.key = t.primaryKey
	}
	return options, nil
}

func (t *table) lay(options geofile.Options) (err error) {
	columns := []geofile.Column{{Header: keyHeader, Typed: true}}
	for _, place := range t.read {
		columns = append(columns, geofile.Column{Header: t.columns[place].name, Typed: true})
	}
	if t.layout, err = geofile.NewLayout(columns, options); err != nil {
		return fmt.Errorf("%s: %w", t.name, inOurTerms(err))
	}
	return nil
}

var columnFlag = regexp.MustCompile(`--column (\w+)=(?:"([^"]*)"|(\w+))`)

// inOurTerms turns the advice for a file into that for a source.
func inOurTerms(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(columnFlag.ReplaceAllString(strings.Replace(err.Error(), `"\x00id" `, "", 1), "&column=$1=$2$3"))
}

func (t *table) describeColumns() (all []string) {
	for _, c := range t.columns {
		all = append(all, c.name, c.dataType)
	}
	return all
}

// selection returns the statement that reads all rows.
func (t *table) selection() string {
	var list []string
	for _, place := range t.key {
		list = append(list, t.columns[place].asKey)
	}
	for _, place := range t.read {
		list = append(list, t.columns[place].value)
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM " + t.name
}

// each calls row with the cells of each of the rows of a selection. NULL is empty.
func (t *table) each(rows *sql.Rows, err error, row func(cells []string) error) error {
	if err != nil {
		return err
	}
	defer rows.Close()
	values, targets, cells := make([]sql.NullString, len(t.key)+len(t.read)), []any{}, []string{}
	for i := range values {
		targets = append(targets, &values[i])
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		cells = cells[:0]
		for i, value := range values {
			if i >= len(t.key) && value.Valid && t.columns[t.read[i-len(t.key)]].toJSON != nil {
				value.String = t.columns[t.read[i-len(t.key)]].toJSON(value.String)
			}
			cells = append(cells, value.String)
		}
		if err := row(cells); err != nil {
			return err
		}
	}
	return rows.Err()
}

// patch reads a row. It returns the id even with an error.
func (t *table) patch(cells []string) (model.Patch, error) {
	id := key(cells[:len(t.key)]).id()
	if err := model.CheckName("id", id); err != nil {
		return model.Patch{ID: id}, err
	}
	p, err := t.layout.Patch(append([]string{quote(id)}, cells[len(t.key):]...))
	p.ID = id
	return p, inOurTerms(err)
}

func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // It replaces bytes that are not UTF-8.
	return string(quoted)
}
