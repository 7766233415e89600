package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"
)

const (
	batchSize = 10_000
	// mostQueued bounds the reports that wait while the server is away.
	mostQueued  = 1_000_000
	requestTime = 15 * time.Second
	longestWait = 5 * time.Second
)

// The errors of Reporter.Report.
var (
	ErrQueueFull = errors.New("a million reports wait for the server already")
	ErrClosed    = errors.New("the reporter is closed")
)

// ReporterOptions adjust a Reporter. Those left at zero get their defaults.
type ReporterOptions struct {
	// An item's position is sent once it is MinMove metres from the last one sent, or MinInterval later: 50 and 10 s.
	MinMove     float64
	MinInterval time.Duration
	// BatchEvery is how long reports gather: 100 ms.
	BatchEvery time.Duration
	// OnError, if set, is told of each Rejection and each failed request. Only a refusal by the server is not retried.
	OnError func(error)
}

// Reporter thins positions, and sends them in batches and in order until the server has them. It is safe for concurrent use.
type Reporter struct {
	client     *Client
	collection string
	options    ReporterOptions
	abort      context.CancelFunc
	done       chan struct{}

	mu     sync.Mutex
	items  map[string]*lastSent
	queue  []Report
	closed bool
}

type lastSent struct {
	Report
	when time.Time // by this machine's clock
	held *Report   // the latest since, which is sent if no other comes
}

// NewReporter returns a reporter on the items of a live collection. It must be closed.
func (c *Client) NewReporter(collection string, options ReporterOptions) *Reporter {
	options.MinMove, options.MinInterval = cmp.Or(options.MinMove, 50), cmp.Or(options.MinInterval, 10*time.Second)
	options.BatchEvery = cmp.Or(options.BatchEvery, 100*time.Millisecond)
	if options.OnError == nil {
		options.OnError = func(error) {}
	}
	ctx, abort := context.WithCancel(context.Background())
	r := &Reporter{client: c, collection: collection, options: options, abort: abort, done: make(chan struct{}), items: map[string]*lastSent{}}
	go r.run(ctx)
	return r
}

// Report offers a position, and returns at once. One without a time gets the present, which it keeps however late it arrives.
func (r *Reporter) Report(report Report) error {
	now := time.Now()
	if report.At.IsZero() {
		report.At = now
	}
	if _, err := json.Marshal(report); err != nil { // such as a NaN, which would fail its whole batch
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch last := r.items[report.ID]; {
	case r.closed:
		return ErrClosed
	case len(r.queue) >= mostQueued:
		return ErrQueueFull
	case last == nil || report.At.Sub(last.At).Abs() >= r.options.MinInterval || metresBetween(last.Position, report.Position) >= r.options.MinMove:
		r.enqueue(report, now)
	default:
		last.held = &report
	}
	return nil
}

func (r *Reporter) enqueue(report Report, now time.Time) {
	r.queue, r.items[report.ID] = append(r.queue, report), &lastSent{Report: report, when: now}
}

func metresBetween(p, q Position) float64 {
	const radians, earthRadius = math.Pi / 180, 6372797.560856
	a, b := math.Sin((q.Lat-p.Lat)*radians/2), math.Sin((q.Lon-p.Lon)*radians/2)
	return 2 * earthRadius * math.Asin(min(math.Sqrt(a*a+math.Cos(p.Lat*radians)*math.Cos(q.Lat*radians)*b*b), 1))
}

// Close sends all that is left, and gives up when ctx ends.
func (r *Reporter) Close(ctx context.Context) error {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	defer r.abort()
	defer context.AfterFunc(ctx, r.abort)()
	<-r.done
	if len(r.queue) > 0 {
		return fmt.Errorf("%d reports were not sent: %w", len(r.queue), ctx.Err())
	}
	return nil
}

func (r *Reporter) run(ctx context.Context) {
	defer close(r.done)
	for wait := r.options.BatchEvery; ; {
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
		closed := r.release()
		if sent := r.sendAll(ctx); closed && sent || ctx.Err() != nil {
			return
		} else if sent {
			wait = r.options.BatchEvery
		} else {
			wait = min(wait+rand.N(2*wait), longestWait) // at random, so that many devices do not come back at once
		}
	}
}

// release queues the held reports whose time has come, and forgets the items that are quiet. It reports whether r is closed.
func (r *Reporter) release() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	for id, last := range r.items {
		switch {
		case now.Sub(last.when) < r.options.MinInterval && !r.closed:
		case last.held != nil:
			r.enqueue(*last.held, now)
		default:
			delete(r.items, id)
		}
	}
	return r.closed
}

// sendAll sends what is queued, and reports whether there is nothing to retry.
func (r *Reporter) sendAll(ctx context.Context) bool {
	for more := true; more; {
		r.mu.Lock()
		batch := r.queue[:min(len(r.queue), batchSize)]
		r.mu.Unlock()
		if len(batch) > 0 && !r.send(ctx, batch) {
			return false
		}
		r.mu.Lock()
		r.queue, more = r.queue[len(batch):], len(batch) == batchSize
		r.mu.Unlock()
	}
	return true
}

func (r *Reporter) send(ctx context.Context, batch []Report) (settled bool) {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	reported, err := r.client.Report(ctx, r.collection, batch...)
	for _, rejection := range reported.Rejected {
		r.options.OnError(rejection)
	}
	if err == nil {
		return true
	}
	r.options.OnError(err)
	refusal, answered := errors.AsType[*Error](err)
	return answered && refusal.Status < http.StatusInternalServerError && refusal.Status != http.StatusTooManyRequests && refusal.Status != http.StatusRequestTimeout
}
