package httpapi

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/nearbydb/nearby/internal/geo"
	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/query"
)

// param describes a parameter of a route.
type param struct {
	name     string
	kind     paramKind
	doc      string
	required bool
}

// paramKind is a parameter's type in JSON. In a URL, all are text.
type paramKind string

const (
	textParam    paramKind = "string"
	numberParam  paramKind = "number"
	integerParam paramKind = "integer"
	flagParam    paramKind = "boolean"
	listParam    paramKind = "array" // text that may be repeated
	objectParam  paramKind = "object"
)

const maxParams = 1000

// params holds the parameters of a call, from its URL or its JSON body. It keeps the first
// error that reading one meets, so that a handler can read them all and check once.
type params struct {
	known []param
	given []given
	err   error
}

type given struct{ name, value string }

func (p *params) fail(name string, err error) {
	if p.err == nil {
		p.err = model.InField(name, err)
	}
}

func (p *params) readQuery(known []param, query string) {
	p.known = known
	for pair := range strings.SplitSeq(query, "&") {
		if pair == "" || p.err != nil {
			continue
		}
		name, escaped, _ := strings.Cut(pair, "=")
		value, err := url.QueryUnescape(escaped)
		if err != nil || !utf8.ValidString(value) {
			p.fail(name, model.Invalid.Errorf("", "is not percent-encoded UTF-8 text: write %% as %%25"))
		}
		p.add(name, value)
	}
}

// String writes the parameters for people to read. The values are not escaped, and a long one is cut short.
func (p *params) String() string {
	pairs := make([]string, len(p.given))
	for i, g := range p.given {
		if pairs[i] = fmt.Sprintf("%s=%.300s", g.name, g.value); len(pairs[i]) <= len(g.name)+len(g.value) {
			pairs[i] += "…"
		}
	}
	return strings.Join(pairs, "&")
}

// kind returns the kind of a parameter, or fails if the route has none of that name.
func (p *params) kind(name string) paramKind {
	for i := range p.known {
		if p.known[i].name == name {
			return p.known[i].kind
		}
	}
	names := []string{"none"}
	for i, known := range p.known {
		names = append(names[:i], known.name)
	}
	p.fail(fmt.Sprintf("%.80s", name), model.Invalid.Errorf("", "there is no such parameter: this route takes %s", strings.Join(names, ", ")))
	return ""
}

func (p *params) add(name, value string) {
	switch {
	case p.kind(name) != listParam && p.lookup(name).Set:
		p.fail(name, model.Invalid.Errorf("", "is given twice, and takes only one value"))
	case len(p.given) == maxParams:
		p.fail(name, model.Invalid.Errorf("", "there are more than the limit of %d parameters", maxParams))
	default:
		p.given = append(p.given, given{name, value})
	}
}

// readObject adds the members of a JSON object. Null is as good as absent.
func (p *params) readObject(d *decoder) {
	for name := range d.members() {
		switch kind := p.kind(name); {
		case p.err != nil:
		case d.null():
		case kind == objectParam:
			p.add(name, string(d.raw()))
		case d.PeekKind() != '[':
			p.add(name, d.scalar())
		case kind == listParam:
			for range d.elements(maxParams) {
				p.add(name, d.scalar())
			}
		case name == "bbox" || name == "sort" || name == "facets":
			var parts []string
			for range d.elements(maxParams) {
				parts = append(parts, d.scalar())
			}
			p.add(name, strings.Join(parts, ","))
		default:
			d.fail("takes one value, not an array")
		}
		if d.err == nil {
			d.err = p.err
		}
	}
}

func (p *params) lookup(name string) model.Optional[string] {
	for i := range p.given {
		if p.given[i].name == name {
			return model.Some(p.given[i].value)
		}
	}
	return model.Optional[string]{}
}

func (p *params) text(name string) string { return p.lookup(name).Value }

func (p *params) list(name string) (values []string) {
	for _, g := range p.given {
		if g.name == name {
			values = append(values, g.value)
		}
	}
	return values
}

// parsed returns a parameter as parse reads it.
func parsed[T any](p *params, name string, parse func(string) (T, error)) (result model.Optional[T]) {
	if text := p.lookup(name); text.Set {
		value, err := parse(text.Value)
		result = model.Optional[T]{Value: value, Set: err == nil}
		p.fail(name, err)
	}
	return result
}

