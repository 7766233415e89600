package model

import (
	"encoding/binary"
	"iter"

	"github.com/nearbydb/nearby/internal/geo"
)

// Attrs is an item's height, name, tags and fields, packed into one immutable string. The same
// bytes sit in SQL and in the index, and a search reads them in place. The layout is:
//
//	flags   a byte that says which optional parts follow
//	alt     a float64, if flags has hasAlt
//	name    a string
//	tags    a string that holds one string for each tag
//	fields  a string and a value for each, in order of name, up to the end
//
// The empty Attrs has none of them.
type Attrs string

const hasAlt = 1

// packAttrs packs its arguments. The fields must be in order of name.
func packAttrs(alt Optional[geo.Meters], name string, tags []string, fields []Field) Attrs {
	if !alt.Set && name == "" && len(tags) == 0 && len(fields) == 0 {
		return ""
	}
	b := make([]byte, 1, 256)
	if alt.Set {
		b[0] |= hasAlt
		b = appendFloat(b, float64(alt.Value))
	}
	b = AppendString(b, name)
	packedTags := make([]byte, 0, 128)
	for _, tag := range tags {
		packedTags = AppendString(packedTags, tag)
	}
	b = append(binary.AppendUvarint(b, uint64(len(packedTags))), packedTags...)
	for _, f := range fields {
		b = AppendValue(AppendString(b, f.Name), f.Value)
	}
	return Attrs(b)
}

// Alt returns the height, if there is one.
func (a Attrs) Alt() Optional[geo.Meters] {
	if a == "" || a[0]&hasAlt == 0 {
		return Optional[geo.Meters]{}
	}
	u := Unpacker{Rest: string(a[1:])}
	return Some(geo.Meters(u.float()))
}

func (a Attrs) split() (name string, tags, fields Unpacker) {
	u := Unpacker{Rest: string(a)}
	if u.Byte()&hasAlt != 0 {
		u.take(8)
	}
	name = u.Text()
	tags.Rest = u.Text()
	return name, tags, u
}

// Name returns the name, which may be empty.
func (a Attrs) Name() string {
	name, _, _ := a.split()
	return name
}

// Tags yields the tags in the order they were given.
func (a Attrs) Tags() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, tags, _ := a.split(); tags.Rest != ""; {
			if !yield(tags.Text()) {
				return
			}
		}
	}
}

// HasTag reports whether tag is among the tags.
func (a Attrs) HasTag(tag string) bool {
	for t := range a.Tags() {
		if t == tag {
			return true
		}
	}
	return false
}

// Fields yields the fields in order of name.
func (a Attrs) Fields() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for _, _, fields := a.split(); fields.Rest != ""; {
			if !yield(fields.Text(), fields.Value()) {
				return
			}
		}
	}
}

// Field returns the value of a field, which may be missing.
func (a Attrs) Field(name string) Value {
	for n, v := range a.Fields() {
		if n == name {
			return v
		}
	}
	return Value{}
}
