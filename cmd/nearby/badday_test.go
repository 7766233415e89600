//go:build unix

package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nearbydb/nearby/client"
	"github.com/nearbydb/nearby/internal/peer"
	"github.com/nearbydb/nearby/internal/testenv"
	"github.com/nearbydb/nearby/internal/testenv/servers"
)

var fullDay = flag.Bool("full", false, "have a bad day with 100 kills and a full disk, which needs Linux and root")

// fault is something that goes wrong, and is put right unless Nearby must do that.
type fault struct {
	name    string
	inflict func() // nil for one that is left out
}

func (tr *traffic) endure(faults ...fault) {
	tr.t.Helper()
	for _, f := range faults {
		if f.inflict == nil {
			continue
		}
		tr.t.Log(f.name)
		f.inflict()
		tr.awaitService()
	}
	tr.finish()
}

// killNodes kills each in turn, at any moment. Now and then all are down at once.
func (tr *traffic) killNodes() {
	rounds := 3
	if *fullDay {
		rounds = 100
	}
	for round := range rounds {
		time.Sleep(rand.N(500 * time.Millisecond))
		victims := tr.nodes[round%len(tr.nodes):][:1]
		if round%5 == 2 {
			victims = tr.nodes
		}
		for _, node := range victims {
			node.Kill()
		}
		if before := tr.served[1].Load(); len(victims) < len(tr.nodes) {
			await(tr.t, "the other node takes writes", func() bool { return tr.served[1].Load() > before+5 })
		}
		for _, node := range victims {
			check(tr.t, node.Restart())
		}
		tr.awaitService()
	}
}

// newDisk returns a folder that other users can reach. On a full day, it is a small disk of its own.
func newDisk(t *testing.T) string {
	dir, err := os.MkdirTemp("", "nearby-disk-") //nolint:usetesting // Only its owner can enter a test's own folder.
	check(t, errors.Join(err, os.Chmod(dir, 0o755)))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if *fullDay {
		check(t, exec.Command("mount", "-t", "tmpfs", "-o", "size=1g,mode=755", "tmpfs", dir).Run())
		t.Cleanup(func() { _ = exec.Command("umount", "-l", dir).Run() })
	}
	return dir
}

// filling fills a disk, and writes until that is refused. It then has something happen, makes room, and has something else happen.
func (tr *traffic) filling(disk, refusal string, whileFull, afterwards func()) func() {
	if !*fullDay {
		return nil
	}
	return func() {
		filler := filepath.Join(disk, "filler")
		if err := os.WriteFile(filler, make([]byte, 1<<30), 0o600); !errors.Is(err, syscall.ENOSPC) {
			tr.t.Fatalf("the disk is not full: %v", err)
		}
		await(tr.t, "writes are refused", func() bool {
			_, err := tr.anyNode().Client.Put(tr.t.Context(), "ballast", client.Item{ID: fmt.Sprint(rand.Int()), Data: bytes.Repeat([]byte("1"), 200_000)})
			return tr.vet(err) != nil && strings.Contains(err.Error(), refusal)
		})
		time.Sleep(5 * time.Second)
		whileFull()
		check(tr.t, os.Remove(filler))
		afterwards()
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

func TestABadDayEmbedded(t *testing.T) {
	t.Parallel()
	disk := newDisk(t)
	tr := startTraffic(t, 1, "--data", disk)
	node, searchesGoOn := tr.nodes[0], func() {
		before := tr.served[0].Load()
		await(t, "searches are served", func() bool { return tr.served[0].Load() > before+100 })
	}
	tr.endure(
		fault{"kill the node", tr.killNodes},
		fault{"fill the disk", tr.filling(disk, "disk is full", searchesGoOn, searchesGoOn)},
		fault{"fill the disk, and kill the node", tr.filling(disk, "disk is full", node.Kill, func() { check(t, node.Restart()) })},
	)
}

func TestABadDayOnAClusterAndPostgreSQL(t *testing.T) {
	t.Parallel()
	_, err := peer.FindPostgres()
	testenv.Need(t, err)
	disk := newDisk(t)
	db, err := peer.StartPostgres(disk)
	check(t, err)
	t.Cleanup(func() { _ = db.Stop() })
	cluster := servers.Cluster.Own(t, "--cluster-node-timeout", "2000", "--cluster-replica-validity-factor", "0", "--cluster-allow-replica-migration", "no")
	tr := startTraffic(t, 2, "--db", servers.FreshDatabase(t, db), "--redis", "redis://"+cluster.Servers[0].Addr)
	tr.endure(
		fault{"kill each node", tr.killNodes},
		fault{"reshard", func() {
			before := tr.rebuilds()
			for _, slot := range []int{256, 1280, 3328} { // those of the first lane, and of two that hold riders
				check(t, cluster.MoveSlot(slot, cluster.Servers[0], cluster.Servers[1], 50*time.Millisecond))
			}
			tr.awaitService()
			if tr.rebuilds() != before {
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
		fault{"fill the database's disk", tr.filling(disk, "database", func() { _ = db.Stop() }, func() { check(t, db.Restart()) })}, // It may have given up by itself.
	)
}

func TestABadDayOnOneRedisAndMariaDB(t *testing.T) {
	t.Parallel()
	db, redis := servers.MariaDB.Own(t), servers.Redis.Own(t)
	tr := startTraffic(t, 2, "--db", servers.FreshDatabase(t, db), "--redis", "redis://"+redis.Addr)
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
