package matching

// None stands for no seat, or no job.
const None = -1

// Option is a seat that a job could have. The cost may be negative.
type Option struct {
	Seat int32
	Cost float64
}

// Solve returns each job's seat, or None. No other choice among the options serves more jobs, or as many at a lower cost.
//
// It first finds where seats are short and where jobs are. In each part the short side is matched in full, so with that
// side as the rows, both parts together are an ordinary assignment problem, in which every search for a free column ends.
func Solve(options [][]Option, seats int) []int32 {
	jobs, m := int32(len(options)), largestMatching(options, seats)
	a := newAssignment(len(options) + seats) // Jobs, and then seats, are numbered alike as rows and as columns.
	for job := range jobs {
		for _, o := range options[job] {
			if m.crowdedJob[job] {
				a.edges[jobs+o.Seat] = append(a.edges[jobs+o.Seat], edge{job, o.Cost})
			} else if !m.crowdedSeat[o.Seat] {
				a.edges[job] = append(a.edges[job], edge{jobs + o.Seat, o.Cost})
			}
		}
	}
	for row, edges := range a.edges {
		if len(edges) > 0 {
			a.assign(int32(row))
		}
	}
	seatOf := unmatched(len(options))
	for job := range seatOf {
		if partner := max(a.columnOf[job], a.rowOf[job]); partner != None {
			seatOf[job] = partner - jobs
		}
	}
	return seatOf
}

// assignment gives rows their columns one by one, each along a shortest augmenting path, as Jonker and Volgenant do.
//
// Its invariant: every assigned row has a column whose cost plus price is the least among its edges, and a free column's price is zero.
type assignment struct {
	edges           [][]edge
	columnOf, rowOf []int32
	paid            []float64 // the cost of each row's own edge
	price           []float64 // of each column

	// Of the search under way, for each column.
	reached, settled []int32 // the last row whose search has done so
	from             []int32
	way, lastCost    []float64 // of the shortest path to it, and of that path's last edge
	frontier         frontier
}

type edge struct {
	column int32
	cost   float64
}

func newAssignment(n int) *assignment {
	return &assignment{
		edges: make([][]edge, n), columnOf: unmatched(n), rowOf: unmatched(n), paid: make([]float64, n), price: make([]float64, n),
		reached: unmatched(n), settled: unmatched(n), from: make([]int32, n), way: make([]float64, n), lastCost: make([]float64, n),
	}
}

func (a *assignment) assign(first int32) {
	var passed []int32
	a.frontier = a.frontier[:0]
	a.relax(first, first, 0)
	for {
		column := a.frontier.pop()
		if a.settled[column] == first {
			continue
		}
		if row := a.rowOf[column]; row != None {
			a.settled[column], passed = first, append(passed, column)
			a.relax(first, row, a.way[column]-a.paid[row]-a.price[column])
			continue
		}
		for _, dearer := range passed {
			a.price[dearer] += a.way[column] - a.way[dearer]
		}
		for c := column; c != None; c = a.columnOf[a.from[c]] {
			a.paid[a.from[c]] = a.lastCost[c]
		}
		shift(column, a.from, a.columnOf, a.rowOf)
		return
	}
}

// relax extends the search of the row first along the edges of another.
func (a *assignment) relax(first, row int32, base float64) {
	for _, e := range a.edges[row] {
		c := e.column
		if way := base + e.cost + a.price[c]; a.reached[c] != first || way < a.way[c] && a.settled[c] != first {
			a.reached[c], a.from[c], a.way[c], a.lastCost[c] = first, row, way, e.cost
			a.frontier.push(lead{way, c, a.rowOf[c] == None})
		}
	}
}
