package server_test

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/nearbydb/nearby/client"
	"github.com/nearbydb/nearby/internal/server"
)

// fuzzed returns a server that lasts through a fuzzing, as a node of each test. Whatever that sends, the collection c has items.
func fuzzed(tb testing.TB) func(*testing.T) *node {
	s, err := server.Start(tb.Context(), server.Config{DataDir: tb.TempDir(), HTTPAddr: "127.0.0.1:0", RESPAddr: "127.0.0.1:0", Log: slog.Default()})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = s.Close() })
	if err := s.Load(tb.Context()); err != nil {
		tb.Fatal(err)
	}
	return func(t *testing.T) *node {
		n := &node{t: t, server: s, client: client.New(s.URL(), "")}
		n.put("/v1/collections/c/items/1", `{"lon":1,"lat":1,"name":"医院 a","tags":["t"],"fields":{"n":1,"s":"x"}}`)
		return n
	}
}

const triangle = `{"type":"Polygon","coordinates":[[[0,0],[2,0],[2,2],[0,0]]]}`

// httpSeeds have paths under /v1/. Some need those before them.
var httpSeeds = []struct{ method, path, query, body string }{
	{"GET", "search", "in=c&lon=1&lat=1&alt=3&radius=3km&model=ellipsoid&crs=gcj02&q=yiyuan a&sort=-n,distance&facets=tag,s&count=true&max_age=1s", ""},
	{"GET", "grid", "in=c&bbox=0,0,2,2&cell=5km&filter=n>0", ""},
	{"POST", "search", "", `{"in":["c"],"from":"1","within":` + triangle + `,"rank":"n-2*km","limit":5}`},
	{"GET", "distance", "from_lon=0&from_lat=0&to_lon=180&to_lat=0.5&model=ellipsoid&to_alt=5&crs=bd09", ""},
	{"POST", "collections/d/items", "", `{"items":[{"id":"1","lon":1,"lat":2,"alt":3,"tags":["a"],"fields":{"a":1,"b":null},"data":[{}]}]}`},
	{"PATCH", "collections/c/items/1", "", `{"name":null,"fields":{"n":true},"data":{"a":null}}`},
	{"PUT", "collections/fleet", "", `{"kind":"live","expire_after":"1h","history":"1d","history_min_move":"5m","dispatch":{"mode":"batch","window":"2s","capacity":2}}`},
	{"POST", "collections/fleet/positions", "", `{"positions":[{"id":"1","lon":1,"lat":1,"alt":5,"at":"2026-01-01T00:00:00Z"}]}`},
	{"GET", "collections/fleet/items/1/trail", "from=2026-01-01T00:00:00Z&to=2026-01-02T00:00:00Z&limit=5", ""},
	{"PUT", "fences/1", "", `{"collection":"fleet","within":` + triangle + `,"exit_margin":"20m","dwell":"5m"}`},
	{"PUT", "jobs/1", "", `{"fleet":"fleet","pickup":{"lon":0,"lat":0},"radius":"1km","filter":"n>1","expire_after":"1m"}`},
	{"PUT", "bookings/1", "", `{"collection":"c","item":"1","user":"u","at":"2026-01-01T00:00:00Z"}`},
	{"GET", "bookings", "collection=c&from=2026-01-01T00:00:00Z&cursor=YWZ0ZXI6MTc2NzIyNTYwMDAwMCAx", ""},
	{"GET", "events", "cursor=0&type=job.done&limit=1", ""},
	{"PUT", "collections/c/items/1/reviews/u", "", `{"stars":4,"text":"a"}`},
	{"PUT", "users/u/grants", "", `{"grants":[{"collection":"c","item":"1","role":"viewer"}]}`},
	{"PUT", "collections/d/items/a%2F..", "", `{}`},
	{"POST", "keys", "", `{"role":"write","collections":["c"],"name":"a"}`},
	{"POST", "jobs/1/cancel", "", `{}`},
}

