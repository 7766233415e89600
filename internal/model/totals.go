package model

import (
	"encoding/binary"
	"slices"
)

// Totals sum up the reviews and bookings of an item and of all under it, or are a change to those sums.
type Totals struct {
	Reviews, Stars, Positive, Bookings int64

	// Rated says that a review was ever counted.
	Rated bool
	// BookedSince is the version at which a booking was first counted, or zero.
	// A booking from before then was of an earlier item that had the same id.
	BookedSince Version
}

// Plus returns the sum of t and o.
func (t Totals) Plus(o Totals) Totals {
	if t.BookedSince == 0 {
		t.BookedSince = o.BookedSince
	}
	return Totals{t.Reviews + o.Reviews, t.Stars + o.Stars, t.Positive + o.Positive, t.Bookings + o.Bookings, t.Rated || o.Rated, t.BookedSince}
}

// Minus returns what is left of t without o.
func (t Totals) Minus(o Totals) Totals {
	return t.Plus(Totals{Reviews: -o.Reviews, Stars: -o.Stars, Positive: -o.Positive, Bookings: -o.Bookings})
}

// fields returns the fields that t decides, whatever a writer supplies. Without a review, there is no rating.
func (t Totals) fields() (fields []Field) {
	if t.BookedSince != 0 {
		fields = append(fields, Field{"bookings", NumberValue(float64(t.Bookings))})
	}
	if !t.Rated {
		return fields
	}
	var rating, positive Value
	if n := float64(t.Reviews); n > 0 {
		rating, positive = NumberValue(float64(t.Stars)/n), NumberValue(float64(t.Positive)/n)
	}
	return append(fields, Field{"rating", rating}, Field{"positive_rate", positive}, Field{"reviews", NumberValue(float64(t.Reviews))})
}

// dropFrom removes the fields that t decides.
func (t Totals) dropFrom(fields []Field) []Field {
	for _, decided := range t.fields() {
		fields = slices.DeleteFunc(fields, func(f Field) bool { return f.Name == decided.Name })
	}
	return fields
}

// appendTo packs an item's totals as six uvarints.
func (t Totals) appendTo(b []byte) []byte {
	rated := int64(0)
	if t.Rated {
		rated = 1
	}
	for _, n := range [...]int64{t.Reviews, t.Stars, t.Positive, t.Bookings, rated, int64(t.BookedSince)} {
		b = binary.AppendUvarint(b, uint64(n))
	}
	return b
}

func (u *Unpacker) totals() Totals {
	return Totals{int64(u.Uvarint()), int64(u.Uvarint()), int64(u.Uvarint()), int64(u.Uvarint()), u.Uvarint() != 0, Version(u.Uvarint())}
}
