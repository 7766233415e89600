// Package geofile reads users' files of places.
package geofile

import (
	"context"
	"io"
	"iter"
	"path/filepath"
	"strings"

	"github.com/nearbydb/nearby/internal/geo"
	"github.com/nearbydb/nearby/internal/model"
)

// DefaultMaxBytes is the usual limit on a file's unpacked size.
const DefaultMaxBytes = 8 << 30

// Options say how to read a file.
type Options struct {
	CRS      geo.CRS
	MaxBytes int64 // of the file, unpacked

	// HasParent says that the collection has a parent, which makes a column of that name more than a field.
	HasParent bool
	// Related says that it has a parent or is one, and so its items need no positions.
	Related bool
}

// File is a CSV file, gzipped or not, whose columns are understood. It streams its rows from the source on each use.
type File struct {
	source  io.ReadSeeker
	options Options
	layout  *layout
	// Rows is the number of rows below the header.
	Rows int
}

// Open reads through source once, to check each row and to learn the type of each column.
func Open(ctx context.Context, source io.ReadSeeker, options Options) (*File, error) {
	f := &File{source: source, options: options}
	for row, err := range readRows(source, options.MaxBytes) {
		switch {
		case err != nil:
		case ctx.Err() != nil:
			err = ctx.Err()
		case f.layout == nil:
			f.layout, err = newLayout(row.cells, options)
		default:
			f.Rows++
			err = f.layout.survey(row.cells)
		}
		if err != nil {
			return nil, row.blame(err)
		}
	}
	if f.layout == nil {
		return nil, model.Invalid.Errorf("file", "it is empty: the first line must name the columns, such as id,name,lon,lat")
	}
	return f, nil
}

// Unplaced returns the number of rows that give no position.
func (f *File) Unplaced() int { return f.layout.unplaced }

// Patches yields a patch for each row. An empty cell supplies nothing.
func (f *File) Patches() iter.Seq2[model.Patch, error] {
	return func(yield func(model.Patch, error) bool) {
		ids, pastHeader := madeUpIDs{}, false
		for row, err := range readRows(f.source, f.options.MaxBytes) {
			var p model.Patch
			if err == nil && !pastHeader {
				pastHeader = true
				continue
			}
			if err == nil {
				if p, err = f.layout.patch(row.cells, f.options.CRS); p.ID == "" {
					p.ID = ids.next(&p)
				}
			}
			if p.Line = row.line; !yield(p, row.blame(err)) || err != nil {
				return
			}
		}
	}
}

// CollectionName returns the name of the collection that a file fills by default: shops.csv.gz fills shops.
func CollectionName(path string) string {
	name := filepath.Base(path)
	if extension := filepath.Ext(name); strings.EqualFold(extension, ".gz") {
		name = strings.TrimSuffix(name, extension)
	}
	return strings.TrimSuffix(name, filepath.Ext(name))
}
