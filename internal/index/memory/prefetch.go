package memory

import "unsafe"

// A large index is bound by the latency of memory: a miss costs as much as sifting two buckets.
// So a walk asks early, and all at once, for what it is about to read, and the misses overlap.

func prefetchValue[T any](p *T) { prefetch(unsafe.Pointer(p), 1) }

func prefetchSlice[T any](s []T) {
	prefetch(unsafe.Pointer(unsafe.SliceData(s)), uintptr(len(s))*unsafe.Sizeof(s[0]))
}

// prefetchText asks for the start of a text.
func prefetchText(s string) {
	prefetch(unsafe.Pointer(unsafe.StringData(s)), uintptr(min(len(s), 128)))
}

// prefetch asks for element i, if it was ever made.
func (p *paged[I, T]) prefetch(i I) {
	if n := int(i >> pageBits); n < len(p.pages) && int(i%pageSize) < len(p.pages[n]) {
		prefetchValue(&p.pages[n][i%pageSize])
	}
}

// prefetchItem asks for the digests that ofItem reads.
func (v *fieldView) prefetchItem(at slot) {
	for _, c := range v.columns {
		if c != nil {
			c.digests.prefetch(at)
		}
	}
}

// prefetchRow asks for what read reads.
func (r *rows) prefetchRow(at slot) {
	r.records.prefetch(at)
	r.ids.arena.spans.prefetch(at)
}

// prefetchChecks asks for what admits reads first.
func (s *sieve) prefetchChecks(b branch, candidates []candidate) {
	switch {
	case b.open&checkFilter != 0:
		for _, c := range candidates {
			s.filtered.prefetchItem(c.slot)
		}
	case b.open&checkRecord != 0:
		for _, c := range candidates {
			s.prefetchRow(c.slot)
		}
		for _, c := range candidates {
			prefetchText(string(s.records.get(c.slot).attrs))
		}
	}
}

// prefetchBelow asks for a node's bucket, or its children.
func (f *forest) prefetchBelow(n *node) {
	if n.isLeaf() {
		prefetchSlice(n.entries)
		return
	}
	prefetchValue(f.node(n.children[0]))
	prefetchValue(f.node(n.children[1]))
}

// prefetch asks for the cell where the probe for a hash starts.
func (t *idTable) prefetch(hash uint64) {
	s := t.shard(hash)
	prefetchValue(&s.cells[s.home(hash)])
}
