package server_test

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nearbydb/nearby/internal/store"
)

// The database in testdata was written by the last release that had format 3.
func TestAFolderOfFormat3OpensWhole(t *testing.T) {
	t.Parallel()
	n := newNode(t, backEnds["embedded"](t))
	packed, err := os.Open("testdata/format3.db.gz")
	n.check(err)
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	n.check(err)
	database, err := io.ReadAll(unpacked)
	n.check(err)
	n.check(os.WriteFile(filepath.Join(n.config.DataDir, store.FileName), database, 0o600))

	const script = `> GET /v1/search?in=clinics&q=mfyy&filter=parent = "Acme"&include=data
200 {"hits":[
  {"collection":"clinics","id":"42","name":"美肤医院","lon":121.47,"lat":31.23,"alt":12,"tags":["laser"],"fields":{"open":true,"parent":"Acme","rating":4.6},"data":{"photos":["a.jpg"]}}]}
> GET /v1/collections/riders/items/r1
200 {"id":"r1","lon":121.48,"lat":31.23,"tags":["bike"],"fields":{}}
> PUT /v1/collections/clinics/items/42/reviews/u1
> {"stars":3}
201 {"user":"u1","stars":3,"at":"2026-01-01T00:00:00Z"}
`
	if diff := cmp.Diff(script, (&player{node: startNode(t, n.deployment)}).play(script)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
