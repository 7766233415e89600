package client

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// Event is something that has happened to an item. A webhook's request has one as its body.
type Event struct {
	ID uint64 `json:"id"`
	// Type is "fence.enter", "fence.exit", "fence.dwell", "item.expired", or "job." and a job's new state.
	Type       string    `json:"type"`
	At         time.Time `json:"at"`
	Collection string    `json:"collection"`
	// Item is, for a job, its rider or the one that it has just lost.
	Item  string `json:"item"`
	Job   string `json:"job,omitempty"`
	Fence string `json:"fence,omitempty"`
	// Reason is "expired" or "deleted" for an exit that no report caused. For a job that has lost its rider, it is "declined", "timeout" or "deleted".
	Reason string `json:"reason,omitempty"`
	// Position is that of the report that caused it, if one did.
	*Position
}

// EventQuery selects events. Parts left at zero select all. The page's cursor may also be "now".
type EventQuery struct {
	Types            []string
	Collection, Item string
	Job              string
	Page
}

// EventPage is a run of the log.
type EventPage struct {
	Events []Event `json:"events"`
	// Next is the cursor from which to read on, now or later, and More says whether the log goes on past that already.
	Next string `json:"next"`
	More bool   `json:"more"`
}

// Events returns a page of the events, the oldest first.
func (c *Client) Events(ctx context.Context, q EventQuery) (EventPage, error) {
	query := q.query("collection", q.Collection, "item", q.Item, "job", q.Job)
	query["type"] = q.Types
	page, _, err := call[EventPage](ctx, c, request{method: http.MethodGet, path: "/v1/events", query: query})
	return page, err
}

// Webhook is a receiver of events.
type Webhook struct {
	ID  string `json:"id"`
	URL string `json:"url"`
	// Types are those that it gets, or nil for all.
	Types []string `json:"types,omitempty"`
	// Secret signs its requests. One is made unless it is given, and only PutWebhook returns it.
	Secret string `json:"secret,omitempty"`

	// Backlog is the events that it has yet to take, and Dropped those that it failed to take for a day.
	Backlog     int       `json:"backlog,omitzero"`
	Dropped     int       `json:"dropped,omitzero"`
	LastError   string    `json:"last_error,omitempty"`
	LastErrorAt time.Time `json:"last_error_at,omitzero"`
}

func webhookPath(id string) string { return "/v1/webhooks/" + url.PathEscape(id) }

// PutWebhook makes a webhook or changes it, and returns it as stored.
func (c *Client) PutWebhook(ctx context.Context, h Webhook) (Webhook, error) {
	stored, _, err := callJSON[Webhook](ctx, c, request{method: http.MethodPut, path: webhookPath(h.ID)}, h)
	return stored, err
}

// Webhook reads a webhook.
func (c *Client) Webhook(ctx context.Context, id string) (Webhook, error) {
	found, _, err := call[Webhook](ctx, c, request{method: http.MethodGet, path: webhookPath(id)})
	return found, err
}

// DeleteWebhook deletes a webhook with its backlog.
func (c *Client) DeleteWebhook(ctx context.Context, id string) error {
	return c.do(ctx, http.MethodDelete, webhookPath(id), nil)
}
