package geofile

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/nearbydb/nearby/internal/geo"
	"github.com/nearbydb/nearby/internal/model"
)

// role is the part of an item that a column supplies.
type role string

const (
	idRole     role = "id"
	nameRole   role = "name"
	lonRole    role = "lon"
	latRole    role = "lat"
	tagsRole   role = "tags"
	parentRole role = "parent"
)

// roles gives the role of each header, in lower case. Any other column is a field.
var roles = map[string]role{
	"id": idRole, "name": nameRole, "tags": tagsRole, "parent": parentRole,
	"lon": lonRole, "lng": lonRole, "longitude": lonRole,
	"lat": latRole, "latitude": latRole,
}

// layout says what each column of a file means.
type layout struct {
	headers []string
	places  map[role]int
	fields  []fieldColumn
	// placeless says that a row may go without a position.
	placeless bool
	unplaced  int // rows that do
}

func newLayout(header []string, options Options) (*layout, error) {
	l := &layout{places: map[role]int{}, placeless: options.Related}
	for i, name := range header {
		name = strings.TrimSpace(name)
		role, hasRole := roles[strings.ToLower(name)]
		earlier, taken := l.places[role]
		switch {
		case taken:
			return nil, model.Invalid.Errorf("", "the columns %.40q and %.40q both give the %s: rename one", l.headers[earlier], name, role)
		case hasRole && (role != parentRole || options.HasParent):
			l.places[role] = i
		case name != "" && len(l.fields) == model.MaxFields:
			return nil, model.Invalid.Errorf("", "the columns are more than the limit of %d fields on one item", model.MaxFields)
		case slices.ContainsFunc(l.fields, func(f fieldColumn) bool { return f.name == name }):
			return nil, model.Invalid.Errorf("", "two columns are named %.40q: rename one", name)
		case name != "":
			l.fields = append(l.fields, fieldColumn{name: name, place: i})
		}
		l.headers = append(l.headers, name)
	}
	return l, l.checkCoordinates(options)
}

// checkCoordinates wants both. A file can do without them if it gives its items' parents, or the ids of items that head a family.
func (l *layout) checkCoordinates(options Options) error {
	switch {
	case l.has(lonRole) != l.has(latRole):
	case l.has(lonRole) || l.has(parentRole) || options.Related && !options.HasParent && l.has(idRole):
		return nil
	case options.HasParent:
		return model.Invalid.Errorf("", "the header must name a parent column, or the coordinates as lon and lat, "+
			"with commas between the columns, but its columns are %.200s", fmt.Sprintf("%q", l.headers))
	}
	hint := ""
	if slices.ContainsFunc(l.fields, func(f fieldColumn) bool { return roles[strings.ToLower(f.name)] == parentRole }) {
		hint = ". For items that stand where their parents do, first name the parent collection in this one's settings"
	}
	return model.Invalid.Errorf("", "the header must name the coordinates, as lon (or lng, or longitude) and lat (or latitude), "+
		"with commas between the columns, but its columns are %.200s%s", fmt.Sprintf("%q", l.headers), hint)
}

func (l *layout) has(r role) bool {
	_, ok := l.places[r]
	return ok
}

func (l *layout) cell(cells []string, r role) string {
	if i, ok := l.places[r]; ok {
		return cells[i]
	}
	return ""
}

// survey checks a row, and notes the types of its cells.
func (l *layout) survey(cells []string) error {
	if len(cells) != len(l.headers) {
		return model.Invalid.Errorf("", "the row has %d cells and the header has %d: a cell that holds a comma needs quotes", len(cells), len(l.headers))
	}
	for i, header := range l.headers {
		if header == "" && strings.TrimSpace(cells[i]) != "" {
			return model.Invalid.Errorf("", "column %d has a value but no name in the header", i+1)
		}
	}
	for i := range l.fields {
		l.fields[i].survey(cells[l.fields[i].place])
	}
	if l.has(idRole) {
		if err := model.CheckName(l.headers[l.places[idRole]], l.cell(cells, idRole)); err != nil {
			return err
		}
	}
	position, err := l.position(cells)
	if !position.Set {
		l.unplaced++
	}
	return err
}

func (l *layout) position(cells []string) (p model.Optional[geo.LonLat], err error) {
	if p.Set = !l.placeless || strings.TrimSpace(l.cell(cells, lonRole)+l.cell(cells, latRole)) != ""; !p.Set {
		return p, nil
	}
	if p.Value.Lon, err = l.degrees(cells, lonRole, geo.CheckLon); err == nil {
		p.Value.Lat, err = l.degrees(cells, latRole, geo.CheckLat)
	}
	return p, err
}

func (l *layout) degrees(cells []string, r role, check func(float64) error) (float64, error) {
	place := l.places[r]
	degrees, ok := model.ParseNumber(strings.TrimSpace(cells[place]))
	if !ok {
		return 0, model.Invalid.Errorf(l.headers[place], "%.40q is not a number: write degrees with a decimal point, such as -0.1276", cells[place])
	}
	return degrees, model.InField(l.headers[place], check(degrees))
}

// patch reads a row, once the whole file has been surveyed.
func (l *layout) patch(cells []string, crs geo.CRS) (model.Patch, error) {
	if len(cells) != len(l.headers) {
		return model.Patch{}, model.Invalid.Errorf("", "the file changed while it was being read")
	}
	position, err := l.position(cells)
	p := model.Patch{ID: l.cell(cells, idRole)}
	if position.Set {
		p.Position = model.Some(model.Some(crs.ToWGS84(position.Value).Point()))
	}
	if parent := l.cell(cells, parentRole); strings.TrimSpace(parent) != "" {
		p.Parent = model.Some(parent)
	}
	if name := l.cell(cells, nameRole); name != "" {
		p.Name = model.Some(name)
	}
	for tag := range strings.SplitSeq(l.cell(cells, tagsRole), "|") {
		if tag = strings.TrimSpace(tag); tag != "" {
			p.Tags = model.Some(append(p.Tags.Value, tag))
		}
	}
	for i := range l.fields {
		f := &l.fields[i]
		if value := f.value(cells[f.place]); value.Type != model.Missing {
			p.Fields = append(p.Fields, model.Field{Name: f.name, Value: value})
		}
	}
	return p, err
}

// madeUpIDs names the rows of a file that has no id column. An id comes from
// the name, the position and the parent, so the same place gets the same id in the next file.
type madeUpIDs map[[8]byte]int

func (seen madeUpIDs) next(p *model.Patch) string {
	sum := sha256.Sum256(append(model.AppendPoint([]byte(p.Name.Value), p.Position.Value.Value), p.Parent.Value...))
	key := [8]byte(sum[:])
	if seen[key]++; seen[key] > 1 {
		return fmt.Sprintf("%x-%d", key, seen[key])
	}
	return hex.EncodeToString(key[:])
}
