package memory

const (
	pageBits = 10
	pageSize = 1 << pageBits
)

// paged is an array that grows a page at a time, so growth never copies much nor leaves much garbage.
// A page that was never written takes no memory. The first page starts small, for small collections.
type paged[I ~uint32, T any] struct{ pages [][]T }

// get returns element i, which is zero if it was never set.
func (p *paged[I, T]) get(i I) (v T) {
	if n := int(i >> pageBits); n < len(p.pages) {
		if page := p.pages[n]; int(i%pageSize) < len(page) {
			return page[i%pageSize]
		}
	}
	return v
}

// at returns element i, which must have been made.
func (p *paged[I, T]) at(i I) *T { return &p.pages[i>>pageBits][i%pageSize] }

// make returns element i, making room for it. That may move the first page, and so outdate earlier pointers.
func (p *paged[I, T]) make(i I) *T {
	if n := int(i >> pageBits); n >= len(p.pages) || int(i%pageSize) >= len(p.pages[n]) {
		p.grow(n, int(i%pageSize))
	}
	return p.at(i)
}

// setIn writes element i. A zero takes no room, so a column that a collection does not use costs it nothing.
func setIn[I ~uint32, T comparable](p *paged[I, T], i I, v T) {
	if p.get(i) != v {
		*p.make(i) = v
	}
}

func (p *paged[I, T]) grow(page, offset int) {
	for page >= len(p.pages) {
		p.pages = append(p.pages, nil)
	}
	size := pageSize
	if page == 0 {
		size = min(2*offset+2, pageSize)
	}
	grown := make([]T, size)
	copy(grown, p.pages[page])
	p.pages[page] = grown
}
