package geo

import (
	"cmp"
	"math"
	"slices"
)

// Polygon is the union of one or more outlines, each with any holes. Its edges are straight
// in longitude and latitude. All tests are in integers, so a point on an edge is always inside.
type Polygon struct {
	parts []part
	tree  rectTree
	cost  int
}

// part is an outline and its holes.
type part struct {
	edges []edge
	tree  rectTree
}

type vertex struct{ x, y int64 }

type edge struct{ from, to vertex }

func newPolygon(parts []part) *Polygon {
	slices.SortFunc(parts, func(a, b part) int { return cmp.Compare(a.tree.bounds().west, b.tree.bounds().west) })
	bounds := make([]rect, len(parts))
	for i, part := range parts {
		bounds[i] = part.tree.bounds()
	}
	return &Polygon{parts, newRectTree(bounds), costOf(parts...)}
}

func newPart(edges []edge) part {
	bounds := make([]rect, len(edges))
	for i, e := range edges {
		bounds[i] = e.bounds()
	}
	return part{edges, newRectTree(bounds)}
}

// Contains implements Area.
func (p *Polygon) Contains(point Point) bool {
	for _, shift := range turns {
		r := rectOf(Box{point, point}, shift)
		if p.tree.find(r, func(i int) bool { return p.parts[i].contains(vertex{r.west, r.south}) }) {
			return true
		}
	}
	return false
}

// Covers implements Area.
func (p *Polygon) Covers(box Box) Share {
	share := None
	for _, shift := range turns {
		r := rectOf(box, shift)
		p.tree.find(r, func(i int) bool {
			share = max(share, p.parts[i].covers(r))
			return share == All
		})
	}
	return share
}

// Size implements Area.
func (p *Polygon) Size() float64 { return p.tree.bounds().size() }

// Cost implements Area.
func (p *Polygon) Cost() int { return p.cost }

// costOf goes by the most groups of edges that one parallel meets, since a ray may have to try them all.
func costOf(parts ...part) int {
	const groupsPerUnit = 4
	var souths, norths []int64
	for _, p := range parts {
		for _, group := range p.tree.groups() {
			souths, norths = append(souths, group.south), append(norths, group.north)
		}
	}
	slices.Sort(souths)
	slices.Sort(norths)
	most, ended := 0, 0
	for i, south := range souths {
		for norths[ended] < south {
			ended++
		}
		most = max(most, i+1-ended)
	}
	return 1 + most/groupsPerUnit
}

// contains counts the edges that a ray from v to the east crosses.
func (p *part) contains(v vertex) bool {
	inside := false
	onEdge := p.tree.find(rect{v.x, v.y, math.MaxInt64, v.y}, func(i int) bool {
		e := p.edges[i]
		if e.from.y > e.to.y {
			e.from, e.to = e.to, e.from
		}
		side := 1
		if v.x >= min(e.from.x, e.to.x) {
			side = e.side(v)
		}
		if side > 0 && v.y < e.to.y {
			inside = !inside
		}
		return side == 0
	})
	return onEdge || inside
}

func (p *part) covers(r rect) Share {
	switch {
	case p.tree.find(r, func(i int) bool { return p.edges[i].touches(r) }):
		return Some
	case p.contains(vertex{r.west, r.south}):
		return All
	}
	return None
}

func (e edge) bounds() rect {
	return rect{min(e.from.x, e.to.x), min(e.from.y, e.to.y), max(e.from.x, e.to.x), max(e.from.y, e.to.y)}
}

// side is positive if v lies left of e, and zero if on it. v must be within e's
// bounds: then neither product exceeds a full turn by a half turn, which fits in 63 bits.
func (e edge) side(v vertex) int {
	return cmp.Compare((e.to.x-e.from.x)*(v.y-e.from.y), (e.to.y-e.from.y)*(v.x-e.from.x))
}

// touches reports whether e has a point in r, given that e's bounds do.
func (e edge) touches(r rect) bool {
	b := e.bounds()
	west, south, east, north := max(r.west, b.west), max(r.south, b.south), min(r.east, b.east), min(r.north, b.north)
	sides := e.side(vertex{west, south}) + e.side(vertex{east, south}) + e.side(vertex{west, north}) + e.side(vertex{east, north})
	return sides != 4 && sides != -4
}
