package server_test

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/nearbydb/nearby/client"
	"github.com/nearbydb/nearby/internal/server"
)

// fuzzed returns a server that lasts through a fuzzing, as a node of each test. Whatever that sends, the collection c has items.
func fuzzed(f *testing.F) func(*testing.T) *node {
	s, err := server.Start(f.Context(), server.Config{DataDir: f.TempDir(), HTTPAddr: "127.0.0.1:0", RESPAddr: "127.0.0.1:0", Log: slog.Default()})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = s.Close() })
	if err := s.Load(f.Context()); err != nil {
		f.Fatal(err)
	}
	return func(t *testing.T) *node {
		n := &node{t: t, server: s, client: client.New(s.URL(), "")}
		n.put("/v1/collections/c/items/1", `{"lon":1,"lat":1,"name":"医院 a","tags":["t"],"fields":{"n":1,"s":"x"}}`)
		return n
	}
}

// FuzzHTTP reaches the parsers of parameters and bodies. No request may be the server's fault. Webhooks are left out, since they would be called.
func FuzzHTTP(f *testing.F) {
	const polygon = `{"type":"Polygon","coordinates":[[[0,0],[2,0],[2,2],[0,0]]]}`
	seeds := [][3]string{
		{"GET /v1/search", "in=c&lon=1&lat=1&alt=3&radius=3km&model=ellipsoid&crs=gcj02&q=yiyuan a&sort=-n,distance&facets=tag,s&count=true&max_age=1s", ""},
		{"GET /v1/grid", "in=c&bbox=0,0,2,2&cell=5km&filter=n>0", ""},
		{"POST /v1/search", "", `{"in":["c"],"from":"1","within":` + polygon + `,"rank":"n-2*km","limit":5}`},
		{"GET /v1/distance", "from_lon=0&from_lat=0&to_lon=180&to_lat=0.5&model=ellipsoid&to_alt=5&crs=bd09", ""},
		{"POST /v1/collections/d/items", "", `{"items":[{"id":"1","lon":1,"lat":2,"alt":3,"tags":["a"],"fields":{"a":1,"b":null},"data":[{}]}]}`},
		{"PATCH /v1/collections/c/items/1", "", `{"name":null,"fields":{"n":true},"data":{"a":null}}`},
		{"PUT /v1/collections/fleet", "", `{"kind":"live","expire_after":"1h","history":"1d","history_min_move":"5m","dispatch":{"mode":"batch","window":"2s","capacity":2}}`},
		{"POST /v1/collections/fleet/positions", "", `{"positions":[{"id":"1","lon":1,"lat":1,"alt":5,"at":"2026-01-01T00:00:00Z"}]}`},
		{"GET /v1/collections/fleet/items/1/trail", "from=2026-01-01T00:00:00Z&to=2026-01-02T00:00:00Z&limit=5", ""},
		{"PUT /v1/fences/1", "", `{"collection":"fleet","within":` + polygon + `,"margin":"20m","dwell":"5m"}`},
		{"PUT /v1/jobs/1", "", `{"fleet":"fleet","pickup":{"lon":0,"lat":0},"radius":"1km","filter":"n>1","expire_after":"1m"}`},
		{"PUT /v1/bookings/1", "", `{"collection":"c","item":"1","user":"u","at":"2026-01-01T00:00:00Z"}`},
		{"GET /v1/bookings", "collection=c&from=2026-01-01T00:00:00Z&cursor=AQ", ""},
		{"GET /v1/events", "cursor=0&type=job.done&limit=1", ""},
	}
	for i, seed := range seeds {
		f.Add(uint(i), seed[1], seed[2])
	}
	start := fuzzed(f)
	f.Fuzz(func(t *testing.T, route uint, query, body string) {
		method, path, _ := strings.Cut(seeds[route%uint(len(seeds))][0], " ")
		query = strings.NewReplacer("%3D", "=", "%26", "&").Replace(url.QueryEscape(query))
		if r := start(t).send(method, path+"?"+query, body); r.status >= http.StatusInternalServerError || r.body != "" && !json.Valid([]byte(r.body)) {
			t.Errorf("got %d %s", r.status, r.body)
		}
	})
}

// FuzzCommand reaches the parsers of arguments. Each command must get one reply, which is not the server's fault.
func FuzzCommand(f *testing.F) {
	for _, seed := range []string{
		"GEOADD k NX CH 1 0x1p2 m", "GEOSEARCH c FROMLONLAT 1 1 BYBOX 1e3 5 km DESC COUNT 2 ANY WITHDIST WITHCOORD WITHHASH", "GEOSEARCH c FROMMEMBER 1 BYRADIUS inf m TAG t FILTER n>0",
		"GEOSEARCH c BYPOLYGON 3 0 0 2 0 2 2", "GEORADIUS c 1 1 5 mi STOREDIST s", "GEODIST c 1 1 ft", "ZRANGE c (0 +inf BYSCORE REV LIMIT 0 5 WITHSCORES", "ZRANGE s -5 9",
		`SCAN 0 MATCH [^a-c]\\**? COUNT 5 TYPE zset`, "ZSCAN c 0 MATCH *", "EXPIRE s 100 NX", "HELLO 3 SETNAME a", "COMMAND LIST FILTERBY PATTERN g*", "SLOWLOG GET -1", "SELECT 1",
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
