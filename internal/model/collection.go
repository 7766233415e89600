package model

// CollectionID identifies a collection. One that is deleted and made again gets a new id.
type CollectionID uint64

// Kind says how a collection's items are kept. It never changes.
type Kind string

// Places are items whose every write is durable before it is acknowledged.
const Places Kind = "places"

// ParseKind reads the name of a kind.
func ParseKind(s string) (Kind, error) {
	if Kind(s) == Places {
		return Places, nil
	}
	return "", Invalid.Errorf("", "%.40q is not a kind of collection: use places", s)
}

// Collection is a named set of items.
type Collection struct {
	ID   CollectionID
	Name string
	Kind Kind
}
