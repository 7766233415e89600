package client

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// Key describes an API key.
type Key struct {
	ID string `json:"id,omitempty"`
	// Key is the key itself, which only CreateKey returns.
	Key  string `json:"key,omitempty"`
	Name string `json:"name,omitempty"`
	// Role is "read", "write" or "admin".
	Role string `json:"role"`
	// Collections are those that it is limited to, or nil for all.
	Collections []string `json:"collections,omitzero"`
	// RateLimit is its requests a second, or zero for the server's limit.
	RateLimit int       `json:"rate_limit,omitzero"`
	Created   time.Time `json:"created,omitzero"`
}

// CreateKey makes the API key that k describes.
func (c *Client) CreateKey(ctx context.Context, k Key) (Key, error) {
	made, _, err := callJSON[Key](ctx, c, request{method: http.MethodPost, path: "/v1/keys"}, k)
	return made, err
}

// Keys returns a page of the API keys, by id.
func (c *Client) Keys(ctx context.Context, page Page) (keys []Key, next string, err error) {
	list, _, err := call[struct {
		Keys []Key
		Next string
	}](ctx, c, request{method: http.MethodGet, path: "/v1/keys", query: page.query()})
	return list.Keys, list.Next, err
}

// RevokeKey revokes the API key that has an id.
func (c *Client) RevokeKey(ctx context.Context, id string) error {
	return c.do(ctx, http.MethodDelete, "/v1/keys/"+url.PathEscape(id), nil)
}

// Grant opens an item, and all under it, to an end user.
type Grant struct {
	Collection string `json:"collection"`
	// Item is empty for every item of the collection.
	Item string `json:"item,omitempty"`
	// Role is "viewer" or "manager".
	Role string `json:"role"`
}

type grantList struct {
	Grants []Grant `json:"grants"`
}

// PutGrants replaces all of a user's grants.
func (c *Client) PutGrants(ctx context.Context, user string, grants ...Grant) error {
	_, _, err := callJSON[none](ctx, c, request{method: http.MethodPut, path: userPath(user) + "/grants"}, grantList{append([]Grant{}, grants...)})
	return err
}

// Grants returns a user's grants.
func (c *Client) Grants(ctx context.Context, user string) ([]Grant, error) {
	list, _, err := call[grantList](ctx, c, request{method: http.MethodGet, path: userPath(user) + "/grants"})
	return list.Grants, err
}
