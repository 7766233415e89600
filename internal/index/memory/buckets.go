package memory

const (
	leafSize   = 64 // the most entries in a leaf
	bucketStep = 8  // a bucket's capacity is a multiple of this
	maxSpares  = 1024
)

// buckets recycles the arrays that hold leaves' entries. Leaves grow and shrink
// in small steps to stay nearly full, which would otherwise make much garbage.
type buckets struct {
	spare [leafSize/bucketStep + 1][][]entry
}

// take returns an empty bucket with room for n entries.
func (b *buckets) take(n int) []entry {
	class := (n + bucketStep - 1) / bucketStep
	spare := b.spare[class]
	if len(spare) == 0 {
		return make([]entry, 0, class*bucketStep)
	}
	bucket := spare[len(spare)-1]
	spare[len(spare)-1] = nil
	b.spare[class] = spare[:len(spare)-1]
	return bucket
}

func (b *buckets) give(bucket []entry) {
	if class := cap(bucket) / bucketStep; class > 0 && len(b.spare[class]) < maxSpares {
		b.spare[class] = append(b.spare[class], bucket[:0])
	}
}

// resize moves entries into a bucket with room for n.
func (b *buckets) resize(entries []entry, n int) []entry {
	defer b.give(entries)
	return append(b.take(n), entries...)
}
