package matching

import (
	"math"
	"math/rand/v2"
	"testing"
)

// outcome is how good a choice is.
type outcome struct {
	served int
	cost   float64
}

func (o outcome) beats(other outcome) bool {
	return o.served > other.served || o.served == other.served && o.cost < other.cost
}

func (o outcome) equals(other outcome) bool {
	return o.served == other.served && math.Abs(o.cost-other.cost) < 1e-6
}

// bruteForce tries every choice. taken has a bit for each seat.
func bruteForce(options [][]Option, taken uint64) (best outcome) {
	if len(options) == 0 {
		return best
	}
	best = bruteForce(options[1:], taken)
	for _, o := range options[0] {
		if taken>>o.Seat&1 == 0 {
			rest := bruteForce(options[1:], taken|1<<o.Seat)
			if with := (outcome{rest.served + 1, rest.cost + o.Cost}); with.beats(best) {
				best = with
			}
		}
	}
	return best
}

func TestSolveAgainstBruteForce(t *testing.T) {
	for seed := range uint64(20_000) {
		random := rand.New(rand.NewPCG(seed, 0))
		options, seats, density := make([][]Option, random.IntN(9)), random.IntN(9), random.Float64()*0.7
		spread := []int{1, 3, 1000}[seed%3] // The first two give many ties.
		for job := range options {
			for _, seat := range random.Perm(seats) {
				if random.Float64() < density {
					options[job] = append(options[job], Option{int32(seat), float64(random.IntN(spread)-spread/2) / 7})
				}
			}
		}
		var got outcome
		taken := map[int32]bool{}
		for job, seat := range Solve(options, seats) {
			before := got.served
			for _, o := range options[job] {
				if o.Seat == seat && !taken[seat] {
					got, taken[seat] = outcome{got.served + 1, got.cost + o.Cost}, true
				}
			}
			if seat != None && got.served == before {
				t.Fatalf("seed %d: job %d cannot have seat %d, in %v", seed, job, seat, options)
			}
		}
		if want := bruteForce(options, 0); !got.equals(want) {
			t.Fatalf("seed %d: got %+v, want %+v, for %v", seed, got, want, options)
		}
	}
}
