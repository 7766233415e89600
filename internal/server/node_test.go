package server_test

import (
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nearbydb/nearby/client"
	"github.com/nearbydb/nearby/internal/peer"
	"github.com/nearbydb/nearby/internal/server"
)

// backEnds gives a fresh, empty deployment of each kind. Every test in this package runs on them all.
var backEnds = map[string]func(*testing.T) server.Config{
	"embedded": func(t *testing.T) server.Config { return server.Config{DataDir: t.TempDir()} },
}

// node is a server under test. Its clock moves only when told to.
type node struct {
	t       *testing.T
	config  server.Config
	server  *server.Server
	client  *client.Client
	elapsed atomic.Int64
}

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// onEachBackEnd runs test with a node that is ready, once its configuration has been adjusted.
func onEachBackEnd(t *testing.T, test func(*testing.T, *node), adjust ...func(*server.Config)) {
	t.Parallel()
	for name, deploy := range backEnds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := &node{t: t, config: deploy(t)}
			n.config.HTTPAddr, n.config.RESPAddr, n.config.Log = "127.0.0.1:0", "127.0.0.1:0", slog.New(slog.NewTextHandler(t.Output(), nil))
			n.config.Now = func() time.Time { return epoch.Add(time.Duration(n.elapsed.Load())) }
			for _, change := range adjust {
				change(&n.config)
			}
			n.start()
			t.Cleanup(n.stop)
			n.load()
			test(t, n)
		})
	}
}

func (n *node) check(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}

func (n *node) start() {
	s, err := server.Start(n.t.Context(), n.config)
	n.check(err)
	n.server, n.client = s, client.New(s.URL(), n.config.AdminKey)
	n.client.HTTP = &http.Client{Transport: &http.Transport{ExpectContinueTimeout: time.Minute}}
}

func (n *node) load() { n.check(n.server.Load(n.t.Context())) }

func (n *node) stop() {
	n.client.HTTP.CloseIdleConnections()
	n.check(n.server.Close())
}

func (n *node) restart() {
	n.stop()
	n.start()
	n.load()
}

func (n *node) advance(d time.Duration) { n.elapsed.Add(int64(d)) }

type reply struct {
	status int
	header http.Header
	body   string
}

var urlEscaper = strings.NewReplacer(" ", "%20", `"`, "%22")

// send makes a request. Each header is written as "Name: value".
func (n *node) send(method, target, body string, headers ...string) reply {
	n.t.Helper()
	request, err := http.NewRequestWithContext(n.t.Context(), method, n.server.URL()+urlEscaper.Replace(target), strings.NewReader(body))
	n.check(err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Add(name, value); name == "Host" {
			request.Host = value
		}
	}
	response, err := n.client.HTTP.Do(request)
	n.check(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	n.check(err)
	return reply{response.StatusCode, response.Header, strings.TrimSuffix(string(text), "\n")}
}

// dial connects to the Redis port.
func (n *node) dial() *peer.Wire { return n.dialAt(n.server.RESPAddr()) }

func (n *node) dialAt(addr string) *peer.Wire {
	wire, err := peer.Dial(addr)
	n.check(err)
	n.t.Cleanup(func() { _ = wire.Close() })
	return wire
}

func (n *node) do(wire *peer.Wire, args ...string) peer.Reply {
	n.t.Helper()
	reply, err := wire.Do(args...)
	n.check(err)
	return reply
}

func (n *node) search(s client.Search) client.Result {
	n.t.Helper()
	result, err := n.client.Search(n.t.Context(), s)
	n.check(err)
	return result
}

func idsOf(hits []client.Hit) (ids []string) {
	for _, hit := range hits {
		ids = append(ids, hit.ID)
	}
	return ids
}