func parseNumber(s string) (float64, error) {
	n, ok := model.ParseNumber(strings.TrimSpace(s))
	if !ok {
		return 0, fmt.Errorf("%.40q is not a number", s)
	}
	return n, nil
}

func parseInt(s string) (int, error) {
	n, err := strconv.Atoi(s)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a whole number of a usable size", s)
	}
	return n, nil
}

func parseFlag(s string) (bool, error) {
	value, err := strconv.ParseBool(s)
	if err != nil {
		return false, fmt.Errorf("%.40q is neither true nor false", s)
	}
	return value, nil
}

func parseAltitude(s string) (geo.Meters, error) {
	n, err := parseNumber(strings.TrimSuffix(s, "m"))
	if err != nil {
		return 0, err
	}
	return geo.Meters(n), model.CheckAltitude("", geo.Meters(n))
}

func parseName(s string) (string, error) { return s, model.CheckName("", s) }

// parseTime reads RFC 3339, of which the UTC form must be RFC 3339 too.
func parseTime(s string) (model.Instant, error) {
	t, err := time.Parse(time.RFC3339, strings.Replace(s, " ", "+", 1)) // A URL turns a + into a space.
	if year := t.UTC().Year(); err != nil || year < 0 || year > 9999 {
		return 0, fmt.Errorf("%.40q is not a time: write it as 2026-03-01T09:30:00Z or 2026-03-01T17:30:00+08:00", s)
	}
	return model.InstantOf(t), nil
}

// parseSpan reads a duration that is kept to the millisecond.
func parseSpan(s string) (time.Duration, error) {
	d, err := model.ParseDuration(s)
	if err == nil && d != 0 && d < time.Millisecond {
		err = fmt.Errorf("%.40q is less than a millisecond", s)
	}
	return d.Truncate(time.Millisecond), err
}

// spanOrNone writes a duration, or nothing for zero.
func spanOrNone(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return model.FormatDuration(d)
}

var onlyCRS = []param{crsParam}

var crsParam = param{name: "crs", kind: textParam, doc: "The system of all coordinates, in and out: wgs84 (the default), gcj02 or bd09."}

func (p *params) crs() geo.CRS { return parsed(p, "crs", geo.ParseCRS).Value }

// position reads a pair of coordinates, which must come together, and converts it to WGS84.
func (p *params) position(lonName, latName string) model.Optional[geo.LonLat] {
	lon, lat := parsed(p, lonName, parseNumber), parsed(p, latName, parseNumber)
	p.fail(lonName, geo.CheckLon(lon.Value))
	p.fail(latName, geo.CheckLat(lat.Value))
	if lon.Set != lat.Set {
		if lat.Set {
			lonName, latName = latName, lonName
		}
		p.fail(latName, fmt.Errorf("is missing: it must come with %s", lonName))
	}
	if !lon.Set || p.err != nil {
		return model.Optional[geo.LonLat]{}
	}
	return model.Some(p.crs().ToWGS84(geo.LonLat{Lon: lon.Value, Lat: lat.Value}))
}

var centreParams = []param{
	{name: "lon", kind: numberParam, doc: "With lat, adds the distance from there."},
	{name: "lat", kind: numberParam},
	{name: "alt", kind: numberParam, doc: "With it, the distance counts height too."},
	modelParam,
}

// centre reads centreParams. It returns nil if they give none.
func (p *params) centre() *query.Centre {
	at, alt, earth := p.position("lon", "lat"), parsed(p, "alt", parseAltitude), parsed(p, "model", geo.ParseModel)
	if !at.Set {
		return nil
	}
	centre := &query.Centre{Ruler: geo.NewRuler(at.Value.Point(), earth.Value)}
	if alt.Set {
		centre.Ruler = centre.AtHeight(alt.Value)
	}
	return centre
}

// canonical packs the parameters, but for one, so that their order does not matter.
func (p *params) canonical(except string) (packed []byte) {
	byName := func(a, b given) int { return strings.Compare(a.name, b.name) }
	for _, g := range slices.SortedStableFunc(slices.Values(p.given), byName) {
		if g.name != except {
			packed = model.AppendString(model.AppendString(packed, g.name), g.value)
		}
	}
	return packed
}
