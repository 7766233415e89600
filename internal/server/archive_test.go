package server_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nearbydb/nearby/client"
)

func (n *node) archived() (lines []string) {
	paths, _ := filepath.Glob(filepath.Join(n.config.Archive, "2026-01-01", "*.ndjson.gz"))
	for _, path := range paths {
		file, err := os.Open(path)
		n.check(err)
		unzipper, err := gzip.NewReader(file)
		n.check(err)
		text, err := io.ReadAll(unzipper)
		n.check(err)
		n.check(file.Close())
		lines = slices.AppendSeq(lines, strings.Lines(string(text)))
	}
	return slices.Sorted(slices.Values(lines))
}

func TestOldTrailsAreArchivedAndThenPruned(t *testing.T) {
	onEachBackEnd(t, func(t *testing.T, n *node) {
		keep := func(history string) {
			_, err := n.client.PutCollection(t.Context(), "riders", client.Settings{Kind: "live", History: history})
			n.check(err)
		}
		keep("1h")
		n.advance(10 * time.Minute)
		riders := 5200 // A minute of theirs takes two steps.
		if testing.Short() {
			riders = 50
		}
		var want []string
		for step := range 3 {
			var reports []client.Report
			for i := range riders {
				at := epoch.Add(time.Duration(step) * 40 * time.Second)
				reports = append(reports, client.Report{ID: fmt.Sprint("r", i), Position: client.Position{Lon: 2, Lat: 1}, At: at})
				want = append(want, fmt.Sprintf(`{"collection":"riders","item":"r%d","at":%q,"lon":2,"lat":1}`+"\n", i, at.Format(time.RFC3339)))
			}
			_, err := n.client.Report(t.Context(), "riders", reports...)
			n.check(err)
		}
		_, err := n.client.Report(t.Context(), "riders", client.Report{ID: "r0"})
		n.check(err)
		n.config.Archive = t.TempDir()
		defer n.stop() // before that folder goes
		n.restart()

		n.advance(55 * time.Minute)
		eventually(t, "the old points are archived", func() bool { return len(n.archived()) >= len(want) })
		keep("1d") // This shows whatever is still stored.
		trail, err := n.client.Trail(t.Context(), "riders", "r0", time.Time{}, time.Time{})
		n.check(err)
		if len(trail.Points) != 1 || !trail.Points[0].At.Equal(epoch.Add(10*time.Minute)) {
			t.Errorf("the trail has %v", trail.Points)
		}
		slices.Sort(want)
		if !slices.Equal(n.archived(), want) {
			t.Errorf("the archive has\n%.2000s\nwant\n%.2000s", strings.Join(n.archived(), ""), strings.Join(want, ""))
		}
	})
}
