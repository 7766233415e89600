package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/nearbydb/nearby/internal/server"
)

// numbered joins n copies of format, each given its own number.
func numbered(format string, n int) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, ",")
}

func TestEachLimitAdmitsItsValueAndRefusesTheNext(t *testing.T) {
	const item, items, search = "/v1/collections/c/items/1", "/v1/collections/c/items", "/v1/search"
	x := func(n int) string { return strings.Repeat("x", n) }
	type request struct{ method, path, body string }
	limits := []struct {
		name  string
		limit int
		shown string // in the refusal
		at    func(n int) request
	}{
		{"a collection's name", 512, "512", func(n int) request { return request{"PUT", "/v1/collections/" + x(n), ""} }},
		{"an id", 512, "512", func(n int) request { return request{"PUT", items + "/" + x(n), "{}"} }},
		{"tags", 256, "256", func(n int) request { return request{"PUT", item, `{"tags":[` + numbered(`"%d"`, n) + `]}`} }},
		{"fields", 256, "256", func(n int) request { return request{"PUT", item, `{"fields":{` + numbered(`"%d":1`, n) + `}}`} }},
		{"an item", 256 << 10, "256 KB", func(n int) request { return request{"PUT", item, `{"data":"` + x(n-3) + `"}`} }},
		{"a batch", 10_000, "10000", func(n int) request { return request{"POST", items, `{"items":[` + numbered(`{"id":"%d"}`, n) + `]}`} }},
		{"a body", 32 << 20, "32 MB", func(n int) request { return request{"POST", items, `{"items":[]}` + strings.Repeat(" ", n-12)} }},
		{"a file", 1000, "1000", func(n int) request {
			return request{"POST", "/v1/collections/c/import", "lon,lat,name\n0,0," + x(n-17)}
		}},
		{"limit", 10_000, "10000", func(n int) request { return request{"GET", search + fmt.Sprint("?in=c&limit=", n), ""} }},
		{"sample", 10_000, "10000", func(n int) request { return request{"GET", search + fmt.Sprint("?in=c&sample=", n), ""} }},
		{"a filter", 64 << 10, "64 KB", func(n int) request { return request{"POST", search, `{"in":"c","filter":"a='` + x(n-4) + `'"}`} }},
		{"a rank", 64 << 10, "64 KB", func(n int) request { return request{"POST", search, `{"in":"c","rank":"` + x(n) + `"}`} }},
		{"nesting", 32, "32", func(n int) request {
			return request{"GET", search + "?in=c&filter=" + strings.Repeat("(", n) + "a=1" + strings.Repeat(")", n), ""}
		}},
		{"a polygon", 200_000, "200000", func(n int) request {
			return request{"POST", search, `{"in":"c","within":{"type":"Polygon","coordinates":[[` + numbered("[%de-4,0]", n-1) + `,[1,1]]]}}`}
		}},
	}
	onEachBackEnd(t, func(t *testing.T, n *node) {
		for _, l := range limits {
			at, past := l.at(l.limit), l.at(l.limit+1)
			if r := n.send(at.method, at.path, at.body); r.status >= http.StatusMultipleChoices {
				t.Errorf("%s at the limit: %d %s", l.name, r.status, r.body)
			}
			r := n.send(past.method, past.path, past.body, "Expect: 100-continue")
			if r.status/100 != 4 || !strings.Contains(r.body, "limit of "+l.shown) {
				t.Errorf("%s past the limit: %d %.300s", l.name, r.status, r.body)
			}
		}
	}, func(c *server.Config) { c.MaxImportBytes = 1000 })
}
