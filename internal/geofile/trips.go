package geofile

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nearbydb/nearby/internal/geo"
	"github.com/nearbydb/nearby/internal/model"
)

// tripRoles gives the headers that have each role, once they are in lower case and without signs. All but dropoff_time are needed.
var tripRoles = func() map[string]*regexp.Regexp {
	const (
		pickup, dropoff = `(\w*pickup|start(ed)?|origin|from)`, `(\w*dropoff|end(ed)?|dest(ination)?|to)`
		lon, lat, at    = `(lon|lng|long|longitude)`, `(lat|latitude)`, `(time|datetime|timestamp|at)`
	)
	whole := func(pattern string) *regexp.Regexp { return regexp.MustCompile("^(" + pattern + ")$") }
	return map[string]*regexp.Regexp{
		"time":       whole(`(` + pickup + `|request(ed)?|order(ed)?|created)?` + at),
		"pickup_lon": whole(pickup + lon), "pickup_lat": whole(pickup + lat),
		"dropoff_time": whole(`(` + dropoff + `|delivered|completed)` + at),
		"dropoff_lon":  whole(dropoff + lon), "dropoff_lat": whole(dropoff + lat),
	}
}()

var signs = regexp.MustCompile(`[\s_.-]`)

// Trips is what a file of past orders holds.
type Trips struct {
	Usable []model.Trip // in the order of time; their lengths are zero if the file gives none
	// Skipped counts the rows that lack a position or a time, have a position at 0, or end before they begin.
	Skipped int
}

// ReadTrips reads a file of past orders. columns gives the header of any role that goes by an unusual one.
func ReadTrips(ctx context.Context, source io.ReadSeeker, columns map[string]string) (trips Trips, _ error) {
	var l *tripLayout
	for row, err := range readRows(source, DefaultMaxBytes) {
		if err = cmp.Or(err, ctx.Err()); err == nil && l == nil {
			l, err = newTripLayout(row.cells, columns)
		} else if err == nil {
			err = trips.add(l, row.cells)
		}
		if err != nil {
			return trips, row.blame(err)
		}
	}
	slices.SortStableFunc(trips.Usable, func(a, b model.Trip) int { return cmp.Compare(a.At, b.At) })
	return trips, nil
}

type tripLayout struct {
	headers []string
	places  map[string]int
}

func newTripLayout(headers []string, columns map[string]string) (*tripLayout, error) {
	l, roles := &tripLayout{slices.Clone(headers), map[string]int{}}, slices.Sorted(maps.Keys(tripRoles))
	for role := range columns {
		if tripRoles[role] == nil {
			return nil, model.Invalid.Errorf("--column", "%.40q is not a role: use one of %s", role, strings.Join(roles, ", "))
		}
	}
	for _, role := range roles {
		var found []string
		named, given := columns[role]
		for i, header := range headers {
			if given && strings.EqualFold(strings.TrimSpace(header), named) || !given && tripRoles[role].MatchString(signs.ReplaceAllString(strings.ToLower(header), "")) {
				found, l.places[role] = append(found, header), i
			}
		}
		if len(found) > 1 {
			return nil, model.Invalid.Errorf("", "the columns %.200s could each be the %s: choose one with --column %[2]s=HEADER", fmt.Sprintf("%q", found), role)
		} else if found == nil && (given || role != "dropoff_time") {
			return nil, model.Invalid.Errorf("", "none of the columns %.400s is the %s: name it with --column %[2]s=HEADER", fmt.Sprintf("%q", headers), role)
		}
	}
	return l, nil
}

func (t *Trips) add(l *tripLayout, cells []string) (err error) {
	usable := true
	read := func(role string, parse func(string) (float64, error)) float64 {
		place := l.places[role]
		if place >= len(cells) || strings.TrimSpace(cells[place]) == "" {
			usable = false
			return 0
		}
		n, parseErr := parse(strings.TrimSpace(cells[place]))
		usable, err = usable && n != 0, cmp.Or(err, model.InField(l.headers[place], parseErr))
		return n
	}
	point := func(end string) geo.Point {
		p := geo.LonLat{Lon: read(end+"_lon", parseDegrees), Lat: read(end+"_lat", parseDegrees)}
		usable = usable && geo.CheckLon(p.Lon) == nil && geo.CheckLat(p.Lat) == nil
		return p.Point()
	}
	trip := model.Trip{At: model.Instant(read("time", parseMillis)), Pickup: point("pickup"), Dropoff: point("dropoff")}
	if _, timed := l.places["dropoff_time"]; timed {
		trip.Length = model.Instant(read("dropoff_time", parseMillis)).Since(trip.At)
		usable = usable && trip.Length > 0
	}
	if usable {
		t.Usable = append(t.Usable, trip)
	} else {
		t.Skipped++
	}
	return err
}

func parseDegrees(s string) (float64, error) {
	degrees, ok := model.ParseNumber(s)
	if !ok {
		return 0, fmt.Errorf("%.40q is not a number: write degrees with a decimal point, such as -0.1276", s)
	}
	return degrees, nil
}

func parseMillis(s string) (float64, error) {
	at, err := ParseTime(s)
	return float64(at), err
}

// ParseTime reads a date, with or without a time and a zone, or seconds since 1970. Without a zone it is in UTC.
func ParseTime(s string) (model.Instant, error) {
	const mostSeconds = 1e10
	if seconds, ok := model.ParseNumber(s); ok && 0 <= seconds && seconds < mostSeconds {
		return model.Instant(seconds * 1000), nil
	}
	for _, layout := range []string{"T15:04:05Z07:00", "T15:04:05Z07", "T15:04:05", "T15:04", ""} {
		if t, err := time.Parse("2006-1-2"+layout, dateSigns.Replace(s)); err == nil {
			return model.InstantOf(t), nil
		}
	}
	return 0, fmt.Errorf("%.40q is not a time: write it as 2026-03-01 09:30:00, or in seconds since 1970", s)
}

var dateSigns = strings.NewReplacer(" ", "T", "/", "-")
