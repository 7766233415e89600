package httpapi

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nearbydb/nearby/internal/geo"
	"github.com/nearbydb/nearby/internal/model"
)

// areas reads bbox and within.
func (p *params) areas() (areas []geo.Area) {
	if bbox := parsed(p, "bbox", parseBBox); bbox.Set {
		areas = append(areas, p.crs().Drawn(bbox.Value))
	}
	if text := p.lookup("within"); text.Set && p.err == nil {
		polygon, err := parsePolygon(text.Value)
		areas, p.err = append(areas, p.crs().Drawn(polygon)), err
	}
	return areas
}

func parseBBox(s string) (geo.BBox, error) {
	parts := strings.SplitN(s, ",", 5)
	if len(parts) != 4 {
		return geo.BBox{}, errors.New("give four numbers: west,south,east,north")
	}
	var corners [2]geo.LonLat
	for i := range corners {
		lon, lonErr := parseNumber(parts[2*i])
		lat, latErr := parseNumber(parts[2*i+1])
		for _, err := range []error{lonErr, latErr, geo.CheckLon(lon), geo.CheckLat(lat)} {
			if err != nil {
				return geo.BBox{}, fmt.Errorf("%w (the order is west,south,east,north)", err)
			}
		}
		corners[i] = geo.LonLat{Lon: lon, Lat: lat}
	}
	return geo.NewBBox(corners[0].Point(), corners[1].Point())
}

// parsePolygon reads a GeoJSON Polygon or MultiPolygon, or a Feature that has one.
func parsePolygon(text string) (*geo.Polygon, error) {
	parts, err := parseParts(text)
	if err != nil {
		return nil, err
	}
	polygon, err := geo.NewPolygon(parts...)
	return polygon, model.InField("within", err)
}

// parseParts is parsePolygon, without checking that the rings make one.
func parseParts(text string) ([][]geo.Ring, error) {
	d := geometryDecoder{parts: [][]geo.Ring{}}
	d.Decoder, d.path = jsontext.NewDecoder(strings.NewReader(text)), []step{{"within", -1}}
	d.geometry()
	return d.parts, d.finish()
}

type geometryDecoder struct {
	decoder
	parts    [][]geo.Ring
	vertices int
}

func (d *geometryDecoder) geometry() {
	var kind string
	var coordinates jsontext.Value // They may come before the type that says how to read them.
	for name := range d.members() {
		switch {
		case name == "type":
			kind = d.text()
		case name == "coordinates":
			coordinates = d.raw()
		case name == "geometry" && len(d.path) == 2:
			d.geometry()
		default:
			d.raw() // GeoJSON allows other members.
		}
	}
	if kind == "Feature" && coordinates == nil {
		return
	}
	if kind != "Polygon" && kind != "MultiPolygon" {
		d.failMember("type", fmt.Errorf("%.40q is not an area: give a GeoJSON Polygon or MultiPolygon", kind))
	}
	outer := d.Decoder
	d.Decoder, d.path = jsontext.NewDecoder(strings.NewReader(string(coordinates))), append(d.path, step{"coordinates", -1})
	if kind == "Polygon" {
		d.polygon()
	} else {
		for range d.elements(geo.MaxVertices) {
			d.polygon()
		}
	}
	d.Decoder, d.path = outer, d.path[:len(d.path)-1]
}

func (d *geometryDecoder) polygon() {
	var rings []geo.Ring
	for range d.elements(geo.MaxVertices) {
		var ring geo.Ring
		for range d.elements(geo.MaxVertices + 1) {
			ring = append(ring, d.position())
		}
		rings = append(rings, ring)
		if len(ring) == 0 {
			d.fail("a ring needs at least three corners")
		}
	}
	d.parts = append(d.parts, rings)
}

func (d *geometryDecoder) position() geo.LonLat {
	if d.vertices++; d.vertices > geo.MaxVertices {
		d.fail("there are more than the limit of %d vertices: simplify the polygon", geo.MaxVertices)
	}
	var numbers [4]float64
	count := 0
	for i := range d.elements(len(numbers)) {
		numbers[i], count = d.number(), i+1
	}
	if count < 2 {
		d.fail("a position is [lon, lat]")
	}
	return geo.LonLat{Lon: numbers[0], Lat: numbers[1]}
}
