package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/nearbydb/nearby/bench/metro"
	"github.com/nearbydb/nearby/internal/index/memory"
)

// runInProcess times the index alone, on one core.
func (b *bench) runInProcess(ctx context.Context) error {
	workloads := slices.DeleteFunc(slices.Clone(placeWorkloads), func(w placeWorkload) bool { return !b.wants("index", w.name) })
	if len(workloads) == 0 {
		return nil
	}
	progress("the index alone")
	index := memory.New()
	if err := metro.Fill(ctx, index, b.places); err != nil {
		return err
	}
	fmt.Print("\n### The index alone\n\n| Workload | µs per search | Allocations per search |\n|---|--:|--:|\n")
	for _, w := range workloads {
		search, err := w.question.Searcher(index)
		if err != nil {
			return err
		}
		var before, after runtime.MemStats
		micros, total := make([]float64, b.Runs), 0
		runtime.GC()
		runtime.ReadMemStats(&before)
		for run := range micros {
			random, n, start := b.city.Random(uint64(100+run)), 0, time.Now()
			for ; n%1000 != 0 || time.Since(start) < b.Duration/4; n++ {
				if err := search(ctx, b.city.Point(random)); err != nil {
					return err
				}
			}
			micros[run], total = float64(time.Since(start).Microseconds())/float64(n), total+n
		}
		runtime.ReadMemStats(&after)
		slices.Sort(micros)
		fmt.Printf("| **%s** | %s | %.0f |\n", w.name, short(micros[len(micros)/2]), float64(after.Mallocs-before.Mallocs)/float64(total))
	}
	return nil
}
