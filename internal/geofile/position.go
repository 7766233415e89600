package geofile

import (
	"cmp"
	"math"
	"strings"

	"github.com/nearbydb/nearby/internal/geo"
	"github.com/nearbydb/nearby/internal/model"
)

// place is a row's position, as far as it has one.
type place struct {
	at       model.Optional[geo.LonLat]
	alt      model.Optional[geo.Meters]
	notation notation
	// misread says that its error is likely to be that of the whole file, whose other rows would then land in the wrong place.
	misread bool
}

// pairText returns a cell that may hold both coordinates. A JSON object or array stays as it is.
func (l *Layout) pairText(cells []string, place int) string {
	if place >= len(cells) {
		return ""
	} else if text, err := unquote(cells[place]); l.columns[place].Typed && err == nil {
		return strings.TrimSpace(text)
	}
	return strings.TrimSpace(cells[place])
}

func (l *Layout) place(cells []string) (p place, err error) {
	var lon, lat angle
	if r := l.pairRole(); r != "" {
		cell := l.pairText(cells, l.places[r])
		if cell == "" || strings.EqualFold(cell, "POINT EMPTY") {
			return p, l.unplaced(r)
		}
		both, err := parsePair(cell)
		if err == nil && r == pointRole && !both.ordered {
			return p, errUnordered(l.header(r))
		} else if err != nil {
			return p, model.InField(l.header(r), err)
		}
		if lon, lat, p.alt = both.first, both.second, both.alt; r == latLonRole && lon.axis == "" {
			lon, lat = lat, lon
		}
	} else {
		lonText, lonErr := l.raw(cells, lonRole)
		latText, latErr := l.raw(cells, latRole)
		if err = cmp.Or(lonErr, latErr); err == nil && !filled(lonText) && !filled(latText) {
			return p, l.unplaced(lonRole)
		}
		lon, lonErr = parseAngle(lonText)
		lat, latErr = parseAngle(latText)
		if err = cmp.Or(err, model.InField(l.header(lonRole), lonErr), model.InField(l.header(latRole), latErr)); err != nil {
			return p, err
		}
	}
	p.at, p.notation = model.Some(geo.LonLat{Lon: lon.degrees, Lat: lat.degrees}), max(lon.notation, lat.notation)
	p.misread, err = l.check(lon, lat)
	return p, err
}

func (l *Layout) unplaced(r role) error {
	if l.placeless || !l.located() {
		return nil
	}
	return model.Invalid.Errorf(l.header(r), "is empty, and the row needs a position")
}

// check returns an error unless the angles are a position, and whether that looks like a misreading.
func (l *Layout) check(lon, lat angle) (misread bool, _ error) {
	const beyondDegrees = 1000
	lonErr, latErr := geo.CheckLon(lon.degrees), geo.CheckLat(lat.degrees)
	lonFrom, latFrom := cmp.Or(l.pairRole(), lonRole), cmp.Or(l.pairRole(), latRole)
	switch {
	case math.Abs(lon.degrees) > beyondDegrees && math.Abs(lat.degrees) > beyondDegrees:
		return true, model.Invalid.Errorf("", "%.1f and %.1f are not degrees, and look like projected metres: convert the file to WGS84, as with "+
			"ogr2ogr -t_srs EPSG:4326, or name columns of degrees with --column lon=HEADER --column lat=HEADER", lon.degrees, lat.degrees)
	case lon.axis == latRole || lat.axis == lonRole:
		return true, model.Invalid.Errorf(l.header(latFrom), "by their hemispheres, the coordinates look swapped: if they are, add %s", l.swap())
	case latErr != nil && geo.CheckLon(lat.degrees) == nil && geo.CheckLat(lon.degrees) == nil:
		return true, model.Invalid.Errorf(l.header(latFrom), "%v is not a latitude, and the coordinates look swapped: if they are, add %s", lat.degrees, l.swap())
	}
	return false, cmp.Or(model.InField(l.header(lonFrom), lonErr), model.InField(l.header(latFrom), latErr))
}

// swap returns the flags that read the coordinates the other way round.
func (l *Layout) swap() string {
	flag := func(r, now role) string { return "--column " + string(r) + `="` + l.header(now) + `"` }
	switch r := l.pairRole(); r {
	case "":
		return flag(lonRole, latRole) + " " + flag(latRole, lonRole)
	case latLonRole:
		return flag(lonLatRole, r)
	default:
		return flag(latLonRole, r)
	}
}
