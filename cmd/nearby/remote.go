package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/nearbydb/nearby/client"
)

// endpoint holds the flags of the commands that talk to a server.
type endpoint struct {
	URL string `default:"http://127.0.0.1:7380" help:"The server."`
	Key string `placeholder:"KEY" help:"The key, if the server needs one."`
}

func (r *endpoint) client() *client.Client { return client.New(r.URL, r.Key) }

// remote is an endpoint, for a command that deals in positions.
type remote struct {
	endpoint
	CRS string `placeholder:"NAME" help:"The system of the coordinates: wgs84, gcj02 or bd09."`
}

func (r *remote) client() *client.Client {
	c := r.endpoint.client()
	c.CRS = r.CRS
	return c
}

// explain puts an error of the client in the terms of the command line.
func (r *endpoint) explain(err error) error {
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return fmt.Errorf("no server answers at %s (%w): start one with `nearby serve`, or name it with --url", r.URL, failed.Err)
	}
	if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status == http.StatusUnauthorized {
		return errors.New("the server needs a valid key: give it with --key or NEARBY_KEY")
	}
	return err
}
