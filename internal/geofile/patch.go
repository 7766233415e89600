package geofile

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nearbydb/nearby/internal/geo"
	"github.com/nearbydb/nearby/internal/model"
)

// raw returns the text of a role's cell, which is empty if no column has the role.
func (l *Layout) raw(cells []string, r role) (string, error) {
	place, ok := l.places[r]
	if !ok {
		return "", nil
	} else if !l.columns[place].Typed {
		return cells[place], nil
	}
	text, err := unquote(cells[place])
	return text, model.InField(l.header(r), err)
}

// text is raw, as its writer meant it. clean is for a cell that is not typed.
func (l *Layout) text(cells []string, r role, clean func(string) string) (string, error) {
	text, err := l.raw(cells, r)
	if text != "" && !l.typed(r) {
		text = unguard(clean(text))
	}
	return text, err
}

func (l *Layout) typed(r role) bool { return l.has(r) && l.columns[l.places[r]].Typed }

// Ids are compared byte for byte.
func verbatim(id string) string { return id }

// Patch reads a row. An empty cell supplies nothing. The id is empty if no column gives it.
func (l *Layout) Patch(cells []string) (model.Patch, error) {
	p, _, err := l.patch(cells)
	return p, err
}

func (l *Layout) patch(cells []string) (p model.Patch, at place, err error) {
	for i, column := range l.columns {
		if column.Typed && cells[i] != "" && !jsontext.Value(cells[i]).IsValid(lenient...) {
			return p, at, model.Invalid.Errorf(column.Header, "%.40q is not JSON", cells[i])
		}
	}
	if p.ID, err = l.text(cells, idRole, verbatim); err == nil && l.has(idRole) {
		err = model.CheckName(l.header(idRole), p.ID)
	}
	at, placeErr := l.place(cells)
	name, nameErr := l.text(cells, nameRole, tidy)
	parent, parentErr := l.text(cells, parentRole, verbatim)
	if err = cmp.Or(err, placeErr, nameErr, parentErr); err != nil {
		return p, at, err
	}
	p.Name = model.Optional[string]{Value: name, Set: name != ""}
	if filled(parent) || l.typed(parentRole) && parent != "" {
		p.Parent = model.Some(parent)
	}
	if at.at.Set {
		p.Position = model.Some(model.Some(l.crs.ToWGS84(at.at.Value).Point()))
	}
	if at.alt.Set {
		p.Alt = model.Some(at.alt)
	}
	return p, at, cmp.Or(l.readAlt(cells, &p), l.readTags(cells, &p), l.readData(cells, &p), l.readFields(cells, &p))
}

func (l *Layout) readAlt(cells []string, p *model.Patch) error {
	text, err := l.raw(cells, altRole)
	if err != nil || !filled(text) {
		return err
	}
	alt, ok := model.ParseNumber(strings.Replace(narrow(strings.TrimSpace(text)), ",", ".", 1))
	if !ok {
		return model.Invalid.Errorf(l.header(altRole), "%.40q is not a height in metres: to keep the column as a field, add --column text=%.40q", text, l.header(altRole))
	}
	p.Alt = model.Some(model.Some(geo.Meters(alt)))
	return nil
}

// anySeparator is what splits a column that the user has named as the tags, unless they name a separator too.
var anySeparator = strings.NewReplacer(",", "|", ";", "|", "、", "|", "，", "|", "；", "|")

func (l *Layout) readTags(cells []string, p *model.Patch) error {
	if !l.has(tagsRole) {
		return nil
	}
	cell := cells[l.places[tagsRole]]
	if l.typed(tagsRole) && strings.HasPrefix(cell, "{") { // OpenStreetMap's, which readFields keeps
		return nil
	} else if l.typed(tagsRole) && strings.HasPrefix(cell, "[") {
		var list []jsontext.Value
		err := json.Unmarshal([]byte(cell), &list, lenient...)
		for i := 0; i < len(list) && err == nil; i++ {
			var tag string
			if tag, err = unquote(string(list[i])); tag != "" {
				p.Tags = model.Some(append(p.Tags.Value, tag))
			}
		}
		return model.InField(l.header(tagsRole), err)
	}
	text, err := l.text(cells, tagsRole, tidy)
	if l.separator == "" {
		text = anySeparator.Replace(text)
	}
	for tag := range strings.SplitSeq(text, cmp.Or(l.separator, "|")) {
		if tag = strings.TrimSpace(tag); tag != "" {
			p.Tags = model.Some(append(p.Tags.Value, tag))
		}
	}
	return err
}

func (l *Layout) readData(cells []string, p *model.Patch) error {
	if !l.has(dataRole) {
		return nil
	}
	data := jsontext.Value(cells[l.places[dataRole]])
	if !filled(string(data)) || string(data) == "null" {
		return nil
	} else if data.Compact(lenient...) != nil {
		return model.Invalid.Errorf(l.header(dataRole), "%.40q is not JSON", data)
	}
	p.Data, p.WholeData = data, true
	return nil
}

// readFields also puts the JSON lists and objects into the payload, under their names.
func (l *Layout) readFields(cells []string, p *model.Patch) (err error) {
	var nested []byte
	add := func(name, cell string, as role) {
		if cell != "" && (cell[0] == '{' || cell[0] == '[') {
			nested, _ = jsontext.AppendQuote(append(nested, ','), name)
			nested = append(append(nested, ':'), cell...)
			return
		}
		value, valueErr := typedValue(cell)
		if n, isNumber := model.ParseNumber(value.Text); as == numberRole && isNumber {
			value = model.NumberValue(n)
		} else if as == textRole && value.Type != model.Text && value.Type != model.Missing {
			value = model.TextValue(cell)
		}
		err = cmp.Or(err, model.InField(name, valueErr))
		if value.Type != model.Missing {
			p.Fields = append(p.Fields, model.Field{Name: name, Value: value})
		}
	}
	for i := range l.fields {
		if f := &l.fields[i]; l.columns[f.place].Typed {
			add(f.name, cells[f.place], f.as)
		} else if value := f.value(cells[f.place]); value.Type != model.Missing {
			p.Fields = append(p.Fields, model.Field{Name: f.name, Value: value})
		}
	}
	if l.typed(tagsRole) && strings.HasPrefix(cells[l.places[tagsRole]], "{") {
		add(l.header(tagsRole), cells[l.places[tagsRole]], "")
	}
	if l.has(fieldsRole) {
		cell := cells[l.places[fieldsRole]]
		if !strings.HasPrefix(cell, "{") {
			add(l.header(fieldsRole), cell, "")
		}
		for name, value := range members(cell) {
			add(name, value, "")
		}
	}
	if nested == nil || err != nil {
		return err
	}
	if p.Data != nil {
		nested = append(append(nested, `,"data":`...), p.Data...)
	}
	data := jsontext.Value("{" + string(nested[1:]) + "}")
	err = data.Compact(lenient...)
	p.Data, p.WholeData = data, false
	return model.InField("data", err)
}
