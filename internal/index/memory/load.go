package memory

import (
	"cmp"
	"context"
	"iter"
	"math/bits"
	"slices"
	"sort"
	"strings"

	"github.com/nearbydb/nearby/internal/index"
	"github.com/nearbydb/nearby/internal/model"
)

// Load implements index.Index. It builds each tree in one go, which is several times quicker than item by item.
// It also hands out slots in spatial order, so that the hits of one search lie together in memory.
func (x *Index) Load(ctx context.Context, in model.Collection, asOf model.Version, batches iter.Seq2[[]index.Row, error]) error {
	if _, err := x.find(in); err == nil {
		return nil
	}
	type sortable struct {
		key  uint64
		item *index.Row
	}
	var items []sortable
	for batch, err := range batches {
		if err != nil {
			return err
		}
		for i := range batch {
			items = append(items, sortable{batch[i].Position.Value.ZOrder(), &batch[i]})
		}
	}
	slices.SortFunc(items, func(a, b sortable) int { return cmp.Compare(a.key, b.key) })

	c := newCollection(in)
	c.asOf = asOf
	c.ids.reserve(len(items))
	placed, unplaced := seedbed{labelled: map[string]*[]entry{}}, seedbed{labelled: map[string]*[]entry{}}
	for i := range items {
		ahead := func(n int) *index.Row { return items[min(i+n, len(items)-1)].item }
		prefetchValue(ahead(12))
		prefetchText(ahead(8).ID)
		prefetchText(string(ahead(8).Attrs))
		c.ids.prefetch(hashID(ahead(4).ID))

		item := items[i].item
		at, attrs := c.ids.add(item.ID), model.Attrs(strings.Clone(string(item.Attrs)))
		c.store(at, record{attrs, item.Created, item.Version})
		c.homes.make(at)
		setIn(&c.reported, at, stampOf(item.Reported))
		setIn(&c.heights, at, item.Height)
		if item.Position.Set {
			placed.add(entry{item.Position.Value, at}, c.labelsOf(at))
		} else if !item.Expired() {
			unplaced.add(entry{slot: at}, c.labelsOf(at))
		}
	}
	c.plant(&c.placed, &placed, holdsPlaced)
	c.plant(&c.unplaced, &unplaced, holdsUnplaced)
	if err := ctx.Err(); err != nil {
		return err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.collections[in.ID] = c
	return nil
}

// seedbed gathers the entries of a grove's trees.
type seedbed struct {
	all      []entry
	labelled map[string]*[]entry
}

func (s *seedbed) add(e entry, labels []string) {
	s.all = append(s.all, e)
	for _, label := range labels {
		entries := s.labelled[label]
		if entries == nil {
			entries = new([]entry)
			s.labelled[strings.Clone(label)] = entries
		}
		*entries = append(*entries, e)
	}
}

func (f *forest) plant(g *grove, s *seedbed, role role) {
	if len(s.all) > 0 {
		g.all = f.add(node{role: role})
		f.grow(g.all, s.all, 0)
	}
	for label, entries := range s.labelled {
		root := f.add(node{role: holdsLabelled})
		f.grow(root, *entries, 0)
		g.labelled[label] = &root
	}
}

// grow makes a new node the root of a tree of entries, which are in Z-order and agree on at least depth bits.
func (f *forest) grow(id nodeID, entries []entry, depth uint8) {
	if len(entries) <= leafSize {
		f.fill(id, append(f.buckets.take(len(entries)), entries...))
		f.summarise(id)
		return
	}
	first, last := entries[0].point, entries[len(entries)-1].point
	if depth = max(depth, sharedBits(first, last)); depth == pointBits { // a crowd on one spot
		slices.SortFunc(entries, func(a, b entry) int {
			return cmp.Compare(bits.Reverse32(uint32(a.slot)), bits.Reverse32(uint32(b.slot)))
		})
	}
	zeros := sort.Search(len(entries), func(i int) bool { return entries[i].bit(depth) == 1 })
	child := node{box: cellOf(first, depth), parent: id, role: f.node(id).role}
	children := [2]nodeID{f.add(child), f.add(child)}
	n := f.node(id)
	n.box, n.count, n.depth, n.children = child.box, uint32(len(entries)), depth, children
	f.grow(children[0], entries[:zeros], depth+1)
	f.grow(children[1], entries[zeros:], depth+1)
	for _, c := range f.columns {
		f.rejoin(c, id)
	}
	f.setOldest(id, min(f.oldest.get(children[0]), f.oldest.get(children[1])))
}
