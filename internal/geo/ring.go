package geo

import (
	"errors"
	"fmt"
	"math"
)

// MaxVertices limits the size of a polygon.
const MaxVertices = 200_000

// Ring is a closed line. Its last vertex may repeat the first, and it may wind either way.
// A step of more than 180° crosses longitude 180, unless it runs between -180 and 180.
// Longitudes may also run on past that line, as far as ±360.
type Ring []LonLat

// NewPolygon builds a polygon from its parts. Each part is an outline followed by its holes.
func NewPolygon(parts ...[]Ring) (*Polygon, error) {
	vertices := 0
	for _, rings := range parts {
		if len(rings) == 0 {
			return nil, errors.New("a polygon has no rings: give it an outline")
		}
		for _, ring := range rings {
			vertices += len(ring)
		}
	}
	switch {
	case len(parts) == 0:
		return nil, errors.New("there is no polygon in the coordinates")
	case vertices > MaxVertices:
		return nil, fmt.Errorf("%d vertices are more than the limit of %d: simplify the polygon", vertices, MaxVertices)
	}

	built := make([]part, len(parts))
	for i, rings := range parts {
		var edges []edge
		middle := int64(0) // The outline is laid near longitude 0, and its holes near the outline.
		for j, ring := range rings {
			line, err := ring.unroll()
			if err != nil {
				return nil, fmt.Errorf("polygon %d, ring %d: %w", i+1, j+1, err)
			}
			if laidAt := layNear(line, middle); j == 0 {
				middle = laidAt
			}
			for k := range line[1:] {
				edges = append(edges, edge{line[k], line[k+1]})
			}
		}
		built[i] = newPart(edges)
	}
	return newPolygon(built), nil
}

// unroll returns r on the plane, closed, with no jumps at longitude 180.
func (r Ring) unroll() ([]vertex, error) {
	if len(r) < 3 || len(r) == 3 && r[0] == r[2] {
		return nil, errors.New("a ring needs at least three corners")
	}
	line := make([]vertex, 0, len(r)+1)
	var shift, previous int64
	for i := range len(r) + 1 {
		p := r[i%len(r)]
		if err := errors.Join(checkDegrees(p.Lon, 360, "longitude"), CheckLat(p.Lat)); err != nil {
			return nil, fmt.Errorf("vertex %d: %w (positions are [lon, lat])", i+1, err)
		}
		x := toUnits(p.Lon)
		if acrossTheMap := abs(x) == halfTurn && x == -previous; i > 0 && !acrossTheMap {
			shift -= wholeTurns(x - previous)
		}
		line, previous = append(line, vertex{x + shift, toUnits(p.Lat)}), x
		if abs(x+shift-line[0].x) > fullTurn {
			return nil, errors.New("the ring spans more than 360° of longitude")
		}
	}
	if shift != 0 {
		return nil, errors.New("the ring crosses longitude 180 and never crosses back: a step of more than 180° " +
			"goes the short way round, so add vertices to long edges, and close a ring around a pole along latitude ±90")
	}
	return line, nil
}

// layNear shifts line by whole turns until its middle is nearest to x, and returns that middle.
func layNear(line []vertex, x int64) int64 {
	west, east := int64(math.MaxInt64), int64(math.MinInt64)
	for _, v := range line {
		west, east = min(west, v.x), max(east, v.x)
	}
	middle := (west + east) / 2
	shift := wholeTurns(middle - x)
	for i := range line {
		line[i].x -= shift
	}
	return middle - shift
}

// wholeTurns returns the multiple of a full turn that leaves at most a half turn of x.
func wholeTurns(x int64) int64 {
	if x < 0 {
		return -wholeTurns(-x)
	}
	return (x + halfTurn - 1) / fullTurn * fullTurn
}

func abs(x int64) int64 { return max(x, -x) }
