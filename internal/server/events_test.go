package server_test

import (
	"bufio"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/nearbydb/nearby/client"
	"github.com/nearbydb/nearby/internal/server"
)

func (n *node) allEvents() (all []client.Event) {
	for page := (client.EventPage{More: true}); page.More; all = append(all, page.Events...) {
		var err error
		page, err = n.client.Events(n.t.Context(), client.EventQuery{Page: client.Page{Cursor: page.Next, Limit: 1000}})
		n.check(err)
	}
	return all
}

func (n *node) putGate() {
	n.check(n.client.PutFence(n.t.Context(), client.Fence{ID: "gate", Collection: "riders", Position: &client.Position{}, Radius: "100m"}))
}

// passGate has each rider enter the gate, and leave it.
func (n *node) passGate(riders ...string) {
	var reports []client.Report
	for _, id := range riders {
		reports = append(reports, client.Report{ID: id}, client.Report{ID: id, Position: client.Position{Lat: 1}})
	}
	_, err := n.client.Report(n.t.Context(), "riders", reports...)
	n.check(err)
}

func TestAStreamResumesAndEndsWithItsKey(t *testing.T) {
	onEachBackEnd(t, func(t *testing.T, n *node) {
		key, err := n.client.CreateKey(t.Context(), client.Key{Role: "read"})
		n.check(err)
		n.putGate()
		n.passGate("a")
		eventually(t, "the events are stored", func() bool { return len(n.allEvents()) == 2 })
		n.restart()

		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, n.server.URL()+"/v1/events?cursor=now", nil)
		n.check(err)
		request.Header = http.Header{"Accept": {"text/event-stream"}, "Last-Event-Id": {"1"}, "Authorization": {"Bearer " + key.Key}}
		response, err := n.client.HTTP.Do(request)
		n.check(err)
		defer response.Body.Close()
		n.passGate("b\nid: 9")
		var got []string
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			if line := lines.Text(); strings.HasPrefix(line, "id:") || strings.HasPrefix(line, "event:") {
				if got = append(got, line); len(got) == 6 {
					n.check(n.client.RevokeKey(t.Context(), key.ID))
				}
			}
		}
		if want := []string{"id: 2", "event: fence.exit", "id: 3", "event: fence.enter", "id: 4", "event: fence.exit"}; !slices.Equal(got, want) {
			t.Errorf("the stream had %q, want %q", got, want)
		}
	}, func(c *server.Config) { c.Access.AdminKey = "the key of the admin" })
}
