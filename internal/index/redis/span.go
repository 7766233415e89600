package redis

import (
	"context"
	"math"

	"github.com/nearbydb/nearby/internal/index"
	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/redisclient"
)

// MaxExamined limits the postings that one search reads, since Redis serves nobody else meanwhile.
const MaxExamined = 2_000_000

var errTooWide = model.Invalid.Errorf("", "the search would read more than the limit of %d items from Redis: narrow it with a radius, an area or a tag", MaxExamined)

// span is one lane's part of a tile, to be counted or read.
type span struct {
	tile     *tile
	lane     *lane
	from, to string
	most     int // the most postings to read, in place of their count; if negative, how many of the first to read

	// The outcome.
	count    int
	postings []posting // nil unless they were read
	last     string    // the last of them, as Redis holds it
}

// overflows reports whether s has postings that were not read.
func (s *span) overflows() bool { return s.count > len(s.postings) || s.most < 0 && s.count == -s.most }

// appendSpans appends a span for each lane of t.
func (w *walk) appendSpans(spans []*span, t *tile, most int) []*span {
	from, to := t.bounds(!w.Spatial())
	for _, l := range w.lanesFor(t) {
		spans = append(spans, &span{tile: t, lane: l, from: from, to: to, most: most})
	}
	return spans
}

// read fills in the outcomes. The spans of one lane are read at one instant.
func (w *walk) read(ctx context.Context, spans []*span) error {
	var sorted byLane[*span]
	for _, s := range spans {
		sorted.add(s.lane, s)
	}
	replies, err := w.do(ctx, w.collection, callsTo(sorted.lanes, func(l *lane) redisclient.Call {
		args := make([]string, 0, 3*len(sorted.of[l]))
		for _, s := range sorted.of[l] {
			args = append(args, s.from, s.to, decimal(s.most))
		}
		return readScript.Call(l.keys(w.collection.ID), args...)
	})...)
	for i := range replies {
		for j, reply := range replies[i].Items() {
			if s := sorted.of[sorted.lanes[i]][j]; reply.IsInt() {
				s.count, s.postings = int(reply.Int()), nil
			} else if !s.unpack(reply.Text()) {
				return index.ErrDamaged
			}
		}
	}
	return err
}

func (s *span) unpack(joined string) bool {
	headSize := s.tile.headSize()
	s.postings = make([]posting, 0, len(joined)/(headSize+20)+1)
	for joined != "" {
		p, size := lastPosting(joined, headSize)
		if size == 0 {
			return false
		} else if len(s.postings) == 0 {
			s.last = joined[len(joined)-size:]
		}
		p.lane = s.lane
		s.postings, joined = append(s.postings, p), joined[:len(joined)-size]
	}
	s.count = len(s.postings)
	return true
}

// advance reads spans, those of a tile together, and returns the tiles that hold what they left unread.
func (w *walk) advance(ctx context.Context, spans []*span) (rest []tile, _ error) {
	if err := w.read(ctx, spans); err != nil {
		return nil, err
	}
	leaves := len(w.leaves)
	for len(spans) > 0 {
		t, size := spans[0].tile, 0
		var crowded []*lane
		for ; len(spans) > 0 && spans[0].tile == t; spans = spans[1:] {
			s := spans[0]
			size, w.examined = size+s.count, w.examined+len(s.postings)
			switch {
			case s.most == 0 || !s.overflows():
			case s.most > 0:
				crowded = append(crowded, s.lane)
				continue
			default:
				remainder := *t
				remainder.lanes, remainder.from, s.to = []*lane{s.lane}, "("+s.last, "["+s.last
				rest = append(rest, remainder)
			}
			if w.collection.Kind == model.Live {
				w.leaves = append(w.leaves, s)
			}
		}
		if t.height > 0 {
			w.sizes.set(w.collection.ID, t, w.start, size)
		}
		if crowded != nil {
			unread := *t
			unread.lanes = crowded
			rest = w.appendParts(rest, unread)
		}
	}
	if len(w.leaves) > leaves {
		w.rounds++
	}
	if w.examined > MaxExamined {
		return nil, errTooWide
	}
	return rest, nil
}

// reread reads a live collection's leaves again, all at once, unless they were the first time. It reports whether it did.
// An item that moved from a leaf that was read late into one that was read early would otherwise be missed.
func (w *walk) reread(ctx context.Context) (bool, error) {
	if w.rounds < 2 {
		return false, nil
	}
	for _, s := range w.leaves {
		if s.most != 0 {
			s.most = -math.MaxInt32
		}
	}
	return true, w.read(ctx, w.leaves)
}

// sizesOf returns about how many postings each list of tiles has.
func (w *walk) sizesOf(ctx context.Context, lists ...[]tile) ([]int, error) {
	sizes, listOf := make([]int, len(lists)), map[*tile]int{}
	var spans []*span
	for i, tiles := range lists {
		for j := range tiles {
			size, known := w.sizes.get(w.collection.ID, &tiles[j], w.start)
			if sizes[i] += size; !known {
				spans, listOf[&tiles[j]] = w.appendSpans(spans, &tiles[j], 0), i
			}
		}
	}
	if err := w.read(ctx, spans); err != nil {
		return nil, err
	}
	counts := map[*tile]int{}
	for _, s := range spans {
		counts[s.tile] += s.count
	}
	for t, count := range counts {
		sizes[listOf[t]] += count
		w.sizes.set(w.collection.ID, t, w.start, count)
	}
	return sizes, nil
}
