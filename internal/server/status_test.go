package server_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

func TestALoadingServerIsUpButAnswersNoSearch(t *testing.T) {
	onEachBackEnd(t, func(t *testing.T, n *node) {
		n.send(http.MethodPut, "/v1/collections/c/items/1", "{}")
		statuses := func() map[string]int {
			got := map[string]int{}
			for _, path := range []string{"/healthz", "/readyz", "/v1/search?in=c"} {
				got[path] = n.send(http.MethodGet, path, "").status
			}
			return got
		}
		n.stop()
		n.start()
		if got, want := statuses(), map[string]int{"/healthz": 200, "/readyz": 503, "/v1/search?in=c": 503}; !maps.Equal(got, want) {
			t.Errorf("while loading: %v, want %v", got, want)
		}
		n.load()
		if got, want := statuses(), map[string]int{"/healthz": 200, "/readyz": 200, "/v1/search?in=c": 200}; !maps.Equal(got, want) {
			t.Errorf("once loaded: %v, want %v", got, want)
		}
	})
}

func TestOpenAPIDescribesRoutesThatExist(t *testing.T) {
	onEachBackEnd(t, func(t *testing.T, n *node) {
		text := n.send(http.MethodGet, "/openapi.json", "").body
		var document struct {
			Paths      map[string]map[string]json.RawMessage
			Components struct{ Schemas map[string]json.RawMessage }
		}
		if n.check(json.Unmarshal([]byte(text), &document)); document.Paths["/v1/search"]["post"] == nil {
			t.Fatal("the document lacks POST /v1/search")
		}
		for path, methods := range document.Paths {
			for method := range methods {
				r := n.send(strings.ToUpper(method), regexp.MustCompile(`{\w+}`).ReplaceAllString(path, "x")+"?unknown=1", "")
				if r.status != http.StatusBadRequest || r.header.Get("Content-Type") != "application/problem+json" {
					t.Errorf("%s %s with an unknown parameter: %d %s", method, path, r.status, r.body)
				}
			}
		}
		for _, reference := range regexp.MustCompile(`"#/components/schemas/(\w+)"`).FindAllStringSubmatch(text, -1) {
			if document.Components.Schemas[reference[1]] == nil {
				t.Errorf("the schema %s is used but not defined", reference[1])
			}
		}
	})
}
