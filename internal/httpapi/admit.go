package httpapi

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// admit decides whether a request may go on. An open route needs no key.
func (a *API) admit(r *http.Request, open bool) error {
	if a.AdminKey == "" {
		return admitLocal(r)
	}
	if open {
		return nil
	}
	scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return refusal(http.StatusUnauthorized, "Authorization", `this server needs a key: send "Authorization: Bearer KEY"`)
	}
	// Hashes have one length, so the comparison's time gives nothing away.
	given, wanted := sha256.Sum256([]byte(strings.TrimSpace(key))), sha256.Sum256([]byte(a.AdminKey))
	if subtle.ConstantTimeCompare(given[:], wanted[:]) != 1 {
		return refusal(http.StatusUnauthorized, "Authorization", "the key is not valid")
	}
	return nil
}

// admitLocal guards a server that has no login. Only this machine can reach it, but so can any web page
// open in a browser here: directly, or under the page's own name once that resolves to loopback.
func admitLocal(r *http.Request) error {
	if !isLoopbackName((&url.URL{Host: r.Host}).Hostname()) {
		return refusal(http.StatusForbidden, "Host",
			"without --admin-key the server answers only to localhost and loopback addresses")
	}
	origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
	followsLink := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
	if origin != "" && origin != "http://"+r.Host || (site == "cross-site" || site == "same-site") && !followsLink {
		return refusal(http.StatusForbidden, "Origin", "without --admin-key the server refuses requests from other web origins")
	}
	return nil
}

func isLoopbackName(host string) bool {
	if strings.EqualFold(strings.TrimSuffix(host, "."), "localhost") {
		return true
	}
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback()
}
