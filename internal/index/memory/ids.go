package memory

import (
	"hash/maphash"
	"math/bits"
	"slices"
)

// slot numbers an item within its collection. A deleted item's slot is used again.
type slot uint32

// idTable maps ids to slots and back, in about ten bytes an item plus the id itself.
//
// It is a hash table with linear probing whose keys live in the arena. Once large, it is
// divided into shards that grow separately, so that no write stalls readers for long.
type idTable struct {
	arena  idArena
	shards []idShard // one, or shardCount
	free   []slot
	slots  int // in use or free
}

// idShard is one open-addressed table. A cell is zero, or slot+1 above a few bits of the id's hash.
type idShard struct {
	cells []uint32
	used  int
}

const (
	shardCount = 256
	shardAt    = 16 * shardCount // items
	checkBits  = 4
	checkMask  = 1<<checkBits - 1
	maxSlots   = 1<<(32-checkBits) - 1
)

var idSeed = maphash.MakeSeed()

func hashID(id string) uint64 { return maphash.String(idSeed, id) }

func (t *idTable) len() int { return t.slots - len(t.free) }

func (t *idTable) shard(hash uint64) *idShard {
	return &t.shards[int(hash>>checkBits)&(len(t.shards)-1)]
}

// home returns the cell where the probe for a hash starts.
func (s *idShard) home(hash uint64) int {
	i, _ := bits.Mul64(hash, uint64(len(s.cells)))
	return int(i)
}

func (s *idShard) next(i int) int {
	if i++; i == len(s.cells) {
		return 0
	}
	return i
}

func slotIn(cell uint32) slot { return slot(cell>>checkBits - 1) }

func (t *idTable) find(id string) (slot, bool) { return t.findHashed(id, hashID(id)) }

func (t *idTable) findHashed(id string, hash uint64) (slot, bool) {
	if t.shards == nil {
		return 0, false
	}
	s := t.shard(hash)
	for i := s.home(hash); s.cells[i] != 0; i = s.next(i) {
		if cell := s.cells[i]; cell&checkMask == uint32(hash&checkMask) && t.arena.get(slotIn(cell)) == id {
			return slotIn(cell), true
		}
	}
	return 0, false
}

// guess returns the slot that an id most likely has, without reading any id. The table must not be empty.
func (t *idTable) guess(hash uint64) slot {
	s := t.shard(hash)
	for i := s.home(hash); s.cells[i] != 0; i = s.next(i) {
		if s.cells[i]&checkMask == uint32(hash&checkMask) {
			return slotIn(s.cells[i])
		}
	}
	return 0
}

// add gives a slot to an id that has none.
func (t *idTable) add(id string) slot {
	if t.shards == nil {
		t.reshard(1, 0)
	} else if len(t.shards) == 1 && t.len() >= shardAt {
		t.reshard(shardCount, 0)
	}
	at := slot(t.slots)
	if n := len(t.free); n > 0 {
		at, t.free = t.free[n-1], t.free[:n-1]
	} else if t.slots++; t.slots > maxSlots {
		panic("memory: a collection has more items than the in-process index can number")
	}
	t.arena.set(at, id)
	t.link(at, hashID(id))
	return at
}

func (t *idTable) link(at slot, hash uint64) {
	s := t.shard(hash)
	// Growing by a quarter keeps the table between 68% and 85% full.
	if s.used++; s.used*20 > len(s.cells)*17 {
		old := s.cells
		s.cells, s.used = make([]uint32, len(old)*5/4), 1
		t.relink(old)
	}
	i := s.home(hash)
	for s.cells[i] != 0 {
		i = s.next(i)
	}
	s.cells[i] = uint32(at+1)<<checkBits | uint32(hash&checkMask)
}

// relink enters the cells of an outgrown table. It goes in steps, so that the cache misses of each step overlap.
func (t *idTable) relink(cells []uint32) {
	for part := range slices.Chunk(slices.DeleteFunc(cells, func(cell uint32) bool { return cell == 0 }), 64) {
		for _, cell := range part {
			t.arena.spans.prefetch(slotIn(cell))
		}
		for _, cell := range part {
			prefetchText(t.arena.get(slotIn(cell)))
		}
		for _, cell := range part {
			t.link(slotIn(cell), hashID(t.arena.get(slotIn(cell))))
		}
	}
}

// reserve makes room in an empty table for n ids.
func (t *idTable) reserve(n int) {
	if n >= shardAt {
		t.reshard(shardCount, n/shardCount*4/3)
	} else {
		t.reshard(1, n*4/3)
	}
}

func (t *idTable) reshard(count, cells int) {
	old := t.shards
	t.shards = make([]idShard, count)
	for i := range t.shards {
		// Unequal sizes make the shards grow at different times.
		t.shards[i].cells = make([]uint32, cells+16+i%8)
	}
	for _, s := range old {
		t.relink(s.cells)
	}
}

// remove frees a slot. Later cells of its run move back, so that no probe ends early.
func (t *idTable) remove(at slot) {
	hash := hashID(t.arena.get(at))
	s := t.shard(hash)
	gap := s.home(hash)
	for slotIn(s.cells[gap]) != at {
		gap = s.next(gap)
	}
	size := len(s.cells)
	for i := s.next(gap); s.cells[i] != 0; i = s.next(i) {
		home := s.home(hashID(t.arena.get(slotIn(s.cells[i]))))
		if (i-home+size)%size >= (i-gap+size)%size {
			s.cells[gap], gap = s.cells[i], i
		}
	}
	s.cells[gap] = 0
	s.used--
	t.arena.clear(at)
	t.free = append(t.free, at)
}
