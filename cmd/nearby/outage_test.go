//go:build unix

package main

import (
	"math"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nearbydb/nearby/client"
	"github.com/nearbydb/nearby/internal/peer"
	"github.com/nearbydb/nearby/internal/testenv/servers"
)

// fault is something that goes wrong, and is put right unless Nearby must do that.
type fault struct {
	name    string
	inflict func()
}

func (tr *traffic) endure(faults ...fault) {
	tr.t.Helper()
	for _, f := range faults {
		tr.t.Log(f.name)
		f.inflict()
		tr.awaitService()
	}
	tr.finish()
}

func (tr *traffic) killNodes() {
	for _, node := range tr.nodes {
		node.Kill()
		before := tr.served[1].Load()
		await(tr.t, "the other node takes writes", func() bool { return tr.served[1].Load() > before+5 })
		check(tr.t, node.Restart())
	}
}

func (tr *traffic) rebuilds() (n int) {
	for _, node := range tr.nodes {
		n += strings.Count(node.Output(), "Redis has lost data")
	}
	return n
}

// losing runs a fault by which Redis loses writes, and waits until that is noticed.
func (tr *traffic) losing(inflict func()) func() {
	return func() {
		before := tr.rebuilds()
		tr.lagging.Store(true)
		defer tr.lagging.Store(false)
		inflict()
		await(tr.t, "the loss is noticed", func() bool { return tr.rebuilds() > before })
		tr.awaitService()
	}
}

func (tr *traffic) restart(server *peer.Process, end func()) {
	end()
	tr.awaitReady(false)
	check(tr.t, server.Restart())
}

func (tr *traffic) freeze(server *peer.Process, until func()) {
	check(tr.t, server.Signal(syscall.SIGSTOP))
	defer func() { check(tr.t, server.Signal(syscall.SIGCONT)) }()
	until()
}

func TestTwoNodesOutlastFaultsOfAClusterAndPostgreSQL(t *testing.T) {
	t.Parallel()
	db := servers.Postgres.Own(t)
	cluster := servers.Cluster.Own(t, "--cluster-node-timeout", "2000", "--cluster-replica-validity-factor", "0", "--cluster-allow-replica-migration", "no")
	tr := startTraffic(t, servers.FreshDatabase(t, db), "redis://"+cluster.Servers[0].Addr)
	tr.endure(
		fault{"kill each node", tr.killNodes},
		fault{"reshard", func() {
			before := tr.rebuilds()
			for _, slot := range []int{256, 1280, 3328} { // those of the first lane, and of two that hold riders
				check(t, cluster.MoveSlot(slot, cluster.Servers[0], cluster.Servers[1], 50*time.Millisecond))
			}
			if tr.awaitService(); tr.rebuilds() != before {
				t.Error("a resharding led to a rebuild")
			}
		}},
		fault{"kill a master whose replica has fallen behind", tr.losing(func() {
			master, replica := cluster.Servers[0], cluster.Servers[3]
			check(t, replica.Tell("CONFIG", "SET", "masterauth", "wrong"))
			check(t, master.Tell("CLIENT", "KILL", "TYPE", "replica"))
			tr.awaitService()
			master.Kill()
			tr.awaitReady(false)
		})},
		fault{"FLUSHALL", tr.losing(func() {
			for _, master := range cluster.Masters() {
				check(t, master.Tell("FLUSHALL"))
			}
		})},
		fault{"restart the database", func() { tr.restart(db.Process, func() { check(t, db.Stop()) }) }},
	)
}

func TestTwoNodesOutlastFaultsOfOneRedisAndMariaDB(t *testing.T) {
	t.Parallel()
	db, redis := servers.MariaDB.Own(t), servers.Redis.Own(t)
	tr := startTraffic(t, servers.FreshDatabase(t, db), "redis://"+redis.Addr)
	unready := func() { tr.awaitReady(false) }
	tr.endure(
		fault{"restart Redis from an old snapshot", tr.losing(func() {
			check(t, redis.Tell("SAVE"))
			tr.awaitService()
			tr.restart(redis, redis.Kill)
		})},
		fault{"kill the database", func() { tr.restart(db.Process, db.Kill) }},
		fault{"freeze Redis", func() { tr.freeze(redis, unready) }},
		fault{"freeze the database", func() { tr.freeze(db.Process, unready) }},
		fault{"kill each node", tr.killNodes},
	)
}

func TestAnotherNodeStoresADeadNodesPositions(t *testing.T) {
	t.Parallel()
	redis := servers.Redis.Own(t)
	args := []string{"--db", servers.FreshDatabase(t, servers.Postgres.Shared(t)), "--redis", "redis://" + redis.Addr}
	doomed, heir := serve(t, t.TempDir(), args...), serve(t, t.TempDir(), args...)
	for lon := range 50 {
		check(t, (&peer.Process{Addr: doomed.RESPAddr}).Tell("GEOADD", "riders", strconv.Itoa(lon), "1", "r1"))
	}
	doomed.Kill()
	await(t, "the stream is trimmed", func() bool {
		length, err := redis.Ask("EVAL", "return redis.call('XLEN', redis.call('KEYS', '*:feed')[1])", "0")
		return err == nil && length.Text == "0"
	})
	check(t, redis.Tell("FLUSHALL"))
	var rider client.Item
	await(t, "the index is rebuilt", func() bool {
		rider, _ = heir.Client.Get(t.Context(), "riders", "r1")
		return rider.ID != ""
	})
	if math.Round(rider.Lon) != 49 {
		t.Errorf("the rider stands at %v, and not at its last report", *rider.Position)
	}
}
