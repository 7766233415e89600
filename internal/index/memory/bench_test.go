package memory

import (
	"sync"
	"testing"

	"github.com/nearbydb/nearby/bench/metro"
)

var (
	city   = metro.New(1)
	places = sync.OnceValue(func() []metro.Place { return city.Places(1_000_000) })
)

func filled(tb testing.TB, places []metro.Place) *Index {
	tb.Helper()
	x := New()
	if err := metro.Load(tb.Context(), x, places); err != nil {
		tb.Fatal(err)
	}
	return x
}

var questions = []struct {
	name string
	metro.Question
}{{"dense", metro.Dense}, {"filtered", metro.Filtered}, {"rare", metro.Rare}, {"ranked", metro.Ranked}, {"blended", metro.Blend}}

func BenchmarkLoad(b *testing.B) {
	all := places()
	for b.Loop() {
		filled(b, all)
	}
}

func BenchmarkSearch(b *testing.B) {
	x := filled(b, places())
	for _, q := range questions {
		b.Run(q.name, func(b *testing.B) {
			search, err := q.Searcher(x)
			b.ReportAllocs()
			for random := city.Random(2); err == nil && b.Loop(); {
				err = search(b.Context(), city.Point(random))
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}

func BenchmarkWrite(b *testing.B) {
	all := places()
	for b.Loop() {
		if err := metro.Write(b.Context(), New(), all); err != nil {
			b.Fatal(err)
		}
	}
}
