package geo

import "fmt"

// Share says how much of a set meets a condition.
type Share uint8

// Some is always a safe answer. The order makes min an "and", and max an "or".
const (
	None Share = iota
	Some
	All
)

// Area is a region of the globe, edge included.
type Area interface {
	Contains(p Point) bool
	// Covers says how much of box lies in the area.
	Covers(box Box) Share
	// Size returns the longer side of the area's bounding rectangle, in degrees.
	Size() float64
	// Cost says about how slow Contains can be. That of a rectangle is 1.
	Cost() int
}

// rect is a rectangle in units on a plane where longitude runs on past ±180.
type rect struct{ west, south, east, north int64 }

// turns are the shifts that bring a longitude onto each of its copies on that plane.
var turns = [...]int64{0, fullTurn, -fullTurn}

func rectOf(b Box, shift int64) rect {
	return rect{int64(b.Min.Lon) + shift, int64(b.Min.Lat), int64(b.Max.Lon) + shift, int64(b.Max.Lat)}
}

func (r rect) meets(o rect) bool {
	return r.west <= o.east && o.west <= r.east && r.south <= o.north && o.south <= r.north
}

func (r rect) union(o rect) rect {
	return rect{min(r.west, o.west), min(r.south, o.south), max(r.east, o.east), max(r.north, o.north)}
}

func (r rect) size() float64 { return float64(max(r.east-r.west, r.north-r.south)) / UnitsPerDegree }

// BBox is the area between two meridians and two parallels.
type BBox struct{ rect rect }

// Everywhere is the whole globe.
var Everywhere = BBox{rectOf(World, 0)}

// NewBBox returns the area between two corners. If the western one lies
// east of the eastern one, the area crosses longitude 180.
func NewBBox(southWest, northEast Point) (BBox, error) {
	r := rectOf(Box{southWest, northEast}, 0)
	if r.south > r.north {
		return BBox{}, fmt.Errorf("south (%v) is above north (%v): the order is west,south,east,north",
			southWest.Degrees().Lat, northEast.Degrees().Lat)
	}
	if r.west > r.east {
		r.east += fullTurn
	}
	return BBox{r}, nil
}

// Contains implements Area.
func (b BBox) Contains(p Point) bool { return b.Covers(Box{p, p}) != None }

// Covers implements Area.
func (b BBox) Covers(box Box) Share {
	share := None
	for _, shift := range turns {
		if r := rectOf(box, shift); b.rect.meets(r) {
			if b.rect.union(r) == b.rect {
				return All
			}
			share = Some
		}
	}
	return share
}

// Size implements Area.
func (b BBox) Size() float64 { return b.rect.size() }

// Cost implements Area.
func (BBox) Cost() int { return 1 }
