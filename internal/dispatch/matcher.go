package dispatch

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/nearbydb/nearby/internal/dispatch/matching"
	"github.com/nearbydb/nearby/internal/index"
	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/query"
)

// pageJobs is the most jobs that are matched at once. Any later ones follow in the same round.
const pageJobs = 10_000

// matcher runs the rounds of all fleets.
type matcher struct {
	*Dispatcher
	last map[model.CollectionID]round // of the fleets that have waiting jobs
}

type round struct {
	before model.Instant // It took the jobs that were waiting before then.
	rested time.Time     // when the next may begin
}

// serve gives a round to each fleet whose turn has come, and goes on past one that fails.
func (m *matcher) serve(ctx context.Context) (failure error) {
	now := m.instant()
	fleets, err := m.fleetsInNeed(ctx)
	if err != nil {
		return err
	}
	rounds := make(map[model.CollectionID]round, len(fleets))
	for _, fleet := range fleets {
		last, before := m.last[fleet.ID], now+1
		if fleet.Dispatch.Mode == model.Batch { // Windows go by the clock, so every node has the same ones.
			before = now - now%model.Instant(0).Add(fleet.Dispatch.Window)
		}
		rounds[fleet.ID] = last
		if time.Now().Before(last.rested) || fleet.Dispatch.Mode == model.Batch && before == last.before {
			continue
		}
		thought, err := m.match(ctx, fleet, before)
		failure = cmp.Or(failure, err)
		if err == nil {
			rounds[fleet.ID] = round{before, time.Now().Add(thought - tickEvery/4)} // Jobs that nobody can take must not keep a core busy.
		}
	}
	m.last = rounds
	return failure
}

func (m *matcher) fleetsInNeed(ctx context.Context) (fleets []model.Collection, _ error) {
	if len(m.Catalog.Where((*model.Collection).IsFleet)) == 0 {
		return nil, nil
	} else if err := m.Catalog.Refresh(ctx); err != nil {
		return nil, err
	}
	err := m.DB.Each(ctx, "SELECT DISTINCT fleet_id FROM nearby_jobs WHERE state = 'waiting'", nil, func(row *sql.Rows) error {
		var id model.CollectionID
		err := row.Scan(&id)
		if fleet := m.Catalog.ByID(id); fleet.IsFleet() {
			fleets = append(fleets, fleet)
		}
		return err
	})
	return fleets, err
}

// match finds riders for the jobs that have waited since before an instant, and returns how long the search took.
func (d *Dispatcher) match(ctx context.Context, fleet model.Collection, before model.Instant) (thought time.Duration, _ error) {
	for after, more := model.Version(0), true; more; {
		start, now := time.Now(), d.instant()
		jobs, err := queryJobs(ctx, d.DB, "state = 'waiting' AND number > ? AND fleet_id = ? AND updated < ? AND expires > ? ORDER BY number LIMIT ?",
			after, fleet.ID, before, now, pageJobs)
		if err != nil || len(jobs) == 0 {
			return thought, err
		}
		wishes, filters := make([]matching.Job, len(jobs)), map[string]*query.Filter{}
		for i, j := range jobs {
			wishes[i] = j.wish(now, filters)
		}
		proposals, err := Propose(ctx, d.Index, fleet, wishes)
		thought += time.Since(start)
		if err != nil {
			return thought, err
		}
		for some := range slices.Chunk(proposals, stintJobs) {
			if _, err := d.transact(ctx, func(ctx context.Context, l *ledger) error { return l.decide(ctx, fleet.ID, jobs, some, filters) }); err != nil {
				return thought, err
			}
		}
		after, more = jobs[len(jobs)-1].Number, len(jobs) == pageJobs
	}
	return thought, nil
}

// decide makes the offers that still hold. Anything may have happened since they were proposed, on this node or another.
func (l *ledger) decide(ctx context.Context, in model.CollectionID, jobs []*Job, proposals []Proposal, filters map[string]*query.Filter) error {
	fleet, err := l.tx.Collection(ctx, in)
	if err != nil || !fleet.IsFleet() {
		return err
	}
	numbers, riders := make([]int64, len(proposals)), make([]string, len(proposals))
	for i, p := range proposals {
		numbers[i], riders[i] = int64(jobs[p.Job].Number), p.Rider
	}
	current, jobsErr := jobsNumbered(ctx, l.tx, numbers)
	claims, claimsErr := claimsOf(ctx, l.tx, in, slices.Compact(slices.Sorted(slices.Values(riders))))
	rows, err := l.Index.Get(ctx, fleet, riders...)
	if err = cmp.Or(jobsErr, claimsErr, err); err != nil {
		return err
	}
	for i, rider := range riders {
		j, held := current[model.Version(numbers[i])], claims[rider]
		rows[i].Attrs = rows[i].Attrs.WithJobs(len(held)) // for a filter on that, which this round may have changed
		if j == nil || j.State != model.Waiting || j.lapsed(l.now) || len(held) >= fleet.Dispatch.Capacity ||
			!available(&rows[i], &fleet, l.now) || !reaches(j.wish(l.now, filters), &rows[i]) {
			continue
		}
		seat := 0
		for slices.ContainsFunc(held, func(c claim) bool { return c.seat == seat }) {
			seat++
		}
		claims[rider] = append(held, claim{numbers[i], seat})
		l.offer(j, rider, seat, fleet.Dispatch)
	}
	return nil
}

// available reports whether a rider is on the map, and is not about to be taken off it.
func available(rider *index.Row, fleet *model.Collection, now model.Instant) bool {
	return rider.Position.Set && rider.Reported.Add(fleet.ExpireAfter) > now
}

func reaches(job matching.Job, rider *index.Row) bool {
	return job.Suits(&rider.Entry) && job.DistanceTo(&rider.Entry) <= job.Radius
}
