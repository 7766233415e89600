package dispatch

import (
	"context"

	"github.com/nearbydb/nearby/internal/dispatch/matching"
	"github.com/nearbydb/nearby/internal/geo"
	"github.com/nearbydb/nearby/internal/index"
	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/query"
)

// Proposal is a rider for the job at some place in a list.
type Proposal struct {
	Job   int
	Rider string
}

// Propose matches jobs, the oldest first, with the free riders that an index has of a fleet. It changes nothing.
func Propose(ctx context.Context, x index.Index, fleet model.Collection, jobs []matching.Job) ([]Proposal, error) {
	size, err := x.Len(ctx, fleet)
	if err != nil {
		return nil, err
	}
	m := muster{index: x, fleet: fleet}
	if len(jobs)*len(jobs) < size {
		err = m.around(ctx, jobs)
	} else {
		err = m.all(ctx, size)
	}
	if err != nil {
		return nil, err
	}
	var proposals []Proposal
	for _, pair := range matching.Match(fleet.Dispatch, jobs, m.riders) {
		proposals = append(proposals, Proposal{pair.Job, m.riders[pair.Rider].ID})
	}
	return proposals, nil
}

// muster gathers free riders, each once. Either way of doing so finds all whom the rules could choose.
type muster struct {
	index  index.Index
	fleet  model.Collection
	seen   map[string]bool
	riders []matching.Rider
}

func (m *muster) add(rider *model.Entry) {
	if seats := m.fleet.Dispatch.Capacity - rider.Attrs.Jobs(); seats > 0 && rider.Position.Set && !m.seen[rider.ID] {
		m.seen[rider.ID], m.riders = true, append(m.riders, matching.Rider{Entry: *rider, Seats: seats})
	}
}

// around takes as many riders near each job as there are jobs, since the other jobs cannot use up more.
func (m *muster) around(ctx context.Context, jobs []matching.Job) (err error) {
	var hits []query.Hit
	m.seen = map[string]bool{}
	for i := 0; i < len(jobs) && err == nil; i++ {
		j := &jobs[i]
		free := query.Selection{
			Centre: &query.Centre{Ruler: geo.NewRuler(j.Pickup, geo.Sphere), Radius: j.Radius},
			Filter: j.Filter.Below(model.JobsField, float64(m.fleet.Dispatch.Capacity)),
		}
		hits, err = m.index.Search(ctx, m.fleet, &query.Search{Selection: free, Order: query.ByDistance(), Limit: len(jobs) + len(j.Asked)}, hits[:0])
		for k := range hits {
			m.add(&hits[k].Entry)
		}
	}
	return err
}

func (m *muster) all(ctx context.Context, size int) error {
	m.seen, m.riders = make(map[string]bool, size), make([]matching.Rider, 0, size)
	for rows, err := range index.All(ctx, m.index, m.fleet) {
		if err != nil {
			return err
		}
		for i := range rows {
			m.add(&rows[i].Entry)
		}
	}
	return nil
}
