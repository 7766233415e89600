package geofile

import (
	"bufio"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nearbydb/nearby/internal/model"
)

// maxRowBytes is far above any row that could be an item. It keeps an unclosed quote from filling memory.
const maxRowBytes = 4 * model.MaxItemBytes

// row is one record of a file. Its cells are valid until the next row.
type row struct {
	line  int
	cells []string
}

// blame names the row in err, if that is an error in the input.
func (r row) blame(err error) error {
	e, ok := errors.AsType[*model.Error](err)
	if !ok || r.line == 0 {
		return err
	}
	return e.Cause.Errorf("file", "line %d: %v", r.line, e)
}

// readRows yields the rows of source that are not blank, from its start.
func readRows(source io.ReadSeeker, maxBytes int64) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		unpacked, err := unpack(source)
		if err != nil {
			yield(row{}, err)
			return
		}
		input := &meter{source: unpacked, left: maxBytes, limit: maxBytes}
		reader := csv.NewReader(transform.NewReader(input, unicode.BOMOverride(transform.Nop)))
		reader.ReuseRecord, reader.FieldsPerRecord = true, -1
		for last := 0; ; {
			input.inRow = 0
			cells, err := reader.Read()
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				yield(explain(err, last+1))
				return
			}
			last, _ = reader.FieldPos(0)
			if slices.ContainsFunc(cells, func(cell string) bool { return !utf8.ValidString(cell) }) {
				err = model.Invalid.Errorf("", "the text is not UTF-8: save the file as CSV in UTF-8")
			}
			blank := !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
			if !blank && !yield(row{last, cells}, err) {
				return
			}
		}
	}
}

// explain turns an error in reading the row at or after a line into one for the user.
func explain(err error, line int) (row, error) {
	if parse, ok := errors.AsType[*csv.ParseError](err); ok {
		return row{line: parse.StartLine}, model.Invalid.Errorf("", `%v: put the whole cell in quotes, and write a quote within it as ""`, parse.Err)
	}
	if _, ok := errors.AsType[*model.Error](err); ok {
		return row{line: line}, err
	}
	return row{}, model.Invalid.Errorf("file", "it is damaged or cut short: %v", err)
}

func unpack(source io.ReadSeeker) (io.Reader, error) {
	if _, err := source.Seek(0, io.SeekStart); err != nil {
		return nil, fmt.Errorf("rewind the file: %w", err)
	}
	buffered := bufio.NewReaderSize(source, 64<<10)
	if magic, _ := buffered.Peek(2); string(magic) != "\x1f\x8b" {
		return buffered, nil
	}
	unzipped, err := gzip.NewReader(buffered)
	if err != nil {
		_, err = explain(err, 0)
	}
	return unzipped, err
}

// meter enforces the limits on the size of a file and of a row.
type meter struct {
	source      io.Reader
	left, limit int64
	inRow       int
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.source.Read(p)
	m.left, m.inRow = m.left-int64(n), m.inRow+n
	switch {
	case m.left < 0:
		return 0, TooLarge(m.limit)
	case m.inRow > maxRowBytes:
		return 0, model.TooLarge.Errorf("", "the row runs far past the limit of 256 KB on an item: look for a quote that is never closed")
	}
	return n, err
}

// TooLarge is the error for a file that is past the limit on size.
func TooLarge(limit int64) error {
	return model.TooLarge.Errorf("", "the file is larger than the limit of %d bytes, unpacked: raise it with --max-import", limit)
}
