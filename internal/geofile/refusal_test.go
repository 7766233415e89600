package geofile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nearbydb/nearby/internal/model"
)

// checkRefusal fails unless opening content gives an error of that cause, whose text starts as wanted.
func checkRefusal(t *testing.T, content string, options Options, cause model.Cause, want string) {
	t.Helper()
	if _, err := Open(t.Context(), strings.NewReader(content), options); !cause.Has(err) || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got  %v\nwant %s, of cause %d", err, want, cause)
	}
}

func TestOpenRefuses(t *testing.T) {
	packed := zipped(t, "lon,lat\n1,2\n")
	for _, c := range []struct{ name, content, want string }{
		{"an empty file", "\n\n", "it is empty: the first line must name the columns"},
		{"a header without coordinates", "lon;lat\n1;2", "line 1: the header must name the coordinates"},
		{"two columns for one role", "lon,lat,Longitude", `line 1: the columns "lon" and "Longitude" both give the lon: rename one`},
		{"two columns of one name", "lon,lat,a,a", `line 1: two columns are named "a": rename one`},
		{"a value with no header", "lon,lat,\n1,2,x", "line 2: column 3 has a value but no name in the header"},
		{"a short row", "lon,lat\n1,2\n3", "line 3: the row has 1 cells and the header has 2"},
		{"a long row", "name,lon,lat\nTea, Cake,1,2", "line 2: the row has 4 cells and the header has 3: a cell that holds a comma needs quotes"},
		{"an empty id", "ID,lon,lat\n,1,2", "line 2: ID: must not be empty"},
		{"a missing coordinate", "lon,lat\n1,", `line 2: lat: "" is not a number`},
		{"a decimal comma", "lng,lat\n\"1,5\",2", `line 2: lng: "1,5" is not a number: write degrees with a decimal point`},
		{"swapped coordinates", "lon,lat\n37.78,-122.28", "line 2: lat: -122.28 is not a latitude"},
		{"a row by its line, past blank and broken lines", "name,lon,lat\n\n\"a\nb\",1,2\nc,181,2", "line 5: lon: 181 is not a longitude"},
		{"a quote that is never closed", "name,lon,lat\n\"a,1,2\nb,1,2\n", `line 2: extraneous or missing " in quoted-field: put the whole cell in quotes`},
		{"a header in GBK", "\xc3\xfb\xb3\xc6,\xbe\xad\xb6\xc8,\xce\xb3\xb6\xc8", "line 1: the text is not UTF-8"},
		{"Latin-1 after a byte order mark", "\ufeffname,lon,lat\nCaf\xe9,1,2", "line 2: the text is not UTF-8"},
		{"gzip cut in its header", packed[:5], "it is damaged or cut short"},
		{"gzip cut in its checksum", packed[:len(packed)-6], "it is damaged or cut short"},
	} {
		t.Run(c.name, func(t *testing.T) { checkRefusal(t, c.content, usual, model.Invalid, "file: "+c.want) })
	}
}

func TestTheLimitOnAFileCountsUnpackedBytes(t *testing.T) {
	plain := "lon,lat\n" + strings.Repeat("1,2\n", 248)
	for name, content := range map[string]string{"plain": plain, "gzipped": zipped(t, plain)} {
		t.Run(name, func(t *testing.T) {
			if got := read(t, content, Options{MaxBytes: 1000}); len(got) != 248 {
				t.Errorf("at the limit: read %d rows, want 248", len(got))
			}
			checkRefusal(t, content, Options{MaxBytes: 999}, model.TooLarge,
				"file: line 1: the file is larger than the limit of 999 bytes, unpacked: raise it with --max-import")
		})
	}
}

func TestTheLimitOnARowCountsEachRowAlone(t *testing.T) {
	rows := strings.Repeat(strings.Repeat("x", 200<<10)+",1,2\n", 8)
	if got := read(t, "name,lon,lat\n"+rows, usual); len(got) != 8 {
		t.Errorf("read %d large rows, want 8", len(got))
	}
	checkRefusal(t, "name,lon,lat\na,1,2\n\""+rows, usual, model.TooLarge,
		"file: line 3: the row runs far past the limit of 256 KB on an item: look for a quote that is never closed")
}

func TestAFileHasAtMost256Fields(t *testing.T) {
	var names strings.Builder
	for i := range 256 {
		fmt.Fprintf(&names, "f%d,", i)
	}
	if got := read(t, names.String()+"lon,lat,\n"+strings.Repeat("1,", 258), usual); len(got[0].Fields) != 256 {
		t.Errorf("at the limit: read %d fields", len(got[0].Fields))
	}
	checkRefusal(t, names.String()+"lon,lat,extra", usual, model.Invalid, "file: line 1: the columns are more than the limit of 256 fields on one item")
}
