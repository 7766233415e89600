package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/nearbydb/nearby/client"
)

func TestABackupAmidWritesIsRestored(t *testing.T) {
	t.Parallel()
	const batch = 50
	server, file, dir := serve(t, t.TempDir()), filepath.Join(t.TempDir(), "backup.db"), t.TempDir()
	ctx, stop := context.WithCancel(t.Context())
	var written atomic.Int64
	var writer sync.WaitGroup
	writer.Go(func() {
		for items := make([]client.Item, batch); ctx.Err() == nil; {
			for i := range items {
				items[i] = client.Item{ID: fmt.Sprint(written.Load() + int64(i)), Position: anywhere()}
			}
			if _, err := server.Client.Merge(ctx, "shops", items...); err == nil {
				written.Add(batch)
			} else if ctx.Err() == nil {
				t.Error(err)
				return
			}
		}
	})
	defer func() { stop(); writer.Wait() }()
	await(t, "there are writes", func() bool { return written.Load() > 100*batch })
	before := int(written.Load())
	expectRun(t, true, "Saved ", "backup", file, "--url", server.Addr)
	stop()

	whole, err := os.ReadFile(file)
	check(t, err)
	folder := filepath.Join(dir, "data")
	for _, broken := range []string{"", "id,lon,lat", string(whole[:len(whole)/2])} {
		expectRun(t, false, "not a whole backup", "restore", writeFile(t, "broken.db", broken), "--data", folder)
	}
	expectRun(t, true, "Restored.", "restore", file, "--data", folder)
	expectRun(t, false, "holds a database already", "restore", file, "--data", folder)
	result, err := serve(t, dir).Client.Search(t.Context(), client.Search{In: []string{"shops"}, Count: true})
	check(t, err)
	if *result.Total < before || *result.Total%batch != 0 {
		t.Errorf("%d shops are back, of at least %d in batches of %d", *result.Total, before, batch)
	}
}
