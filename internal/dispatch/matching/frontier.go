package matching

// lead is a column that a search has reached.
type lead struct {
	way    float64
	column int32
	free   bool
}

// before puts a free column first among equals, since it ends the search.
func (l lead) before(o lead) bool { return l.way < o.way || l.way == o.way && l.free && !o.free }

// frontier is a binary heap of leads. container/heap would allocate for each.
type frontier []lead

func (f *frontier) push(l lead) {
	*f = append(*f, l)
	for h, i := *f, len(*f)-1; i > 0 && h[i].before(h[(i-1)/2]); i = (i - 1) / 2 {
		h[i], h[(i-1)/2] = h[(i-1)/2], h[i]
	}
}

func (f *frontier) pop() (column int32) {
	h, last := *f, len(*f)-1
	column, h[0], *f = h[0].column, h[last], h[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && h[child+1].before(h[child]) {
			child++
		}
		if !h[child].before(h[i]) {
			break
		}
		h[i], h[child] = h[child], h[i]
	}
	return column
}
