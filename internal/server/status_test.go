package server_test

import (
	"maps"
	"net/http"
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
