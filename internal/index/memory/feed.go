package memory

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nearbydb/nearby/internal/index"
)

// feed implements index.Feed.
type feed struct {
	filled chan struct{}
	// A mark counts the fixes before it. One from another feed has another prefix, and stands for the start.
	markFormat string

	mu      sync.Mutex
	fixes   []index.Fed
	dropped int           // before fixes[0]
	trimmed chan struct{} // closed by the next trim
}

func newFeed() *feed {
	return &feed{filled: make(chan struct{}, 1), markFormat: rand.Text() + ":%d", trimmed: make(chan struct{})}
}

// add appends a fix. The caller holds the lock.
func (f *feed) add(fix index.Fed) {
	if f.fixes = append(f.fixes, fix); len(f.fixes)%(index.FeedSize/2) == 0 {
		select {
		case f.filled <- struct{}{}:
		default:
		}
	}
}

func (f *feed) Filled() <-chan struct{} { return f.filled }

func (f *feed) Backlog(context.Context) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.fixes), nil
}

func (f *feed) AwaitRoom(ctx context.Context) error {
	var timeout <-chan time.Time
	for {
		f.mu.Lock()
		full, trimmed := len(f.fixes) >= index.FeedSize, f.trimmed
		f.mu.Unlock()
		if !full {
			return nil
		}
		if timeout == nil {
			timeout = time.After(index.RoomTime)
		}
		select {
		case <-trimmed:
		case <-timeout:
			return index.ErrFeedFull
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// before returns how many of the fixes lie before a mark.
func (f *feed) before(mark index.Mark) int {
	n := 0
	_, _ = fmt.Sscanf(string(mark), f.markFormat, &n)
	return min(max(n-f.dropped, 0), len(f.fixes))
}

func (f *feed) ReadFeed(_ context.Context, after index.Mark) ([]index.Fed, index.Mark, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clip(f.fixes[f.before(after):]), index.Mark(fmt.Sprintf(f.markFormat, f.dropped+len(f.fixes))), nil
}

func (f *feed) TrimFeed(_ context.Context, upTo index.Mark) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	n := f.before(upTo)
	f.fixes, f.dropped = append([]index.Fed(nil), f.fixes[n:]...), f.dropped+n
	close(f.trimmed)
	f.trimmed = make(chan struct{})
	return nil
}
