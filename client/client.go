// Package client is the Go client of Nearby's HTTP API.
//
//	c := client.New(client.DefaultURL, "")
//	result, err := c.Search(ctx, client.Search{
//		In:     []string{"restaurants"},
//		Centre: &client.Position{Lon: 121.47, Lat: 31.23},
//		Radius: "3km",
//		Filter: "rating > 4",
//	})
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// DefaultURL is where a server listens unless told otherwise.
const DefaultURL = "http://127.0.0.1:7380"

// Client talks to one server. It is safe for concurrent use.
type Client struct {
	// HTTP sends the requests.
	HTTP *http.Client
	// CRS is the system of all coordinates, sent and received: "gcj02", "bd09", or empty for WGS84.
	CRS string

	url, key string
}

// New returns a client of the server at a URL. key is an API key or an end user's token, and may be empty if the server has no login.
func New(serverURL, key string) *Client {
	if !strings.Contains(serverURL, "://") {
		serverURL = "http://" + serverURL
	}
	return &Client{HTTP: http.DefaultClient, url: strings.TrimRight(serverURL, "/"), key: key}
}

// Error is the server's refusal of a request. With a status below 500, nothing was written.
type Error struct {
	Status int    `json:"status"`
	Detail string `json:"detail"`
	// Field is the part of the request at fault, if any.
	Field string `json:"field"`
}

func (e *Error) Error() string { return e.Detail }

// Ready returns nil if the server will answer searches.
func (c *Client) Ready(ctx context.Context) error {
	return c.do(ctx, http.MethodGet, "/readyz", nil)
}

// do makes a request that has no body, and whose reply holds nothing of interest.
func (c *Client) do(ctx context.Context, method, path string, query url.Values) error {
	_, _, err := call[none](ctx, c, request{method: method, path: path, query: query})
	return err
}

type request struct {
	method, path string
	query        url.Values
	ifMatch      string
	contentType  string
	body         io.Reader
}

// none stands for a reply that holds nothing of interest.
type none struct{}

// callJSON is call, with body as JSON.
func callJSON[Reply, Body any](ctx context.Context, c *Client, r request, body Body) (reply Reply, etag string, err error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return reply, "", err
	}
	r.contentType, r.body = "application/json", bytes.NewReader(encoded)
	return call[Reply](ctx, c, r)
}

func call[Reply any](ctx context.Context, c *Client, r request) (reply Reply, etag string, err error) {
	response, err := c.send(ctx, r)
	if err != nil {
		return reply, "", err
	}
	defer response.Body.Close()
	if err := c.refusal(response); err != nil {
		return reply, "", err
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return reply, "", err
	}
	if len(body) > 0 {
		if err := json.Unmarshal(body, &reply); err != nil {
			return reply, "", fmt.Errorf("read the reply of %s: %w", c.url, err)
		}
	}
	return reply, response.Header.Get("ETag"), nil
}

// refusal returns the error that a response holds, if it is no success.
func (c *Client) refusal(response *http.Response) error {
	if response.StatusCode < http.StatusMultipleChoices {
		return nil
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	refusal := &Error{Status: response.StatusCode}
	if json.Unmarshal(body, refusal) != nil || refusal.Detail == "" {
		refusal.Detail = fmt.Sprintf("%s answered %s", c.url, response.Status)
	}
	return refusal
}

func (c *Client) send(ctx context.Context, r request) (*http.Response, error) {
	if r.query == nil {
		r.query = url.Values{}
	}
	if c.CRS != "" && strings.HasPrefix(r.path, "/v1/") {
		r.query.Set("crs", c.CRS)
	}
	req, err := http.NewRequestWithContext(ctx, r.method, c.url+r.path, r.body)
	if err != nil {
		return nil, err
	}
	req.URL.RawQuery = r.query.Encode()
	if c.key != "" {
		req.Header.Set("Authorization", "Bearer "+c.key)
	}
	if r.ifMatch != "" {
		req.Header.Set("If-Match", r.ifMatch)
	}
	if r.contentType != "" {
		req.Header.Set("Content-Type", r.contentType)
	}
	return c.HTTP.Do(req)
}
