package matching

import "slices"

// matching gives each job at most one seat, and each seat at most one job.
type matching struct {
	seatOf, jobOf []int32
	// The crowded jobs are those that some largest matching leaves out, and the crowded seats are their options.
	// Every largest matching gives all crowded seats to crowded jobs, and serves all other jobs.
	crowdedJob, crowdedSeat []bool
}

// largestMatching serves as many jobs as can be, whatever that costs, and prefers the earlier ones.
func largestMatching(options [][]Option, seats int) *matching {
	m := &matching{unmatched(len(options)), unmatched(seats), make([]bool, len(options)), make([]bool, seats)}
	from := make([]int32, seats) // the job by which a search has reached each seat
	for job := range options {
		m.serve(int32(job), options, from)
	}
	return m
}

func unmatched(n int) []int32 { return slices.Repeat([]int32{None}, n) }

// serve looks, breadth first, for a chain of jobs that can each move on to another seat. It marks all it passes as crowded,
// and takes that back if it succeeds. So no later search goes where one has failed.
func (m *matching) serve(first int32, options [][]Option, from []int32) {
	queue := []int32{first}
	m.crowdedJob[first] = true
	for i := 0; i < len(queue); i++ {
		for _, o := range options[queue[i]] {
			if m.crowdedSeat[o.Seat] {
				continue
			}
			from[o.Seat] = queue[i]
			if holder := m.jobOf[o.Seat]; holder != None {
				m.crowdedSeat[o.Seat], m.crowdedJob[holder], queue = true, true, append(queue, holder)
				continue
			}
			for _, job := range queue {
				m.crowdedJob[job] = false
				if job != first {
					m.crowdedSeat[m.seatOf[job]] = false
				}
			}
			shift(o.Seat, from, m.seatOf, m.jobOf)
			return
		}
	}
}

// shift fills a free column, and moves each row along the path by which a search has reached it.
func shift(column int32, from, columnOf, rowOf []int32) {
	for column != None {
		row := from[column]
		rowOf[column], columnOf[row], column = row, column, columnOf[row]
	}
}
