package server

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// trimMemory returns spare memory to the system whenever a burst of work has ended, until ctx does.
// Left to itself, the runtime would keep up to twice what the index needs.
func trimMemory(ctx context.Context) {
	const quiet, leastGain = 1 << 20, 2 << 20 // bytes allocated: in a second, and since the last trim
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	var atTrim, atTick uint64
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		metrics.Read(samples)
		allocated, live := samples[0].Value.Uint64(), samples[1].Value.Uint64()
		if allocated-atTick < quiet && allocated-atTrim > max(live/8, leastGain) {
			debug.FreeOSMemory()
			atTrim = allocated
		}
		atTick = allocated
	}
}
