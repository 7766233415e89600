package memory

import (
	"cmp"
	"slices"

	"github.com/nearbydb/nearby/internal/geo"
	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/query"
)

const (
	// nearestBudget is the work after which a nearestWalk gives up.
	nearestBudget = 8 * readStint
	// Up to this limit the candidates are kept in order. Past it, they are sorted now and then.
	keptSorted = 128
)

// nearestWalk is the fast path for the commonest search: the first page, nearest first. It goes depth first
// into the nearer child, and shrinks its reach as candidates arrive. It deals only in slots and floats, and
// so cannot pause. What takes long, such as thousands of ties on one spot, it leaves to orderedWalk.
type nearestWalk struct {
	*sieve
	limit  int
	radius geo.Meters // no farther item can be a hit
	bound  geo.Hav    // the reach of that radius
	found  []candidate
}

type candidate struct {
	distance geo.Meters
	entry
}

// run reports whether it found the hits of s.
func (w *nearestWalk) run(sieve *sieve, s *query.Search) bool {
	if !s.Order.IsNearestFirst() || s.Centre == nil || s.Centre.Climbs() || s.After != nil || len(sieve.loose) > 0 {
		return false
	}
	*w = nearestWalk{sieve, s.Limit, s.Centre.Radius, sieve.reach, w.found[:0]}
	for _, b := range w.starts {
		b.open &^= checkRadius
		w.visit(b, w.node(b.node))
	}
	return w.work <= nearestBudget
}

func (w *nearestWalk) visit(b branch, n *node) {
	if w.work > nearestBudget || b.open != 0 && !w.enter(&b, n) {
		return
	}
	if n.isLeaf() {
		w.scan(b, n.entries)
		return
	}
	nearID, farID := n.children[0], n.children[1]
	near, far := w.node(nearID), w.node(farID)
	nearHav, farHav := w.Centre.MinHav(near.box, w.bound), w.Centre.MinHav(far.box, w.bound)
	if farHav < nearHav {
		nearID, near, nearHav, farID, far, farHav = farID, far, farHav, nearID, near, nearHav
	}
	if nearHav <= w.bound {
		w.visit(b.to(nearID), near)
	}
	if farHav <= w.bound {
		w.visit(b.to(farID), far)
	}
}

func (w *nearestWalk) scan(b branch, entries []entry) {
	w.work += len(entries) * w.cost
	for _, e := range entries {
		h := w.Centre.Hav(e.point)
		if h > w.bound || b.open != 0 && !w.admits(b, e) {
			continue
		}
		if d := w.Centre.Surface(e.point, h); d <= w.radius {
			w.keep(candidate{d, e})
		}
	}
}

func (w *nearestWalk) keep(c candidate) {
	w.found = append(w.found, c)
	if w.limit > keptSorted {
		if len(w.found)/2 >= w.limit {
			slices.SortFunc(w.found, w.compare)
			w.trim()
		}
		return
	}
	found, i := w.found, len(w.found)-1
	for ; i > 0 && found[i-1].distance >= c.distance; i-- {
		if found[i-1].distance == c.distance && w.compare(found[i-1], c) < 0 {
			break
		}
		found[i] = found[i-1]
	}
	if found[i] = c; len(found) >= w.limit {
		w.trim()
	}
}

// trim drops the sorted candidates past the limit, and shrinks the reach to the last one.
func (w *nearestWalk) trim() {
	w.found = w.found[:w.limit]
	w.radius = w.found[w.limit-1].distance
	w.bound = w.Centre.Reach(w.radius)
}

func (w *nearestWalk) compare(a, b candidate) int {
	if a.distance != b.distance {
		return cmp.Compare(a.distance, b.distance)
	}
	return cmp.Or(
		cmp.Compare(w.records.get(a.slot).created, w.records.get(b.slot).created),
		model.CompareIDs(w.ids.arena.get(a.slot), w.ids.arena.get(b.slot)))
}

func (w *nearestWalk) appendHits(dst []query.Hit) []query.Hit {
	if w.limit > keptSorted {
		slices.SortFunc(w.found, w.compare)
	}
	found := w.found[:min(len(w.found), w.limit)]
	dst = slices.Grow(dst, len(found))
	hits := dst[len(dst):][:len(found)]
	for i, c := range found {
		w.read(&hits[i].Entry, c.slot, model.Some(c.point))
		hits[i].Collection, hits[i].Distance = w.id, c.distance
	}
	return dst[:len(dst)+len(found)]
}
