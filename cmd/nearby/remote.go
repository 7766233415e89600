package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/nearbydb/nearby/client"
)

// remote holds the flags of the commands that talk to a server.
type remote struct {
	URL string `default:"http://127.0.0.1:7380" help:"The server."`
	Key string `placeholder:"KEY" help:"The key, if the server needs one."`
	CRS string `placeholder:"NAME" help:"The system of the coordinates: wgs84, gcj02 or bd09."`
}

func (r *remote) client() *client.Client {
	c := client.New(r.URL, r.Key)
	c.CRS = r.CRS
	return c
}

// explain puts an error of the client in the terms of the command line.
func (r *remote) explain(err error) error {
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return fmt.Errorf("no server answers at %s (%w): start one with `nearby serve`, or name it with --url", r.URL, failed.Err)
	}
	if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status == http.StatusUnauthorized {
		return errors.New("the server needs a valid key: give it with --key or NEARBY_KEY")
	}
	return err
}