// A seed that is refused would keep the fuzzer from the parsers behind the refusal.
func TestFuzzSeedsAreAccepted(t *testing.T) {
	t.Parallel()
	n := fuzzed(t)(t)
	for _, seed := range httpSeeds {
		if r := n.send(seed.method, "/v1/"+seed.path+"?"+seed.query, seed.body); r.status >= http.StatusBadRequest {
			t.Errorf("%s %s: got %d %s", seed.method, seed.path, r.status, r.body)
		}
	}
}

// FuzzHTTP reaches the parsers of paths, parameters, If-Match and bodies. No request may be the server's fault.
func FuzzHTTP(f *testing.F) {
	for i, seed := range httpSeeds {
		f.Add(uint(i), seed.path, seed.query, seed.body, "")
	}
	f.Add(uint(5), "collections/c/items/1", "", "{}", `"1", W/"2", *`)
	start := fuzzed(f)
	f.Fuzz(func(t *testing.T, seed uint, path, query, body, ifMatch string) {
		if strings.Contains(path, "webhooks") || strings.ContainsFunc(ifMatch, unicode.IsControl) {
			t.Skip("a webhook would be called, and no client sends such a header")
		}
		path = strings.ReplaceAll((&url.URL{Path: "/v1/" + path}).EscapedPath(), "%252F", "%2F")
		query = strings.NewReplacer("%3D", "=", "%26", "&").Replace(url.QueryEscape(query))
		var headers []string
		if ifMatch != "" {
			headers = append(headers, "If-Match: "+ifMatch)
		}
		r := start(t).send(httpSeeds[seed%uint(len(httpSeeds))].method, path+"?"+query, body, headers...)
		isFile := r.status == http.StatusOK && (path == "/v1/backup" || strings.HasSuffix(path, "/export"))
		isGPX := r.header.Get("Content-Type") == "application/gpx+xml"
		if r.status >= http.StatusInternalServerError || r.body != "" && !isFile && !isGPX && !json.Valid([]byte(r.body)) {
			t.Errorf("got %d %s", r.status, r.body)
		}
	})
}

// FuzzCommand reaches the parsers of arguments. Each command must get one reply, which is not the server's fault.
func FuzzCommand(f *testing.F) {
	for _, seed := range []string{
		"GEOADD k NX CH 1 0x1p2 m", "GEOSEARCH c FROMLONLAT 1 1 BYBOX 1e3 5 km DESC COUNT 2 ANY WITHDIST WITHCOORD WITHHASH", "GEOSEARCH c FROMMEMBER 1 BYRADIUS inf m TAG t FILTER n>0",
		"GEOSEARCH c BYPOLYGON 3 0 0 2 0 2 2", "GEORADIUS c 1 1 5 mi STOREDIST s", "GEODIST c 1 1 ft", "ZRANGE c (0 +inf BYSCORE REV LIMIT 0 5 WITHSCORES", "ZRANGE s -5 9",
		`SCAN 0 MATCH [^a-c]\\**? COUNT 5 TYPE zset`, "ZSCAN c 0 MATCH *", "EXPIRE s 100 NX", "HELLO 3 SETNAME a", "COMMAND INFO geoadd", "SLOWLOG GET -1", "SELECT 1",
	} {
		f.Add(seed)
	}
	start := fuzzed(f)
	f.Fuzz(func(t *testing.T, command string) {
		args := strings.Split(command, " ")
		if name := strings.ToUpper(args[0]); slices.Contains([]string{"QUIT", "MULTI", "POST", "HOST:", "RENAME"}, name) || strings.Contains(command, "HTTP/") {
			t.Skip("it ends the connection, or changes what follows")
		}
		n := start(t)
		wire := n.dial()
		if reply := n.do(wire, args...); strings.Contains(reply.Text, "the server failed") || n.do(wire, "ECHO", "next").Text != "next" {
			t.Errorf("got %s, or more than that", reply)
		}
	})
}
