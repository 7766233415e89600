package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/nearbydb/nearby/client"
)

// endpoint holds the flags of the commands that talk to a server.
type endpoint struct {
	URL string      `default:"http://127.0.0.1:7380" help:"The server."`
	Key string      `placeholder:"KEY" help:"The key, if the server needs one."`
	CA  authorities `name:"ca" placeholder:"FILE" help:"The certificates to trust for https://, in place of the system's."`
}

type authorities struct{ pool *x509.CertPool }

func (a *authorities) UnmarshalText(path []byte) error {
	certificates, err := os.ReadFile(string(path))
	if a.pool = x509.NewCertPool(); err == nil && !a.pool.AppendCertsFromPEM(certificates) {
		err = fmt.Errorf("%s holds no certificate in PEM form", path)
	}
	return err
}

func (r *endpoint) client() *client.Client {
	c := client.New(r.URL, r.Key)
	if r.CA.pool != nil {
		c.HTTP = &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: r.CA.pool}}}
	}
	return c
}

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
	if _, untrusted := errors.AsType[x509.UnknownAuthorityError](err); untrusted {
		return fmt.Errorf("%w: name the certificates to trust with --ca", err)
	}
	if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status == http.StatusUnauthorized {
		return errors.New("the server needs a valid key: give it with --key or NEARBY_KEY")
	} else if ok && refusal.Status == http.StatusBadRequest && strings.HasPrefix(refusal.Detail, "http://") {
		return fmt.Errorf("%w: if it speaks TLS, begin --url with https://", err)
	}
	return err
}
