package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"sync"
	"time"
)

// certificateEvery is how often the certificate's files are read, so that a renewed one needs no restart.
const certificateEvery = time.Minute

// newTLS returns the settings of both ports, which are nil without a certificate.
func newTLS(config *Config) (*tls.Config, error) {
	if config.TLSCert == "" && config.TLSKey == "" {
		return nil, nil
	} else if config.TLSCert == "" || config.TLSKey == "" {
		return nil, errors.New("give both --tls-cert and --tls-key, or neither")
	}
	first, err := tls.LoadX509KeyPair(config.TLSCert, config.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	var mu sync.Mutex
	current, read := &first, config.Now()
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mu.Lock()
		defer mu.Unlock()
		if now := config.Now(); now.Sub(read) >= certificateEvery {
			read = now
			if renewed, err := tls.LoadX509KeyPair(config.TLSCert, config.TLSKey); err == nil {
				current = &renewed
			} else {
				config.Log.Warn("the certificate cannot be read again, and the old one stays in use", "error", err)
			}
		}
		return current, nil
	}}, nil
}
