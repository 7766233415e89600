package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"time"
)

// Dispatch is the settings that make a live collection a fleet. Those left at zero are kept, or get their defaults.
type Dispatch struct {
	// Mode is "batch" or "nearest".
	Mode         string `json:"mode,omitempty"`
	Window       string `json:"window,omitempty"`
	OfferTimeout string `json:"offer_timeout,omitempty"`
	AutoAccept   *bool  `json:"auto_accept,omitempty"`
	Capacity     int    `json:"capacity,omitzero"`
}

// Order is what a job asks for. Only Fleet and Pickup are needed.
type Order struct {
	Fleet   string    `json:"fleet"`
	Pickup  Position  `json:"pickup"`
	Dropoff *Position `json:"dropoff,omitempty"`
	Radius  string    `json:"radius,omitempty"`
	// Filter is a condition on riders, as in a search.
	Filter      string `json:"filter,omitempty"`
	ExpireAfter string `json:"expire_after,omitempty"`
	// User is the end user who may read the job.
	User string          `json:"user,omitempty"`
	Data json.RawMessage `json:"data,omitempty"`
}

// Job is an order, and how it stands.
type Job struct {
	ID string `json:"id"`
	Order
	// State is "waiting", "offered", "assigned", "picked_up", "done", "cancelled" or "expired".
	State string `json:"state"`
	Rider string `json:"rider"`
	// RiderPosition is set while the job is assigned or picked up.
	RiderPosition  *Position `json:"rider_position"`
	CreatedAt      time.Time `json:"created_at"`
	UpdatedAt      time.Time `json:"updated_at"`
	ExpiresAt      time.Time `json:"expires_at"`
	OfferExpiresAt time.Time `json:"offer_expires_at"`
	// Warnings is set by PutJob, and tells why the job may find no rider.
	Warnings []string `json:"warnings"`
}

// Step is what a rider does with a job.
type Step string

// The steps.
const (
	Accept   Step = "accept"
	Decline  Step = "decline"
	PickUp   Step = "pickup"
	Complete Step = "complete"
)

func jobPath(id string) string { return "/v1/jobs/" + url.PathEscape(id) }

// PutJob makes a job. To repeat it is harmless, and another order under the same id fails with 409.
func (c *Client) PutJob(ctx context.Context, id string, order Order) (Job, error) {
	job, _, err := callJSON[Job](ctx, c, request{method: http.MethodPut, path: jobPath(id)}, order)
	return job, err
}

// Job reads a job.
func (c *Client) Job(ctx context.Context, id string) (Job, error) {
	job, _, err := call[Job](ctx, c, request{method: http.MethodGet, path: jobPath(id)})
	return job, err
}

// TakeStep has a rider take a step. To repeat it is harmless, and one that is out of turn fails with 409.
func (c *Client) TakeStep(ctx context.Context, id string, step Step, rider string) (Job, error) {
	job, _, err := callJSON[Job](ctx, c, request{method: http.MethodPost, path: jobPath(id) + "/" + string(step)}, map[string]string{"rider": rider})
	return job, err
}

// CancelJob cancels a job.
func (c *Client) CancelJob(ctx context.Context, id string) (Job, error) {
	job, _, err := call[Job](ctx, c, request{method: http.MethodPost, path: jobPath(id) + "/cancel"})
	return job, err
}

// JobQuery selects jobs. Parts left at zero select all.
type JobQuery struct {
	Fleet, Rider, State, User string
	Page
}

// Jobs returns a page of the jobs, the newest first.
func (c *Client) Jobs(ctx context.Context, q JobQuery) (jobs []Job, next string, err error) {
	list, _, err := call[struct {
		Jobs []Job
		Next string
	}](ctx, c, request{method: http.MethodGet, path: "/v1/jobs", query: q.query("fleet", q.Fleet, "rider", q.Rider, "state", q.State, "user", q.User)})
	return list.Jobs, list.Next, err
}
