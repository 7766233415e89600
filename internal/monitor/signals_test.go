package monitor

import (
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestSignalsComeFromTheDifferencesOfSamples(t *testing.T) {
	start, none := time.Now(), math.NaN()
	_, got := seriesOf([]sample{
		{at: start, items: 7, bytes: 50e6},
		{at: start.Add(5 * time.Second), searches: 4, seconds: 0.5, results: 80, positions: 100, items: 9, bytes: 80e6},
		{at: start.Add(10 * time.Second), searches: 4, seconds: 0.5, results: 80, positions: 100, items: none, bytes: 40e6},
	}, Thresholds{Items: 8})
	want := []Series{
		{SearchTime, 10, []float64{none, 125, none}}, {Items, 8, []float64{7, 9, none}}, {Positions, 5000, []float64{none, 20, 0}},
		{ResultSize, 100, []float64{none, 20, none}}, {MemoryGrowth, 100, []float64{0, 30, -10}},
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs()); diff != "" {
		t.Error(diff)
	}
}
