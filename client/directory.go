package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// Page selects a part of a list. The zero Page is its first 100.
type Page struct {
	Limit int
	// Cursor is the next that the previous page returned, which is empty after the last.
	Cursor string
}

// query returns the page's parameters, with those of the pairs of names and values that have a value.
func (p Page) query(pairs ...string) url.Values {
	query := url.Values{}
	pairs = append(pairs, "cursor", p.Cursor)
	if p.Limit != 0 {
		query.Set("limit", strconv.Itoa(p.Limit))
	}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return query
}

// Review is what one user says of one item.
type Review struct {
	// User is empty where an end user reads another's review.
	User  string `json:"user,omitempty"`
	Stars int    `json:"stars"`
	Text  string `json:"text,omitempty"`
	// At is when it last changed.
	At time.Time `json:"at,omitzero"`
}

func reviewPath(collection, id, user string) string {
	return itemPath(collection, id) + "/reviews/" + url.PathEscape(user)
}

// PutReview makes or replaces a user's review of an item.
func (c *Client) PutReview(ctx context.Context, collection, id string, review Review) error {
	_, _, err := callJSON[none](ctx, c, request{method: http.MethodPut, path: reviewPath(collection, id, review.User)}, review)
	return err
}

// DeleteReview deletes a user's review of an item.
func (c *Client) DeleteReview(ctx context.Context, collection, id, user string) error {
	return c.do(ctx, http.MethodDelete, reviewPath(collection, id, user), nil)
}

// Reviews returns a page of an item's own reviews, the newest first.
func (c *Client) Reviews(ctx context.Context, collection, id string, page Page) (reviews []Review, next string, err error) {
	list, _, err := call[struct {
		Reviews []Review
		Next    string
	}](ctx, c, request{method: http.MethodGet, path: itemPath(collection, id) + "/reviews", query: page.query()})
	return list.Reviews, list.Next, err
}

// Booking is a user's appointment with an item.
type Booking struct {
	ID         string    `json:"id"`
	Collection string    `json:"collection,omitempty"`
	Item       string    `json:"item,omitempty"`
	User       string    `json:"user,omitempty"`
	At         time.Time `json:"at,omitzero"`
	// Status is "booked", "done" or "cancelled".
	Status string          `json:"status,omitempty"`
	Data   json.RawMessage `json:"data,omitempty"`
}

func bookingPath(id string) string { return "/v1/bookings/" + url.PathEscape(id) }

// PutBooking makes a booking or replaces it, and returns it as stored.
func (c *Client) PutBooking(ctx context.Context, b Booking) (Booking, error) {
	stored, _, err := callJSON[Booking](ctx, c, request{method: http.MethodPut, path: bookingPath(b.ID)}, b)
	return stored, err
}

// PatchBooking changes the parts of a booking that b does not leave at zero, and returns it as stored.
func (c *Client) PatchBooking(ctx context.Context, b Booking) (Booking, error) {
	stored, _, err := callJSON[Booking](ctx, c, request{method: http.MethodPatch, path: bookingPath(b.ID)}, b)
	return stored, err
}

// Booking reads a booking.
func (c *Client) Booking(ctx context.Context, id string) (Booking, error) {
	found, _, err := call[Booking](ctx, c, request{method: http.MethodGet, path: bookingPath(id)})
	return found, err
}

// BookingQuery selects bookings. Parts left at zero select all.
type BookingQuery struct {
	// Together, these select the bookings that were made under an item too.
	Collection, Item string
	User, Status     string
	// To is the first time that is left out.
	From, To time.Time
	Page
}

// Bookings returns a page of the bookings that the caller may see, the latest first.
func (c *Client) Bookings(ctx context.Context, q BookingQuery) (bookings []Booking, next string, err error) {
	query := withTimes(q.query("collection", q.Collection, "item", q.Item, "user", q.User, "status", q.Status), q.From, q.To)
	list, _, err := call[struct {
		Bookings []Booking
		Next     string
	}](ctx, c, request{method: http.MethodGet, path: "/v1/bookings", query: query})
	return list.Bookings, list.Next, err
}

// Follow is an item that a user follows, and since when.
type Follow struct {
	Hit
	At time.Time `json:"at"`
}

func userPath(user string) string { return "/v1/users/" + url.PathEscape(user) }

func followPath(user, collection, id string) string {
	return userPath(user) + "/follows/" + url.PathEscape(collection) + "/" + url.PathEscape(id)
}

// Follow has a user follow an item.
func (c *Client) Follow(ctx context.Context, user, collection, id string) error {
	return c.do(ctx, http.MethodPut, followPath(user, collection, id), nil)
}

// Unfollow has a user not follow an item.
func (c *Client) Unfollow(ctx context.Context, user, collection, id string) error {
	return c.do(ctx, http.MethodDelete, followPath(user, collection, id), nil)
}

// Follows returns a page of a user's follows, the newest first. If centre is not nil, each has its distance from there.
func (c *Client) Follows(ctx context.Context, user string, centre *Position, page Page) (follows []Follow, next string, err error) {
	list, _, err := call[struct {
		Follows []Follow
		Next    string
	}](ctx, c, request{method: http.MethodGet, path: userPath(user) + "/follows", query: page.query(centre.pairs()...)})
	return list.Follows, list.Next, err
}
